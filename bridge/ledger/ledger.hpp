#pragma once

#include <memory>

#include "reality/bridge/core/metrics.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/effects.hpp"
#include "reality/bridge/ledger/listeners.hpp"
#include "reality/bridge/ledger/recent_proposals.hpp"
#include "reality/bridge/ledger/signer.hpp"
#include "reality/bridge/store/tables.hpp"
#include "reality/connectors/settings/connector.hpp"
#include "reality/net/rate_limits.hpp"

// The rules in this folder run on the store's thread, each as one whole operation. They read the time
// and draw randomness only through their `Ledger`, return their `Effects` through it, and refuse by throwing
// `Refusal` before they write.
namespace reality::bridge {

/// A tenant's configuration. A reload makes a new one, and work under way finishes with the old.
struct Profile {
    Profile(config::Settings configured, connectors::Connectors its_connectors, bool among_several,
            const Profile* replaced = nullptr);

    const config::Settings settings;
    const connectors::Connectors connectors;
    Signer signer;
    /// By `state_owner`.
    std::map<std::string, const connectors::Rule*, std::less<>> stateful_rules;
    /// Some rule or connector asks whether a game is connected.
    bool needs_presence = false;
    /// Some connector has connected accounts, and so events with receipts.
    bool connects_accounts = false;
    /// By their own names, then by the report or signal that causes them.
    std::map<std::string, const connectors::ActionRule*, std::less<>> actions;
    std::multimap<std::string, const connectors::ActionRule*, std::less<>> actions_by_subject;
    /// The signals whose end an action waits for.
    std::set<std::string, std::less<>> awaited_signals;
    /// For addresses, replies and tokens, so that a store or its backup gives none away.
    const std::string sealing_key;
};

struct Tenant {
    // For the loop's thread only.
    std::shared_ptr<Profile> profile;
    Metrics metrics;
    RecentProposals recent;
    std::function<void(std::int64_t due_at_ms)> wake_scheduler;
    std::function<void()> wake_broadcaster;
    std::function<void(std::string_view connector)> wake_target;
    // For both.
    mutable Listeners listeners;
    // For the store's thread only.
    net::MinuteQuota quota;
    net::TokenBuckets wrong_codes{600'000};
    net::TokenBuckets replies{600'000};
    net::TokenBuckets sent_replies{86'400'000};
    net::TokenBuckets reports{60'000};
    std::int64_t waiting_codes = 0;
    std::int64_t waiting_codes_counted_at_ms = 0;
};

/// Gives that many random bytes.
using Entropy = std::function<std::string(std::size_t)>;

/// The system's, fetched ahead so that an id costs no system call.
std::string system_entropy(std::size_t count);

/// One tenant's part of the store, at one moment.
struct Ledger {
    Tables& tables;
    Tenant& tenant;
    Profile& profile;
    std::int64_t now_ms;
    const Entropy& entropy;
    Effects& effects;

    const config::Settings& settings() const { return profile.settings; }
    Signer& signer() const { return profile.signer; }
    std::string_view tenant_id() const { return settings().tenant(); }
    const config::Limits& limits() const { return settings().limits; }
    ActionTable actions() const { return tables.actions(tenant_id()); }
    OpenSignalTable open_signals() const { return tables.open_signals(tenant_id()); }
    ConnectionTable connections() const { return tables.connections(tenant_id()); }

    void log(std::string_view event, JsonObject members = {}) const {
        effects.log.push_back({event, std::move(members)});
    }

    /// The prefix and 16 random hex digits.
    std::string new_id(std::string_view prefix) const;
    /// Stands for the parts within this tenant, under a key that only the store holds.
    std::string private_hash(std::initializer_list<std::string_view> parts) const;
    std::string sealed(const Json& content) const;
    /// Empty for what cannot be unsealed, as under another directory's key.
    JsonObject unsealed(std::string_view sealed_content) const;
    /// False when the mark is there already.
    bool add_new_mark(std::string_view hash) const;
    /// Refuses a player who is unknown.
    Player known_player(std::string_view id) const;
    /// Also refuses one who is revoked, or who belongs to an earlier game of this directory.
    Player active_player(std::string_view id) const;
    /// The active player with this id or name.
    std::optional<Player> player_called(std::string_view id_or_name) const;
    bool has_expired(const SignalContent& signal) const {
        return signal.expires_at_ms && *signal.expires_at_ms < now_ms;
    }
    bool is_active(const Player& player) const;
    /// A game of the player's is listening, on any instance.
    bool is_connected(PlayerKey player) const;
    /// Tells other instances, if there are any, of what this one has counted.
    void note_usage(Allowance allowance, std::string_view key) const;
    /// These take effect after the commit, on whichever instance it concerns.
    void wake_leader_at(std::int64_t time_ms) const;
    void wake_target(const std::string& connector) const;
    /// True when any of a token's blocks has been revoked.
    bool is_revoked(std::span<const std::string> revocation_ids) const;
};

}  // namespace reality::bridge
