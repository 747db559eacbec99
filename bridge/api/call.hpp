#pragma once

#include "reality/bridge/core/message.hpp"
#include "reality/bridge/delivery/runtime.hpp"
#include "reality/bridge/tokens/connector_token.hpp"

namespace reality {

/// A tenant, and what the loop's thread remembers of those who call it.
struct Site {
    Site(Settings settings, bool among_several);

    /// Nothing unless the token is whole and signed under this tenant's root.
    std::optional<ConnectorToken> verified_token(std::string_view text);

    Tenant tenant;
    TokenBuckets anonymous;
    TokenBuckets failures;
    TokenBuckets pairings;

private:
    LruCache<ConnectorToken> tokens_{512};
    /// A holder can make tokens that are large once decoded, so few of those are kept.
    LruCache<ConnectorToken> long_tokens_{8};
};

/// One request on its way through a route.
struct Call {
    Runtime& runtime;
    Site& site;
    const Request& request;
    /// The variable part of the route's path.
    std::string_view argument;
    /// Whom rate limits count it against.
    std::string client;

    const Settings& settings() const { return site.tenant.settings; }
    std::int64_t now_ms() const { return runtime.loop.now_ms(); }

    template <typename Rule>
    auto read(Rule rule) const {
        return runtime.read(site.tenant, rule);
    }

    template <typename Rule>
    auto write(Rule rule) const {
        return runtime.write(site.tenant, rule);
    }

    /// These refuse a body that is too large, or is no JSON object. An empty one is `{}`.
    const std::string& raw_body() const;
    Json body() const;

    TokenContext token_context() const;
    std::string capability_hash() const { return sha256(request.bearer()); }
    /// Refuses all but the bearer of the operator token.
    void require_operator() const;
};

}  // namespace reality
