#pragma once

#include <cstdint>
#include <string>

namespace reality {

inline constexpr std::int64_t day_ms = 86'400'000;

/// UTC with milliseconds, as in `2027-01-15T08:00:00.000Z`.
std::string to_rfc3339(std::int64_t epoch_ms);

}  // namespace reality
