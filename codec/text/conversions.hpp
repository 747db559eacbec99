#pragma once

#include <string>
#include <string_view>

// Conversions that need large tables. A page has its own, so `web/` calls those and spares players the
// download.
namespace reality::inline codec {

enum class NormalForm { composed, decomposed };

/// Text that is not UTF-8 is appended as it is.
void append_normalised(std::string& out, std::string_view text, NormalForm form);

/// ECMAScript's Number::toString, for a positive, finite number.
void append_shortest(std::string& out, double number);

/// Every digit of a whole, finite number, with its sign.
std::string exact_digits(double number);
inline constexpr std::size_t exact_digits_max = 310;

}  // namespace reality::inline codec
