#pragma once

#include <cstdint>
#include <string_view>

namespace reality {

/// The life of a connected account, as the API spells it.
namespace connection_states {
/// The source has yet to get a code.
inline constexpr std::string_view starting = "starting";
/// For someone to enter the code.
inline constexpr std::string_view waiting = "waiting";
inline constexpr std::string_view connected = "connected";
inline constexpr std::string_view failed = "failed";
/// The source has yet to revoke its token. Only the source and the operator see it.
inline constexpr std::string_view ending = "ending";
/// There is no such connection any more.
inline constexpr std::string_view ended = "ended";
}  // namespace connection_states

inline constexpr std::size_t connection_changes_per_request_max = 25;
inline constexpr std::size_t connection_change_bytes_max = 32 << 10;

}  // namespace reality
