#pragma once

#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/core/rate_limits.hpp"
#include "reality/bridge/ledger/signer.hpp"
#include "reality/bridge/store/tables.hpp"

// The rules in this folder run on the store's thread, each as one whole operation. They read the time
// and draw randomness only through their `Ledger`, and refuse by throwing `Refusal` before they write.
namespace reality {

struct Tenant {
    Tenant(Settings configured, bool among_several)
        : settings(std::move(configured)),
          signer(settings, among_several),
          quota(settings.limits.per_minute_per_connector),
          wrong_codes(settings.limits.wrong_codes_per_sender, 600'000) {}

    const Settings settings;
    Signer signer;
    /// These two are for the store's thread only.
    MinuteQuota quota;
    TokenBuckets wrong_codes;
};

/// Gives that many random bytes.
using Entropy = std::function<std::string(std::size_t)>;

/// One tenant's part of the store, at one moment.
struct Ledger {
    Tables& tables;
    Tenant& tenant;
    std::int64_t now_ms;
    const Entropy& entropy;

    std::string_view tenant_id() const { return tenant.settings.tenant(); }
    const Limits& limits() const { return tenant.settings.limits; }

    /// The prefix and 16 random hex digits.
    std::string new_id(std::string_view prefix) const;
    /// Stands for the parts within this tenant, under a key that only the store holds.
    std::string private_hash(std::initializer_list<std::string_view> parts) const;
    /// Refuses a player who is unknown.
    Player known_player(std::string_view id) const;
    /// Also refuses one who is revoked, or who belongs to an earlier game of this directory.
    Player active_player(std::string_view id) const;
    /// The active player with this id or name.
    std::optional<Player> player_called(std::string_view id_or_name) const;
    bool is_active(const Player& player) const;
    /// True when any of a token's blocks has been revoked.
    bool is_revoked(const std::vector<std::string>& revocation_ids) const;
};

}  // namespace reality
