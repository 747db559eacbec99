#pragma once

#include "reality/bridge/store/tables.hpp"
#include "reality/config/cli/command_line.hpp"

namespace reality {

/// The subcommands that keep the data.
std::vector<Command> data_commands();

/// The options of `start` that concern the data, and what they do before it serves. Gives notes for the log.
std::vector<Option> data_start_options();
std::vector<std::string> prepare_data(const Arguments& arguments, Database& database);

}  // namespace reality
