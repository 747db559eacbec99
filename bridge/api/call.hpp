#pragma once

#include "reality/bridge/core/message.hpp"
#include "reality/bridge/delivery/scheduler.hpp"
#include "reality/bridge/ledger/sequencing.hpp"
#include "reality/bridge/tokens/connector_token.hpp"
#include "reality/connectors/hooks/connector.hpp"

namespace reality {

/// One directory, read and checked.
struct TenantSetup {
    Directory directory;
    Settings settings;
    Connectors connectors;
};

/// A tenant, and what the loop's thread remembers of those who call it.
struct Site {
    Site(Runtime& runtime, const TenantSetup& setup, bool among_several);

    /// Nothing unless the token is whole and signed under this tenant's root.
    std::optional<ConnectorToken> verified_token(std::string_view text);

    /// A token for a source that this daemon runs. It is worthless once the daemon has gone.
    std::string mint_source_token(const std::string& connector, std::int64_t expires_at_ms) const;

    Tenant tenant;
    const Directory directory;
    const Connectors connectors;
    Scheduler scheduler;
    /// By connector and outcome, since the start.
    std::map<std::string, std::map<std::string_view, std::int64_t>> outcome_counts;
    TokenBuckets anonymous;
    TokenBuckets failures;
    TokenBuckets pairings;

private:
    /// Lives in memory only, so that the daemon never needs `root.key`.
    SigningKey own_root_ = SigningKey::generate();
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
    Json body(std::size_t depth_max = 32) const;
    /// A query parameter as a number from 0 to `most`. What is no number counts as 0.
    std::int64_t number(std::string_view parameter, std::int64_t most = safe_integer_max) const;

    /// Tells streams or the scheduler of what has just been committed.
    void hand_on(const Acceptance& acceptance) const;

    TokenContext token_context() const;
    std::string capability_hash() const { return sha256(request.bearer()); }
    /// Refuses all but the bearer of the operator token.
    void require_operator() const;
};

/// What is no number, or is negative, counts as 0: a client with a garbled cursor starts again.
double lenient_number(std::string_view text, double most);

}  // namespace reality
