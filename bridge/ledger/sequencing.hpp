#pragma once

#include "reality/bridge/ledger/ledger.hpp"

namespace reality::bridge {

/// A signal that someone asks the bridge to send.
struct Proposal {
    /// Empty for a broadcast.
    std::string player_id;
    /// The bridge adds the id, the time of receipt and the expiry.
    SignalContent content;
    /// Counted from when it is due.
    std::optional<std::int64_t> ttl_ms;
    std::optional<std::int64_t> deliver_at_ms;
    /// For a broadcast: players who pair later get it too.
    bool is_retained = false;
    /// The connector whose rule made it of an event. Empty for a direct proposal.
    std::string_view connector;

    bool is_broadcast() const { return player_id.empty(); }
    bool is_direct() const { return connector.empty(); }
};

enum class Audience { one_player, everyone };

/// Refuses a body of the wrong shape, and a signal, source or value that the manifest does not declare.
Proposal read_proposal(const Json& body, const Manifest& manifest, Audience audience);

struct Acceptance {
    /// A duplicate has the first one's id and sequence.
    std::string id;
    /// 0 while there is none.
    std::int64_t sequence = 0;
    bool duplicate = false;
    /// Set for a broadcast, and for a signal for later.
    std::optional<std::int64_t> due_at_ms;
    /// Of a new signal that has its sequence.
    std::optional<std::int64_t> expires_at_ms;
};

/// What the history calls whoever scheduled a signal.
std::string_view name_of_origin(std::string_view origin);

/// An event may give several signals, and gives all or none. So its room is asked for beforehand.
bool has_room_for_event(const Ledger& ledger, std::string_view connector, const std::optional<Player>& player,
                        bool is_delayed);

/// Deduplicates; then numbers and appends, or schedules. A new signal counts against the quota of
/// `quota_key`, unless that is empty. Only a direct proposal is refused for lack of room.
Acceptance accept_proposal(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key);

/// Gives the signal the player's next sequence, in the store and in `player`. It is signed during the commit
/// if the player has a stream, and otherwise when it is delivered, which is when the key and the version that
/// count are known. After an exempt signal the caller must write the player.
void append_next(const Ledger& ledger, Player& player, const SignalContent& content, bool is_exempt);

}  // namespace reality::bridge
