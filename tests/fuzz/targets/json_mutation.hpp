#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace reality::fuzz {

/// The input with one of its values replaced, removed or copied elsewhere; nothing unless it is JSON.
/// Changing bytes nearly always breaks the syntax, and so seldom reaches the code behind it.
std::optional<std::string> mutate_json(std::string_view input, unsigned seed);

}  // namespace reality::fuzz
