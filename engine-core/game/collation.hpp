#pragma once

#include <string_view>

namespace reality::engine {

/// The Unicode root collation for ASCII and accented Latin: by letter, then by accent, then lower case
/// first. Other characters come after those letters, by code point. Texts that tie go by their bytes.
bool collates_before(std::string_view left, std::string_view right);

}  // namespace reality::engine
