#pragma once

#include "reality/codec/system/system.hpp"
#include "reality/config/settings/directory.hpp"

// How a running daemon marks its directories, and how the operator's commands reach it.
namespace reality {

/// Holds a directory for one daemon. Throws `Error` when another has it.
FileLock claim_directory(const Directory& directory);
/// Leaves the daemon's address where `call_daemon` finds it.
void publish_address(const Directory& directory, const std::string& host, std::uint16_t port);

bool is_daemon_running(const Directory& directory);

/// Sends an operator's request to the daemon that serves the directory, and returns the body of a 2xx
/// answer. Throws `Error` with the bridge's own message for any other.
Json call_daemon(const Directory& directory, std::string_view method, const std::string& path,
                 const Json& body = {});

}  // namespace reality
