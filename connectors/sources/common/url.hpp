#pragma once

#include <optional>
#include <string>

namespace reality::connectors {

struct WebUrl {
    bool is_https = false;
    /// Lower case. An IPv6 address keeps its brackets.
    std::string host;
    std::string port;
    /// Without dot segments.
    std::string path;
    /// With its question mark, if there is one.
    std::string query;
    bool has_login = false;

    std::string origin() const { return (is_https ? "https://" : "http://") + host + ":" + port; }
};

/// Reads as libcurl does, so that a guard and the request cannot disagree. Only `http` and `https`.
std::optional<WebUrl> parse_web_url(std::string_view text);
/// Empty for anything else.
std::string origin_of(std::string_view text);

/// A relative reference made absolute, without the login of `base`. Any other is returned as it is, as is
/// one that cannot be resolved.
std::string resolve_url(const std::string& base, const std::string& reference);

}  // namespace reality::connectors
