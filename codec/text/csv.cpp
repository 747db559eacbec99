#include "reality/codec/text/csv.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/text/ascii.hpp"

namespace reality::inline codec {
namespace {

bool is_taken_for_text(std::string_view text) {
    constexpr auto months =
        std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                         "august", "september", "october", "november", "december"});
    const std::string word =
        to_lower(text.substr(0, std::ranges::find_if_not(text, is_letter) - text.begin()));
    if (word.size() == text.size()) return word != "true" && word != "false";
    const bool is_month = word.size() >= 3 && std::ranges::any_of(months, [&](std::string_view month) {
                              return month.starts_with(word);
                          });
    return !word.empty() && !(is_month && std::ranges::any_of(text, is_digit));
}

}  // namespace

std::string csv_text_cell(std::string_view text) {
    // Where cells end at a semicolon or a tab, quotes in the middle of a line protect nothing.
    constexpr std::string_view cell_ends = ";\t\r\n";
    std::string cell = is_taken_for_text(text) ? "" : "'";
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (at > 0 && cell_ends.find(text[at - 1]) != std::string_view::npos && !is_letter(text[at]))
            cell += '\'';
        cell.append(text[at] == '"' ? 2 : 1, text[at]);
    }
    return text.find_first_of(",\";\t\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

}  // namespace reality::inline codec
