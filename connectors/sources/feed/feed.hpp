#pragma once

#include "reality/config/cli/command_line.hpp"

namespace reality {

/// The source that polls a feed or a JSON document. See docs/sources/feed.md.
Command feed_command();

}  // namespace reality
