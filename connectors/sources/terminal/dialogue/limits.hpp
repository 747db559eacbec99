#pragma once

#include "reality/codec/json/field.hpp"

namespace reality {

struct TerminalLimits {
    std::int64_t line_bytes_max = 512;
    std::int64_t bytes_per_second = 65'536;
    std::int64_t lines_per_minute = 100;
    std::int64_t idle_ms = 60'000;
    std::int64_t pair_ms = 20'000;
    std::int64_t session_ms = 1'800'000;
    std::int64_t connections_max = 20;
    std::int64_t connections_per_address = 3;
    std::int64_t connections_per_minute = 60;
    std::int64_t tries_per_address = 6;
    std::int64_t tries_window_ms = 600'000;
};

/// Wrong codes that end a connection.
inline constexpr int terminal_misses_max = 3;

/// Reads the `limits` of a terminal source. Throws `Error` naming the key.
TerminalLimits read_terminal_limits(const Field& field);

/// Why a connection is turned away or ended.
struct Farewell {
    /// Counted as a rejected input. Empty for an ordinary end.
    std::string_view reason;
    /// For the player.
    std::string_view sentence;
};

namespace farewell {
inline constexpr Farewell goodbye{"", "Goodbye."};
inline constexpr Farewell gone{"", ""};
inline constexpr Farewell stopping{"", "This terminal is shutting down. Come back in a moment."};
inline constexpr Farewell busy{"busy", "This terminal is busy. Try again in a moment."};
inline constexpr Farewell tries{"tries", "Too many wrong codes. Try again later."};
inline constexpr Farewell idle{"idle", "Closed: nothing was entered for too long."};
inline constexpr Farewell pairing_time{"pairing-time", "Closed: no code was entered in time."};
inline constexpr Farewell session_time{"session-time", "Closed: this session's time is up."};
inline constexpr Farewell too_fast{"too-fast", "Closed: too much input."};
inline constexpr Farewell not_reading{"not-reading", ""};
inline constexpr Farewell protocol{"protocol", "Closed: your client broke the protocol."};
}  // namespace farewell

}  // namespace reality
