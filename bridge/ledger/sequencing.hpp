#pragma once

#include "reality/bridge/ledger/links.hpp"

namespace reality {

/// A signal that someone asks the bridge to send.
struct Proposal {
    /// Empty for a broadcast.
    std::string player_id;
    std::string signal;
    std::string source;
    std::string dedupe_key;
    std::optional<std::int64_t> occurred_at_ms;
    std::optional<std::string> evidence_hash;
    /// Counted from when it is due.
    std::optional<std::int64_t> ttl_ms;
    std::optional<std::int64_t> deliver_at_ms;

    bool is_broadcast() const { return player_id.empty(); }
};

enum class Audience { one_player, everyone };

/// Refuses a body of the wrong shape, and a signal or source that the manifest does not declare.
Proposal read_proposal(const Json& body, const Manifest& manifest, Audience audience);

/// A signal that has just been appended.
struct FreshSignal {
    std::int64_t sequence = 0;
    /// Null for one that is signed on delivery.
    std::shared_ptr<PendingSignature> signing;

    /// Once it is committed. The JWS is empty when there is no signature yet.
    SignedSignal for_streams() const;
};

struct Acceptance {
    PlayerKey player = 0;
    std::string id;
    /// The sequence is 0 while there is none. A duplicate has the first one's id and sequence, and no
    /// signature.
    FreshSignal signal;
    bool duplicate = false;
    /// Set when this has joined the schedule: a broadcast, or a signal for later.
    std::optional<std::int64_t> due_at_ms;
};

/// False when accepting it may change more than its player.
bool add_to_footprint(const Proposal& proposal, std::string_view tenant_id, Footprint& footprint);

/// Deduplicates; then numbers and appends, or schedules. A new signal counts against the quota of
/// `quota_key`, unless that is empty.
Acceptance accept_proposal(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key);

/// Gives the signal the player's next sequence. It is signed now if the player is listening, and otherwise
/// when it is delivered, which is when the key and the version that will count are known.
FreshSignal append_next(const Ledger& ledger, Player player, StoredSignal signal);

}  // namespace reality
