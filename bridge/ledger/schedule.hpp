#pragma once

#include "reality/bridge/ledger/sequencing.hpp"

namespace reality {

struct Released {
    std::vector<std::pair<PlayerKey, FreshSignal>> signals;
    /// The signal of a broadcast that has just reached its last player.
    std::optional<std::string> finished_broadcast;
    /// When there is more to do: now, or later. Absent when the schedule is empty.
    std::optional<std::int64_t> next_at_ms;
};

/// Sequences a bounded share of what is due, so that the commit which carries it stays short. The share and
/// the record of it commit together, so a crash neither skips a player nor repeats one.
Released release_due(const Ledger& ledger);

}  // namespace reality
