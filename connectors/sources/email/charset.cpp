#include "reality/connectors/sources/email/charset.hpp"

#include <array>
#include <cerrno>
#include <cstdint>

#include <iconv.h>

#include "reality/codec/error.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/unicode.hpp"

namespace reality {
namespace {

// Mail programs name a small charset and write its larger Windows relative, or use a name of their own.
constexpr auto meant_charsets =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"us-ascii", "UTF-8"},
                                                                  {"iso-8859-1", "CP1252"},
                                                                  {"latin1", "CP1252"},
                                                                  {"iso-8859-8-i", "ISO-8859-8"},
                                                                  {"ks_c_5601-1987", "CP949"},
                                                                  {"euc-kr", "CP949"},
                                                                  {"gb2312", "GB18030"},
                                                                  {"gbk", "GB18030"},
                                                                  {"shift_jis", "CP932"},
                                                                  {"x-sjis", "CP932"},
                                                                  {"iso-2022-jp", "ISO-2022-JP-3"},
                                                                  {"unicode-1-1-utf-7", "UTF-7"}});

iconv_t open_converter(std::string_view charset) {
    std::string name(charset);
    for (const auto& [written, meant] : meant_charsets)
        if (equals_ignoring_case(charset, written)) name = meant;
    if (name.empty() || !is_made_of(name, "-_.:")) name = "UTF-8";
    for (const char* attempt : {name.c_str(), "UTF-8"}) {
        iconv_t converter = iconv_open("UTF-32LE", attempt);
        if (reinterpret_cast<std::intptr_t>(converter) != -1) return converter;
    }
    throw Error("iconv cannot read UTF-8");
}

}  // namespace

std::string decode_charset(std::string_view bytes, std::string_view charset) {
    iconv_t converter = open_converter(trim(charset));
    std::string text;
    char* in = const_cast<char*>(bytes.data());
    std::size_t in_left = bytes.size();
    std::array<unsigned char, 1024> units{};
    for (bool is_flushed = false; !is_flushed;) {
        char* out = reinterpret_cast<char*>(units.data());
        std::size_t out_left = units.size();
        // Some converters hold a letter back in case an accent follows.
        is_flushed = in_left == 0;
        const bool is_stuck =
            iconv(converter, is_flushed ? nullptr : &in, &in_left, &out, &out_left) == SIZE_MAX &&
            errno != E2BIG;
        for (std::size_t at = 0; at < units.size() - out_left; at += 4)
            append_utf8(text,
                        static_cast<char32_t>(units.at(at) | units.at(at + 1) << 8 | units.at(at + 2) << 16));
        if (is_stuck && in_left > 0) {
            append_utf8(text, static_cast<unsigned char>(*in++));
            --in_left;
        }
    }
    iconv_close(converter);
    return text;
}

}  // namespace reality
