#pragma once

#include "reality/bridge/delivery/action_waits.hpp"
#include "reality/bridge/delivery/broadcaster.hpp"
#include "reality/bridge/delivery/presence.hpp"
#include "reality/bridge/delivery/scheduler.hpp"
#include "reality/bridge/tokens/connector_token.hpp"

namespace reality::bridge {

/// One directory, read and checked.
struct TenantSetup {
    config::Directory directory;
    config::Settings settings;
    connectors::Connectors connectors;
};

TenantSetup read_tenant(const config::Directory& directory,
                        connectors::Needs needs = connectors::Needs::everything);

/// What takes a walk through all of a tenant's players to learn.
struct Census {
    std::int64_t taken_at_ms = 0;
    std::int64_t took_ms = 0;
    std::int64_t players = 0;
    std::int64_t players_behind = 0;
    std::int64_t unacknowledged = 0;
    std::int64_t scheduled = 0;
    /// By state.
    std::map<std::string, std::int64_t> actions;
    std::optional<std::int64_t> store_bytes;
};

/// A tenant with its directory and scheduler, and what the loop's thread remembers of those who call it.
struct HostedTenant : Tenant {
    HostedTenant(Runtime& runtime, const TenantSetup& setup, bool among_several);

    const config::Settings& settings() const { return profile->settings; }
    const connectors::Connectors& connectors() const { return profile->connectors; }

    /// Reads the directory again. Throws `Error`, and changes nothing, when it is wrong.
    void reload();

    /// Nothing unless the token is whole and signed under this tenant's root.
    std::optional<ConnectorToken> verified_token(std::string_view text);
    /// The token's own answer. Datalog tells the time in seconds, so one that treats players alike is asked
    /// once a second.
    bool may_propose(const ConnectorToken& token, const TokenContext& context,
                     const ProposalRequest& request);
    /// A token for a source that this daemon runs. It is worthless once the daemon has gone.
    std::string mint_source_token(const std::string& connector, std::int64_t expires_at_ms) const;

    const config::Directory directory;
    Scheduler scheduler;
    Broadcaster broadcaster;
    Presence presence;
    ActionWaits action_waits;
    net::TokenBuckets anonymous{60'000};
    net::TokenBuckets failures{60'000};
    net::TokenBuckets pairings{600'000};
    net::TokenBuckets logins{600'000};
    std::optional<Census> census;

private:
    void size_buckets();

    bool among_several_;
    /// Lives in memory only, so that the daemon never needs `root.key`.
    SigningKey own_root_ = SigningKey::generate();
    net::LruCache<ConnectorToken> tokens_{512};
    /// By token and signal: the second, and what was decided in it.
    net::LruCache<std::pair<std::int64_t, bool>> decisions_{512};
    /// A holder can make tokens that are large once decoded, so few of those are kept.
    net::LruCache<ConnectorToken> long_tokens_{8};
};

}  // namespace reality::bridge
