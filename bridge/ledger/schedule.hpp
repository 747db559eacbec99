#pragma once

#include "reality/bridge/ledger/sequencing.hpp"

namespace reality::bridge {

/// Releases a bounded share of what is due, so that the commit which carries it stays short.
void release_due(const Ledger& ledger);

/// Takes a delayed signal or a broadcast off the schedule, by its id. Refuses one that is not waiting.
void cancel_scheduled(const Ledger& ledger, std::string_view id);
/// Enters in the history all that waits for the player, before it is taken off the schedule.
void record_all_cancelled(const Ledger& ledger, const Player& player, std::string_view why);

/// When a signal that was scheduled went out.
std::optional<std::int64_t> release_time(const Ledger& ledger, const SignalContent& signal);

}  // namespace reality::bridge
