#pragma once

#include "reality/config/cli/command_line.hpp"
#include "reality/transport/client/settings.hpp"

namespace reality::game {

/// Nothing was found wrong, and something was not checked.
inline constexpr int exit_inconclusive = 3;

Command program();
// These judge their files, and change none.
Command check_command();
Command solve_command();
Command verify_command();

int run_manifest(const Arguments& arguments);
int run_pair(const Arguments& arguments);
int run_link_code(const Arguments& arguments);
int run_senders(const Arguments& arguments);
int run_connect(const Arguments& arguments);
int run_connections(const Arguments& arguments);
int run_listen(const Arguments& arguments);
int run_play(const Arguments& arguments);
int run_replay(const Arguments& arguments);
int run_save(const Arguments& arguments);

void print_login_code(const std::string& url, const std::string& code);

/// A line for people that stays out of a command's result: it goes to stderr.
void print_note(ClientLogLevel level, std::string_view message);

/// The value of an option that names a file. Throws `UsageError` when it is empty.
const std::string& path_in(const Arguments& arguments, std::string_view name);

}  // namespace reality::game
