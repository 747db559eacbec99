#include "reality/codec/text/encoding.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <sodium.h>

#include "reality/codec/text/ascii.hpp"

namespace reality::inline codec {
namespace {

// libsodium's base64 refuses spare bits that signals may carry, and its constant-time loop would cost
// a third as much again as the signature on each one.
struct Alphabet {
    explicit constexpr Alphabet(std::string_view characters) : symbols(characters) {
        values.fill(-1);
        for (std::size_t i = 0; i < symbols.size(); ++i)
            values[static_cast<unsigned char>(symbols[i])] = static_cast<std::int8_t>(i);
    }

    std::string_view symbols;
    std::array<std::int8_t, 256> values{};
};

constexpr Alphabet url_alphabet("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
constexpr Alphabet standard_alphabet("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");

std::string encode_base64(std::string_view bytes, const Alphabet& alphabet) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    char* out = text.data();
    const char* symbols = alphabet.symbols.data();
    for (std::size_t at = 0; at < bytes.size(); at += 3) {
        const auto byte = [&](std::size_t i) {
            return at + i < bytes.size() ? static_cast<unsigned char>(bytes[at + i]) : 0U;
        };
        const unsigned group = byte(0) << 16 | byte(1) << 8 | byte(2);
        *out++ = symbols[group >> 18];
        *out++ = symbols[(group >> 12) & 63];
        *out++ = symbols[(group >> 6) & 63];
        *out++ = symbols[group & 63];
    }
    text.resize((bytes.size() * 4 + 2) / 3);
    return text;
}

std::optional<std::string> decode_base64(std::string_view text, const Alphabet& alphabet) {
    if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
    if (text.size() % 4 == 1) return std::nullopt;
    std::string bytes(text.size() * 3 / 4, '\0');
    char* out = bytes.data();
    std::uint32_t pending = 0;
    int bits = 0;
    for (const unsigned char symbol : text) {
        if (alphabet.values[symbol] < 0) return std::nullopt;
        pending = pending << 6 | static_cast<std::uint8_t>(alphabet.values[symbol]);
        bits += 6;
        if (bits < 8) continue;
        bits -= 8;
        *out++ = static_cast<char>(pending >> bits);
    }
    return bytes;
}

std::string decode_form_text(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto byte =
            text[at] == '%' && at + 2 < text.size() ? from_hex(text.substr(at + 1, 2)) : std::nullopt;
        if (byte) {
            decoded += *byte;
            at += 2;
        } else {
            decoded += text[at] == '+' ? ' ' : text[at];
        }
    }
    return decoded;
}

}  // namespace

std::string to_hex(std::string_view bytes) {
    std::string text(bytes.size() * 2, '\0');
    sodium_bin2hex(text.data(), text.size() + 1, reinterpret_cast<const unsigned char*>(bytes.data()),
                   bytes.size());
    return text;
}

std::optional<std::string> from_hex(std::string_view text) {
    std::string bytes(text.size() / 2, '\0');
    if (text.empty()) return bytes;
    auto* out = reinterpret_cast<unsigned char*>(bytes.data());
    if (sodium_hex2bin(out, bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr) != 0)
        return std::nullopt;
    return bytes;
}

bool is_lower_hex(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f'); });
}

std::string to_base64url(std::string_view bytes) {
    return encode_base64(bytes, url_alphabet);
}

std::string to_base64(std::string_view bytes) {
    std::string text = encode_base64(bytes, standard_alphabet);
    return text.append((4 - text.size() % 4) % 4, '=');
}

std::optional<std::string> from_base64url(std::string_view text) {
    return decode_base64(text, url_alphabet);
}
std::optional<std::string> from_base64(std::string_view text) {
    return decode_base64(text, standard_alphabet);
}

FormFields decode_form(std::string_view text) {
    FormFields fields;
    for (const std::string_view field : split(text, '&')) {
        if (field.empty()) continue;
        const auto equals = field.find('=');
        fields.emplace_back(
            decode_form_text(field.substr(0, equals)),
            equals == std::string_view::npos ? "" : decode_form_text(field.substr(equals + 1)));
    }
    return fields;
}

std::string encode_form(const FormFields& fields) {
    std::string text;
    const auto append_escaped = [&](std::string_view part) {
        for (const char& c : part)
            is_made_of({&c, 1}, "-._~") ? text.append(1, c)
                                        : text.append("%").append(to_upper(to_hex({&c, 1})));
    };
    for (const auto& [name, value] : fields) {
        if (!text.empty()) text += '&';
        append_escaped(name);
        text += '=';
        append_escaped(value);
    }
    return text;
}

}  // namespace reality::inline codec
