#include "reality/codec/text/conversions.hpp"

#include <emscripten.h>

// clang-format off
EM_JS(int, write_normalised, (const char* text, int size, bool composes, char* room, int room_size), {
    try {
        const given = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(HEAPU8.subarray(text, text + size));
        const normal = given.normalize(composes ? "NFC" : "NFD");
        return new TextEncoder().encodeInto(normal, HEAPU8.subarray(room, room + room_size)).written;
    } catch (error) {
        return -1;
    }
})
EM_JS(int, write_number, (double number, bool is_exact, char* room, int room_size), {
    const digits = String(is_exact ? BigInt(number) : number);
    return new TextEncoder().encodeInto(digits, HEAPU8.subarray(room, room + room_size)).written;
})
// clang-format on

namespace reality::inline codec {
namespace {

std::string number_text(double number, bool is_exact) {
    std::string text(exact_digits_max, '\0');
    text.resize(write_number(number, is_exact, text.data(), std::ssize(text)));
    return text;
}

}  // namespace

void append_normalised(std::string& out, std::string_view text, NormalForm form) {
    std::string room(text.size() * 3, '\0');  // Neither form grows UTF-8 by more.
    const int size = write_normalised(text.data(), std::ssize(text), form == NormalForm::composed,
                                      room.data(), std::ssize(room));
    out += size < 0 ? text : std::string_view(room).substr(0, size);
}

void append_shortest(std::string& out, double number) {
    out += number_text(number, false);
}

std::string exact_digits(double number) {
    return number_text(number, true);
}

}  // namespace reality::inline codec
