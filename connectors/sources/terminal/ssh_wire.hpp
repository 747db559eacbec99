#pragma once

#include "reality/connectors/sources/terminal/desk.hpp"
#include "reality/connectors/sources/terminal/ssh_keys.hpp"

struct ssh_session_struct;

namespace reality {

/// Runs an accepted SSH connection to its end: key exchange, login, and one dialogue in one shell.
Farewell converse_over_ssh(TerminalDesk& desk, const ListedKeys& keys, ssh_session_struct* session,
                           const std::string& client);

}  // namespace reality
