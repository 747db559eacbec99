#pragma once

#include "reality/bridge/delivery/runtime.hpp"

namespace reality::bridge {

/// Tells the other instances whose games are connected to this one, and how its sources are doing.
class Presence {
public:
    Presence(Runtime& runtime, Tenant& tenant);

    /// Some rule asks, and the others would take this player's game for closed.
    bool must_announce(PlayerKey player) const { return is_needed() && !announced_.contains(player); }
    /// Returns once they know, or the store has failed.
    net::Task<bool> announce(PlayerKey player);
    void stop() { timer_.reset(); }

private:
    bool is_needed() const { return runtime_.store.is_shared() && tenant_.profile->needs_presence; }
    net::Detached review();
    net::Task<bool> write(std::vector<PlayerKey> present, std::vector<PlayerKey> gone);

    Runtime& runtime_;
    Tenant& tenant_;
    std::unique_ptr<net::Timer> timer_;
    std::set<PlayerKey> announced_;
    std::int64_t reviews_until_renewal_ = 0;
    std::string told_of_sources_;
};

}  // namespace reality::bridge
