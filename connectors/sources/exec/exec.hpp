#pragma once

#include "reality/config/cli/command_line.hpp"

namespace reality {

/// The source that runs any command: an event per line of its output, an answer per line of its input.
Command exec_command();

}  // namespace reality
