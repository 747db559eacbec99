#pragma once

#include "reality/bridge/delivery/runtime.hpp"
#include "reality/net/message.hpp"

// The two ways of waiting for signals. Both must begin straight after the read that gave the link.
namespace reality::bridge {

/// Sends the player's signals after `after` as server-sent events: the backlog, then live ones, ascending
/// and once each, until either end closes. With `tells_time`, its comments give the bridge's clock.
void open_stream(Runtime& runtime, Tenant& tenant, const PlayerLink& link, std::int64_t after,
                 SignalForm form, bool tells_time, std::unique_ptr<net::Outlet> outlet);

/// Lasts until a signal comes, the link ends, the client leaves or the time is up.
class LongPoll final : Subscriber {
public:
    LongPoll(Runtime& runtime, Tenant& tenant, const PlayerLink& link, const net::Request& request,
             std::int64_t wait_ms);
    ~LongPoll() override;

    struct Finished : std::suspend_always {
        LongPoll* poll;

        void await_suspend(std::coroutine_handle<> waiter) const { poll->waiter_ = waiter; }
    };

    /// Await it at once.
    Finished finished() { return {{}, this}; }
    /// It ended only because the store may hold something, so the wait goes on if it does not.
    bool was_resynced() const { return was_resynced_; }
    bool was_abandoned() const { return was_abandoned_; }

private:
    void on_signal(const SignedSignal& signal) override {
        if (signal.sequence > last_sequence_) wake();
    }
    void on_resync() override {
        was_resynced_ = true;
        wake();
    }
    void on_end() override { wake(); }
    void wake();

    net::Loop& loop_;
    const net::Request& request_;
    std::int64_t last_sequence_;
    std::unique_ptr<net::Timer> timer_;
    std::coroutine_handle<> waiter_;
    bool was_resynced_ = false;
    bool was_abandoned_ = false;
};

}  // namespace reality::bridge
