#pragma once

#include "reality/config/cli/command_line.hpp"

// The commands that judge a file, and write nothing.
namespace reality::game {

Command check_command();
Command verify_command();

}  // namespace reality::game
