#include "reality/codec/text/words.hpp"

#include <algorithm>
#include <array>

#include <utf8proc.h>

#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/unicode.hpp"

namespace reality::inline codec {
namespace {

using CodeRange = std::pair<char32_t, char32_t>;

// Marks that decorate Latin, Greek, Cyrillic, Hebrew and Arabic letters. In other scripts a mark makes
// another word, so those stay. Then skin tones, which do not make another emoji.
constexpr auto ornaments = std::to_array<CodeRange>({{0x300, 0x36F},
                                                     {0x591, 0x5C7},
                                                     {0x640, 0x640},
                                                     {0x64B, 0x65F},
                                                     {0x1AB0, 0x1AFF},
                                                     {0x1DC0, 0x1DFF},
                                                     {0x20D0, 0x20FF},
                                                     {0x1F3FB, 0x1F3FF}});

// Thai and Lao, Myanmar, Khmer, kana, and Han.
constexpr auto unspaced_scripts = std::to_array<CodeRange>({{0xE00, 0xEFF},
                                                            {0x1000, 0x109F},
                                                            {0x1780, 0x17FF},
                                                            {0x3040, 0x30FF},
                                                            {0x3400, 0x9FFF},
                                                            {0x20000, 0x323AF}});

// Letters that Unicode does not decompose, as people type them without the key.
constexpr auto plain_letters = std::to_array<std::pair<char32_t, std::string_view>>({{U'æ', "ae"},
                                                                                     {U'ð', "d"},
                                                                                     {U'ø', "o"},
                                                                                     {U'þ', "th"},
                                                                                     {U'đ', "d"},
                                                                                     {U'ħ', "h"},
                                                                                     {U'ı', "i"},
                                                                                     {U'ł', "l"},
                                                                                     {U'œ', "oe"}});

template <std::size_t count>
bool is_within(const std::array<CodeRange, count>& ranges, char32_t code_point) {
    return std::ranges::any_of(ranges, [&](const CodeRange& range) {
        return code_point >= range.first && code_point <= range.second;
    });
}

// Without case, width and other matters of form. An invisible character gives nothing.
std::u32string decomposed(char32_t code_point) {
    constexpr auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                                            UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    std::array<utf8proc_int32_t, 32> parts{};  // The longest decomposition has 18.
    int unused = 0;
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code_point), parts.data(),
                                               parts.size(), options, &unused);
    return {parts.begin(), parts.begin() + std::max<utf8proc_ssize_t>(count, 0)};
}

// Most text is ASCII, which needs no tables.
bool is_ascii(char byte) {
    return static_cast<unsigned char>(byte) < 0x80;
}

char take_lower_ascii(std::string_view& text) {
    const char c = text.front();
    text.remove_prefix(1);
    return is_letter(c) ? static_cast<char>(c | 0x20) : c;
}

void end_word(std::string& words) {
    if (!words.empty() && words.back() != ' ') words += ' ';
}

void add_folded(std::string& words, char32_t code_point) {
    if (is_within(ornaments, code_point)) return;
    const auto plain =
        std::ranges::find(plain_letters, code_point, &std::pair<char32_t, std::string_view>::first);
    if (plain != plain_letters.end()) {
        words += plain->second;
        return;
    }
    const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(code_point));
    const bool is_symbol = category == UTF8PROC_CATEGORY_SO && code_point != 0xFFFD;
    const bool is_word_part =
        category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO && code_point != U'ʼ';
    const bool stands_alone = !is_word_part || is_within(unspaced_scripts, code_point);
    const bool is_mark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
    if (stands_alone) end_word(words);
    if (stands_alone && is_mark && !words.empty()) words.pop_back();  // It belongs to the character before.
    if (is_word_part || is_symbol) append_utf8(words, code_point);
    if (stands_alone) end_word(words);
}

}  // namespace

std::string fold_words(std::string_view text) {
    std::string words;
    for (text = text.substr(0, worded_bytes_max); !text.empty();) {
        if (!is_ascii(text.front())) {
            for (const char32_t c : decomposed(take_code_point(text))) add_folded(words, c);
        } else if (const char c = take_lower_ascii(text); is_letter(c) || is_digit(c)) {
            words += c;
        } else {
            end_word(words);
        }
    }
    if (words.ends_with(' ')) words.pop_back();
    return std::ranges::all_of(words, is_ascii) ? words : to_nfc(words);
}

std::string command_word(std::string_view text) {
    std::string word;
    for (text = trim(text).substr(0, 8 * command_length_max); !text.empty();) {
        if (is_ascii(text.front())) {
            word += take_lower_ascii(text);
        } else {
            for (const char32_t c : decomposed(take_code_point(text))) append_utf8(word, c);
        }
    }
    word.erase(0, word.find_first_not_of(' '));
    word.resize(std::min(word.size(), word.find_first_of(" \t\r\n")));
    if (const std::size_t last = word.find_last_not_of(".,:;!?"); last != std::string::npos)
        word.resize(last + 1);
    return word;
}

bool holds_phrase(std::string_view text, std::string_view phrase) {
    for (auto at = text.find(phrase); at != std::string_view::npos; at = text.find(phrase, at + 1)) {
        const std::size_t end = at + phrase.size();
        if ((at == 0 || text[at - 1] == ' ') && (end == text.size() || text[end] == ' ')) return true;
    }
    return false;
}

}  // namespace reality::inline codec
