#pragma once

#include "reality/config/cli/command_line.hpp"

namespace reality {

Command telnet_command();
Command ssh_command();

}  // namespace reality
