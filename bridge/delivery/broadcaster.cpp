#include "reality/bridge/delivery/broadcaster.hpp"

#include "reality/bridge/ledger/broadcasts.hpp"

namespace reality::bridge {

Broadcaster::Broadcaster(Runtime& runtime, Tenant& tenant)
    : runtime_(runtime), tenant_(tenant), timer_(runtime.loop.make_timer([this] { reach_listeners(); })) {
    tenant.wake_broadcaster = [this] { wake(); };
}

void Broadcaster::wake() {
    if (timer_ && !std::exchange(is_due_, true) && !is_running_) timer_->start(0);
}

net::Detached Broadcaster::reach_listeners() {
    constexpr std::int64_t retry_ms = 2000;
    is_due_ = false;
    is_running_ = true;
    std::int64_t pause_ms = 0;
    const std::vector<PlayerKey> players = runtime_.hub.players_of(tenant_);
    try {
        for (std::span<const PlayerKey> left = players; timer_ && !left.empty();) {
            const NumberShare share{left};
            const std::size_t done = co_await runtime_.write(tenant_, share);
            left = left.subspan(done);
        }
    } catch (const std::exception& error) {
        runtime_.note_store_failure(error.what());
        is_due_ = true;
        pause_ms = retry_ms;
    }
    is_running_ = false;
    if (timer_ && is_due_) timer_->start(pause_ms);
}

}  // namespace reality::bridge
