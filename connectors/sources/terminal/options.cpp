#include "reality/connectors/sources/terminal/options.hpp"

#include "reality/codec/error.hpp"

namespace reality {

TerminalOptions read_terminal_options(const Field& section, std::vector<std::string_view> own_keys) {
    own_keys.insert(own_keys.end(), {"host", "port", "limits", "trustProxy", "waitMs"});
    section.allow_only(own_keys);
    TerminalOptions options{.host = section["host"].string_or("127.0.0.1"),
                            .port = static_cast<int>(section["port"].integer(0, 65'535)),
                            .limits = read_terminal_limits(section["limits"]),
                            .wait_ms = section["waitMs"].optional_integer(1, 600'000).value_or(10'000)};
    const std::vector<std::string> proxies = section["trustProxy"].strings();
    options.proxies = naming_source(section["trustProxy"].path(), [&] { return TrustedProxies(proxies); });
    return options;
}

}  // namespace reality
