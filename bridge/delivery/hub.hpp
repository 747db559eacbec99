#pragma once

#include <array>
#include <unordered_map>

#include "reality/bridge/ledger/pages.hpp"

namespace reality::bridge {

class Hub;

/// A stream or a waiting poll. It hears of its player from construction to destruction.
class Subscriber {
public:
    Subscriber(Hub& hub, Tenant& tenant, const PlayerLink& link, std::optional<SignalForm> form);
    Subscriber(const Subscriber&) = delete;
    Subscriber& operator=(const Subscriber&) = delete;
    virtual ~Subscriber();

    /// Each may destroy this subscriber, and no other.
    virtual void on_signal(const SignedSignal& signal) = 0;
    /// It must ask the store whether the link still holds, and what has come.
    virtual void on_resync() = 0;
    /// The link has ended, or the bridge is stopping.
    virtual void on_end() = 0;

    /// The highest sequence that it has sent, while it lasts.
    virtual std::int64_t last_sent() const { return 0; }

    Tenant& tenant() const { return tenant_; }
    PlayerKey player() const { return player_; }
    /// None for a poll.
    std::optional<SignalForm> form() const { return form_; }
    std::string_view capability_hash() const { return {capability_hash_.data(), capability_hash_.size()}; }

private:
    Hub& hub_;
    Tenant& tenant_;
    PlayerKey player_;
    std::optional<SignalForm> form_;
    /// Not a string, which would cost each idle stream an allocation.
    std::array<char, 32> capability_hash_{};
};

/// Hands committed signals to those who are waiting for them, from memory.
///
/// The store resumes its callers in order. So whoever subscribes straight after a read, without awaiting
/// anything in between, hears of every later commit.
class Hub {
public:
    /// Refuses a subscriber that would pass the tenant's limits.
    void admit(const Tenant& tenant, PlayerKey player);

    void publish(PlayerKey player, const SignedSignal& plain, const SignedSignal& with_values);
    /// Ends the player's subscribers: all, or those of one capability.
    void end(PlayerKey player, std::string_view capability_hash = {});
    void resync(PlayerKey player);
    void resync_all();
    /// Ends all subscribers and admits no more.
    void close();

    /// Each once, ascending.
    std::vector<PlayerKey> players_of(const Tenant& tenant) const;
    std::int64_t size() const;
    std::int64_t size(const Tenant& tenant) { return counts_[&tenant]; }
    std::int64_t size(PlayerKey player) const {
        return static_cast<std::int64_t>(subscribers_.count(player));
    }

    /// The highest sequence sent to a player is known while a stream is open, and remembered for the players
    /// served most recently; else 0.
    void note_sent(PlayerKey player, std::int64_t sequence);
    std::int64_t last_sent(PlayerKey player);

private:
    friend class Subscriber;

    std::vector<Subscriber*> subscribers_of(PlayerKey player) const;

    std::unordered_multimap<PlayerKey, Subscriber*> subscribers_;
    std::unordered_map<const Tenant*, std::int64_t> counts_;
    net::LruCache<std::int64_t> last_sent_{20'000};
    bool closed_ = false;
};

}  // namespace reality::bridge
