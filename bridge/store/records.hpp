#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "reality/transport/wire/signal.hpp"

// What the store holds.
namespace reality::bridge {

/// The store's own number for a player. It is unique across tenants and never used again.
using PlayerKey = std::int64_t;

/// Stands for a tenant's player or token in a table in memory. A tenant's id holds no slash.
inline std::string scoped_id(std::string_view tenant_id, std::string_view id) {
    std::string scoped;
    scoped.reserve(tenant_id.size() + 1 + id.size());
    scoped.append(tenant_id).append("/").append(id);
    return scoped;
}

struct Player {
    PlayerKey key = 0;
    std::string tenant_id;
    std::string id;
    std::string game_id;
    std::string session_id;
    /// The operator's name for it, such as `room1`.
    std::optional<std::string> name;
    /// The page that paired.
    std::optional<std::string> origin;
    std::int64_t created_at_ms = 0;
    bool revoked = false;
    std::int64_t acknowledged = 0;
    /// Events and broadcasts above `settled()`. They stand outside the limit on direct proposals.
    std::int64_t unacknowledged_exempt = 0;
    /// Follows from the signals; writing a player leaves it alone.
    std::int64_t last_sequence = 0;
    /// Retention has dealt with every signal up to here.
    std::int64_t pruned_through = 0;
    /// Where the last restore left the numbering. A game may be further still.
    std::optional<std::int64_t> restored_sequence;
    /// The number of the last broadcast that has been given a sequence, or passed over.
    std::int64_t broadcasts_through = 0;
    /// The sequence that marks the last reset. Games get fillers for it and for all before.
    std::int64_t reset_through = 0;
    /// No game has read since the last restore, so how far they had got is unknown.
    bool awaits_cursor = false;
    /// The signals up to here are counted in the tallies.
    std::int64_t tallied_through = 0;

    /// No signal up to here is waiting for a game.
    std::int64_t settled() const { return acknowledged > reset_through ? acknowledged : reset_through; }
};

inline std::optional<PlayerKey> key_of(const std::optional<Player>& player) {
    return player ? std::optional(player->key) : std::nullopt;
}

inline std::optional<std::string> id_of(const std::optional<Player>& player) {
    return player ? std::optional(player->id) : std::nullopt;
}

/// Sequences that are known to have no signal: pruned, or passed over by a restore or an import.
struct Gap {
    std::int64_t first = 0;
    std::int64_t last = 0;
};

/// One device's right to read a player's signals. Only the hash of the secret is kept.
struct Capability {
    std::string hash;
    PlayerKey player = 0;
    std::optional<std::int64_t> issued_at_ms;
    /// Before any life beyond `stored_life_ms_max` is added: see `link_end_ms`.
    std::int64_t expires_at_ms = 0;
};

/// A signal in its player's sequence. The rest of its payload comes from the player and the tenant.
struct StoredSignal : SignalContent {
    std::int64_t sequence = 0;
    /// See `Player::unacknowledged_exempt`.
    bool is_exempt = false;
    /// Only rows from 0.1.0 have these. Nothing reads them but the checksum.
    std::string signature;
    std::int64_t signed_as = 0;
};

}  // namespace reality::bridge
