#include "reality/codec/text/conversions.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "reality/codec/text/ascii.hpp"

namespace reality::inline codec {

void append_normalised(std::string& out, std::string_view text, NormalForm form) {
    const auto options = static_cast<utf8proc_option_t>(
        UTF8PROC_STABLE | (form == NormalForm::composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE));
    utf8proc_uint8_t* mapped = nullptr;
    const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                   &mapped, options);
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, &std::free);
    out += size < 0 ? text : std::string_view(reinterpret_cast<const char*>(mapped), size);
}

// Plain between 1e-6 and 1e21, exponential outside.
void append_shortest(std::string& out, double number) {
    std::array<char, 32> buffer{};
    char* end =
        std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, std::chars_format::scientific)
            .ptr;
    const std::string_view scientific(buffer.data(), end);
    const auto e = scientific.find('e');
    const auto magnitude = parse_integer(scientific.substr(e + 2)).value_or(0);
    const auto point = (scientific[e + 1] == '-' ? -magnitude : magnitude) + 1;
    std::string digits(scientific.substr(0, e));
    std::erase(digits, '.');

    if (point > 21 || point <= -6) {
        out.append(scientific.substr(0, e + 2)).append(std::to_string(magnitude));
    } else if (point <= 0) {
        out.append("0.").append(static_cast<std::size_t>(-point), '0').append(digits);
    } else if (point >= std::ssize(digits)) {
        out.append(digits).append(static_cast<std::size_t>(point) - digits.size(), '0');
    } else {
        out.append(digits.insert(static_cast<std::size_t>(point), 1, '.'));
    }
}

std::string exact_digits(double number) {
    std::array<char, exact_digits_max> buffer{};
    return {
        buffer.data(),
        std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, std::chars_format::fixed, 0).ptr};
}

}  // namespace reality::inline codec
