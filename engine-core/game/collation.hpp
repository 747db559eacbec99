#pragma once

#include <string_view>

namespace reality::engine {

/// The Unicode root collation for printable ASCII: punctuation, digits, then letters whatever their case,
/// with lower case first on a tie. Other characters come after those, by code point.
bool collates_before(std::string_view left, std::string_view right);

}  // namespace reality::engine
