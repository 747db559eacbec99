#include "reality/codec/text/unicode.hpp"

#include <algorithm>
#include <array>

#include <utf8proc.h>

#include "reality/codec/text/conversions.hpp"

namespace reality::inline codec {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

const utf8proc_uint8_t* unsigned_bytes(std::string_view text) {
    return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool starts_with_surrogate(std::string_view text) {
    const auto* bytes = unsigned_bytes(text);
    return text.size() >= 3 && bytes[0] == 0xED && (bytes[1] & 0xE0) == 0xA0 && (bytes[2] & 0xC0) == 0x80;
}

std::string normalised(std::string_view text, NormalForm form) {
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
    std::string normal;
    std::size_t from = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (!starts_with_surrogate(text.substr(at))) continue;
        append_normalised(normal, text.substr(from, at - from), form);
        normal += text.substr(at, 3);
        from = at + 3;
    }
    append_normalised(normal, text.substr(from), form);
    return normal;
}

// Code points past U+FFFF sort by their high surrogate, so before U+E000.
char32_t utf16_rank(char32_t code_point) {
    return code_point > 0xFFFF ? (0xD800U << 10) + (code_point - 0x10000) + 1 : code_point << 10;
}

}  // namespace

char32_t take_code_point(std::string_view& text) {
    const auto* bytes = unsigned_bytes(text);
    if (starts_with_surrogate(text)) {
        text.remove_prefix(3);
        return 0xD000 | (bytes[1] & 0x3F) << 6 | (bytes[2] & 0x3F);
    }
    utf8proc_int32_t code_point = bytes[0];
    const auto size = code_point < 0x80 ? 1 : utf8proc_iterate(bytes, std::ssize(text), &code_point);
    text.remove_prefix(size > 0 ? size : 1);
    return size > 0 ? code_point : replacement_character;
}

void append_utf8(std::string& out, char32_t code_point) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
    out.append(reinterpret_cast<const char*>(bytes.data()), size);
}

std::string replace_invalid_utf8(std::string_view bytes) {
    std::string text;
    while (!bytes.empty()) {
        const char32_t code_point = take_code_point(bytes);
        append_utf8(text, is_surrogate(code_point) ? replacement_character : code_point);
    }
    return text;
}

std::size_t utf16_length(std::string_view text) {
    std::size_t length = 0;
    while (!text.empty()) length += take_code_point(text) > 0xFFFF ? 2 : 1;
    return length;
}

std::string_view first_utf16_units(std::string_view text, std::size_t length_max) {
    std::size_t length = 0;
    for (std::string_view rest = text; !rest.empty();) {
        const std::size_t start = text.size() - rest.size();
        length += take_code_point(rest) > 0xFFFF ? 2 : 1;
        if (length > length_max) return text.substr(0, start);
    }
    return text;
}

std::u16string to_utf16(std::string_view text) {
    std::u16string units;
    units.reserve(text.size());
    while (!text.empty()) {
        const char32_t code_point = take_code_point(text);
        if (code_point > 0xFFFF) {
            units += static_cast<char16_t>(0xD800 + ((code_point - 0x10000) >> 10));
            units += static_cast<char16_t>(0xDC00 + (code_point & 0x3FF));
        } else {
            units += static_cast<char16_t>(code_point);
        }
    }
    return units;
}

bool Utf16Less::operator()(std::string_view left, std::string_view right) const {
    while (!left.empty() && !right.empty()) {
        const char32_t first = take_code_point(left);
        const char32_t second = take_code_point(right);
        if (first != second) return utf16_rank(first) < utf16_rank(second);
    }
    return !right.empty();
}

std::string to_nfc(std::string_view text) {
    return normalised(text, NormalForm::composed);
}

std::string to_nfd(std::string_view text) {
    return normalised(text, NormalForm::decomposed);
}

}  // namespace reality::inline codec
