#pragma once

#include <string>
#include <string_view>

namespace reality::inline codec {

/// A cell of a CSV file that a spreadsheet shows as text, whichever separator it expects. What it could take
/// for a formula, a number, a date or a truth value gets an apostrophe in front.
std::string csv_text_cell(std::string_view text);

}  // namespace reality::inline codec
