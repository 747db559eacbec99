#include "reality/connectors/sources/terminal/dialogue/limits.hpp"

#include "reality/codec/text/time.hpp"

namespace reality {

TerminalLimits read_terminal_limits(const Field& field) {
    TerminalLimits limits;
    std::vector<std::string_view> keys;
    const auto read = [&](std::string_view key, std::int64_t& value, std::int64_t most) {
        keys.push_back(key);
        value = field[key].optional_integer(1, most).value_or(value);
    };
    read("maxLine", limits.line_bytes_max, 65'536);
    read("bytesPerSecond", limits.bytes_per_second, 1 << 30);
    read("linesPerMinute", limits.lines_per_minute, 1'000'000);
    read("idleMs", limits.idle_ms, 7 * day_ms);
    read("pairMs", limits.pair_ms, 7 * day_ms);
    read("sessionMs", limits.session_ms, 7 * day_ms);
    read("maxConnections", limits.connections_max, 10'000);
    read("perAddress", limits.connections_per_address, 10'000);
    read("connectionsPerMinute", limits.connections_per_minute, 1'000'000);
    read("triesPerAddress", limits.tries_per_address, 1'000'000);
    read("triesWindowMs", limits.tries_window_ms, 7 * day_ms);
    field.allow_only(keys);
    return limits;
}

}  // namespace reality
