#pragma once

#include "reality/config/cli/command_line.hpp"

namespace reality {

/// `reality-connector open-badge`. See docs/sources/open-badge.md.
Command open_badge_command();

}  // namespace reality
