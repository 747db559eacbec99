#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "reality/bridge/store/records.hpp"

namespace reality::bridge {

/// A shipped game refuses a signal with values, so only a client that asks gets them.
enum class SignalForm { plain, with_values };

/// Which players have a stream or a waiting poll on this instance. The loop counts and the store's thread
/// asks.
class Listeners {
public:
    struct Count {
        int plain = 0;
        int with_values = 0;
        /// These read their signals from the store.
        int polls = 0;
    };

    /// With no form, a poll.
    void count(PlayerKey player, std::optional<SignalForm> form, int change);
    Count of(PlayerKey player) const;

    /// Has the player count as connected for a few seconds more, as between two long polls.
    void linger(PlayerKey player, std::int64_t now_ms);
    bool is_connected(PlayerKey player, std::int64_t now_ms) const;
    /// Ascending.
    std::vector<PlayerKey> connected(std::int64_t now_ms) const;

private:
    mutable std::mutex mutex_;
    std::unordered_map<PlayerKey, Count> counts_;
    std::unordered_map<PlayerKey, std::int64_t> lingering_since_ms_;
    std::int64_t swept_at_ms_ = 0;
};

}  // namespace reality::bridge
