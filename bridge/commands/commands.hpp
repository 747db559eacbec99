#pragma once

#include "reality/bridge/commands/store_choice.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/connectors/settings/connector.hpp"

// The subcommands of reality-bridge, and what they share.
namespace reality::bridge {

Command init_command();
Command start_command();
Command certificate_command();
Command grant_command();
Command narrow_command();
Command check_command();
Command pair_command();
Command send_command();
Command player_command();
Command connector_command();
/// Subcommands of `connector`.
std::vector<Command> account_commands();
Command rules_command();
Command stats_command();
Command actions_command();
Command reload_command();
Command manifest_command();
Command rotate_command();
Command revoke_command();
Command tokens_command();
Command status_command();
Command doctor_command();
Command compact_command();
Command tenant_command();

int list_connectors(const Arguments& arguments);
Json status_of_player(const config::Directory& directory, const std::string& id_or_name);
/// True for `p-` and 16 hex digits.
bool is_player_id(std::string_view text);
/// An id as it is, and the id of whoever has a name. With `url`, that bridge is asked.
std::string player_id_of(const config::Directory& directory, const std::string& id_or_name,
                         const std::optional<std::string>& url = {});
/// The end of a sentence about changed settings.
std::string when_in_force(const config::Directory& directory);

Option directory_option();
Manifest read_manifest_file(const std::string& path);

/// The settings' own warnings, and those that take tokens, files or the clock to find.
std::vector<std::string> directory_warnings(const config::Directory& directory,
                                            const config::Settings& settings,
                                            const connectors::Connectors& connectors);

}  // namespace reality::bridge
