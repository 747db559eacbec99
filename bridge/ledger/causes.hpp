#pragma once

#include <set>

#include "reality/bridge/ledger/arrival.hpp"
#include "reality/bridge/ledger/history.hpp"

// What puts an action in the outbox, in the transaction in which it happens.
namespace reality::bridge {

struct Happening {
    connectors::Cause cause = connectors::Cause::report;
    /// The report or signal.
    std::string_view name;
    /// Tells it from the player's others: the report's key, or the signal's id.
    std::string_view identity;
    /// Null for a broadcast.
    const Player* player = nullptr;
    /// 0 for a report or a broadcast.
    std::int64_t sequence = 0;
    const JsonObject& values;
    /// Its actions wait for the operator.
    bool may_repeat = false;
};

void cause_actions(const Ledger& ledger, const Happening& happening);

/// For a signal that has been given the player's last sequence. Also opens it, if an action waits for its
/// end.
void note_numbered(const Ledger& ledger, const Player& player, const SignalContent& signal,
                   bool is_broadcast);

void open_signal(const Ledger& ledger, PlayerKey player, std::int64_t sequence, const SignalContent& signal);

/// Ends the player's open signals up to that sequence: each as expired, declined or else saved.
void close_acknowledged(const Ledger& ledger, const Player& player, std::int64_t through,
                        const std::set<std::int64_t>& declined);
/// After a reset no game gets them, so they have all expired.
void close_all(const Ledger& ledger, const Player& player);
/// Closes at most that many, and wakes the scheduler for the next.
void close_expired(const Ledger& ledger, std::int64_t limit);

/// For an event that says where to answer.
void queue_reply(const Ledger& ledger, const Arrival& arrival, const Ruling& ruling);

}  // namespace reality::bridge
