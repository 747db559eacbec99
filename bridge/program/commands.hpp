#pragma once

#include "reality/config/cli/command_line.hpp"
#include "reality/connectors/hooks/connector.hpp"

// The subcommands of reality-bridge, and what they share.
namespace reality {

Command init_command();
Command start_command();
Command grant_command();
Command check_command();
Command pair_command();
Command send_command();
Command connector_command();

Option directory_option();
Option store_option();

/// The SQLite file that the flag, the environment or the settings choose.
std::string store_path(const Arguments& arguments, const Directory& directory, const Settings& settings);
/// Refuses a store name that this program cannot use. The message never quotes it: a URL may hold a password.
void check_store_name(std::string_view name);

/// The settings' own warnings, and those that take tokens, files or the clock to find.
std::vector<std::string> directory_warnings(const Directory& directory, const Settings& settings,
                                            const Connectors& connectors);

}  // namespace reality
