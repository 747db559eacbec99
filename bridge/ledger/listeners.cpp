#include "reality/bridge/ledger/listeners.hpp"

#include <algorithm>

namespace reality::bridge {
namespace {

bool lingers(std::int64_t since_ms, std::int64_t now_ms) {
    constexpr std::int64_t linger_ms = 5000;
    return std::abs(now_ms - since_ms) < linger_ms;
}

}  // namespace

void Listeners::count(PlayerKey player, std::optional<SignalForm> form, int change) {
    const std::scoped_lock lock(mutex_);
    Count& count = counts_[player];
    (!form ? count.polls : form == SignalForm::plain ? count.plain : count.with_values) += change;
    if (count.plain + count.with_values + count.polls == 0) counts_.erase(player);
}

Listeners::Count Listeners::of(PlayerKey player) const {
    const std::scoped_lock lock(mutex_);
    const auto found = counts_.find(player);
    return found == counts_.end() ? Count() : found->second;
}

void Listeners::linger(PlayerKey player, std::int64_t now_ms) {
    const std::scoped_lock lock(mutex_);
    lingering_since_ms_[player] = now_ms;
    if (lingers(swept_at_ms_, now_ms)) return;
    swept_at_ms_ = now_ms;
    std::erase_if(lingering_since_ms_, [&](const auto& entry) { return !lingers(entry.second, now_ms); });
}

bool Listeners::is_connected(PlayerKey player, std::int64_t now_ms) const {
    const std::scoped_lock lock(mutex_);
    const auto since = lingering_since_ms_.find(player);
    return counts_.contains(player) || (since != lingering_since_ms_.end() && lingers(since->second, now_ms));
}

std::vector<PlayerKey> Listeners::connected(std::int64_t now_ms) const {
    std::vector<PlayerKey> players;
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [player, count] : counts_) players.push_back(player);
        for (const auto& [player, since_ms] : lingering_since_ms_) {
            if (lingers(since_ms, now_ms) && !counts_.contains(player)) players.push_back(player);
        }
    }
    std::ranges::sort(players);
    return players;
}

}  // namespace reality::bridge
