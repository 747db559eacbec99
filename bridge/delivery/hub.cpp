#include "reality/bridge/delivery/hub.hpp"

#include <algorithm>

#include "reality/bridge/core/problem.hpp"

namespace reality::bridge {

Subscriber::Subscriber(Hub& hub, Tenant& tenant, const PlayerLink& link, std::optional<SignalForm> form)
    : hub_(hub), tenant_(tenant), player_(link.player.key), form_(form) {
    link.capability.hash.copy(capability_hash_.data(), capability_hash_.size());
    hub_.subscribers_.emplace(player_, this);
    ++hub_.counts_[&tenant_];
    tenant_.listeners.count(player_, form_, 1);
}

Subscriber::~Subscriber() {
    const auto [first, last] = hub_.subscribers_.equal_range(player_);
    hub_.subscribers_.erase(
        std::find_if(first, last, [&](const auto& entry) { return entry.second == this; }));
    --hub_.counts_[&tenant_];
    tenant_.listeners.count(player_, form_, -1);
}

void Hub::admit(const Tenant& tenant, PlayerKey player) {
    if (closed_) throw Refusal(problems::busy);
    const config::Limits& limits = tenant.profile->settings.limits;
    if (size(player) >= limits.streams_per_player || size(tenant) >= limits.streams_per_instance) {
        throw Refusal(problems::too_many_streams);
    }
}

void Hub::publish(PlayerKey player, const SignedSignal& plain, const SignedSignal& with_values) {
    for (Subscriber* subscriber : subscribers_of(player))
        subscriber->on_signal(subscriber->form() == SignalForm::plain ? plain : with_values);
}

void Hub::end(PlayerKey player, std::string_view capability_hash) {
    for (Subscriber* subscriber : subscribers_of(player)) {
        if (capability_hash.empty() || subscriber->capability_hash() == capability_hash) subscriber->on_end();
    }
}

void Hub::resync(PlayerKey player) {
    for (Subscriber* subscriber : subscribers_of(player)) subscriber->on_resync();
}

void Hub::resync_all() {
    const auto everyone = subscribers_;
    for (const auto& [player, subscriber] : everyone) subscriber->on_resync();
}

void Hub::close() {
    closed_ = true;
    const auto everyone = subscribers_;
    for (const auto& [player, subscriber] : everyone) subscriber->on_end();
}

std::vector<PlayerKey> Hub::players_of(const Tenant& tenant) const {
    std::set<PlayerKey> players;
    for (const auto& [player, subscriber] : subscribers_) {
        if (&subscriber->tenant() == &tenant) players.insert(player);
    }
    return {players.begin(), players.end()};
}

std::int64_t Hub::size() const {
    return std::ssize(subscribers_);
}

void Hub::note_sent(PlayerKey player, std::int64_t sequence) {
    last_sent_.put(std::to_string(player), std::max(sequence, last_sent(player)));
}

std::int64_t Hub::last_sent(PlayerKey player) {
    const std::int64_t* sequence = last_sent_.find(std::to_string(player));
    std::int64_t last = sequence ? *sequence : 0;
    for (const Subscriber* subscriber : subscribers_of(player))
        last = std::max(last, subscriber->last_sent());
    return last;
}

// A copy, since a subscriber may leave while it is being told.
std::vector<Subscriber*> Hub::subscribers_of(PlayerKey player) const {
    std::vector<Subscriber*> found;
    for (auto [at, last] = subscribers_.equal_range(player); at != last; ++at) found.push_back(at->second);
    return found;
}

}  // namespace reality::bridge
