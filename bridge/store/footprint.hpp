#pragma once

#include <set>

#include "reality/bridge/store/records.hpp"

// What operations will touch, said beforehand, so that a shared store locks no more and fetches it all at
// once.
namespace reality::bridge {

struct Footprint {
    struct Proposal {
        std::string_view tenant_id;
        std::string_view player_id;
        std::string_view dedupe_key;
    };
    /// A player's id or name, or a pairing code, with its tenant.
    using Scoped = std::pair<std::string_view, std::string>;
    struct Sender {
        std::string_view tenant_id;
        std::string_view connector;
        std::string sender;
        /// It may be a connected account.
        bool may_be_account = false;
    };

    /// Has operations that name the same thing take turns. It is for whatever belongs to no player.
    void lock(std::string_view tenant_id, std::string_view what) { locks.insert(scoped_id(tenant_id, what)); }

    /// Whose last broadcast is asked for.
    std::set<std::string_view> tenant_ids;
    std::vector<Proposal> proposals;
    std::vector<std::string_view> capability_hashes;
    /// Each with its tenant.
    std::set<std::pair<std::string_view, std::string_view>> revocation_ids;
    /// The operations change nothing but what is under their locks, and what belongs to the players whom the
    /// rest leads to. Other instances may then write to all else meanwhile.
    bool is_complete = false;
    std::vector<PlayerKey> player_keys;
    std::set<Scoped> player_ids;
    std::set<Scoped> player_names;
    std::set<Scoped> codes;
    std::vector<Sender> senders;
    std::set<std::string> locks;
};

using DedupeKeys = std::vector<std::pair<PlayerKey, std::string_view>>;

/// What they will read, once their players are known.
struct Lookups {
    std::vector<std::string> marks;
    /// Each scope with its tenant.
    std::vector<std::pair<std::string_view, std::string>> states;
    std::vector<std::pair<PlayerKey, std::string>> dedupe_keys;
};

/// A sender's hash is of this, the connector and the sender.
inline constexpr std::string_view sender_hash_label = "sender";

}  // namespace reality::bridge
