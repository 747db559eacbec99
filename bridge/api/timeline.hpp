#pragma once

#include "reality/bridge/api/status.hpp"

// What one player has had and reported, as the operator and the panel see it.
namespace reality::bridge {

struct Timeline {
    struct Entry {
        StoredSignal signal;
        /// For one that was scheduled.
        std::optional<std::int64_t> released_at_ms;
    };

    PlayerStatus status;
    /// Newest first.
    std::vector<Entry> entries;
    std::optional<std::string> next;
};

/// With 0 for `before`, from the newest.
Timeline read_timeline(const Ledger& ledger, const Player& player, std::int64_t before, std::int64_t limit);
JsonArray timeline_json(const Call& call, const Timeline& timeline);

/// The last of each name since the player's reset, newest first.
JsonArray latest_reports(const Ledger& ledger, const Player& player);

}  // namespace reality::bridge
