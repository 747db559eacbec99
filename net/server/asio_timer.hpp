#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "reality/net/loop.hpp"

namespace reality::net {

class AsioTimer final : public Timer {
public:
    AsioTimer(const boost::asio::io_context::executor_type& executor, std::function<void()> action)
        : timer_(executor), state_(std::make_shared<State>(State{std::move(action)})) {}

    void start(std::int64_t delay_ms) override {
        constexpr std::int64_t delay_ms_max = 1'000'000'000'000;  // Beyond it, nanoseconds overflow.
        timer_.expires_after(std::chrono::milliseconds(std::min(delay_ms, delay_ms_max)));
        // A wait that has already ended cannot be cancelled, so it must notice that it is stale.
        timer_.async_wait(
            [weak = std::weak_ptr(state_), round = ++state_->round](const boost::system::error_code&) {
                const auto state = weak.lock();
                if (state && state->round == round) state->action();
            });
    }

private:
    struct State {
        std::function<void()> action;
        std::uint64_t round = 0;
    };

    boost::asio::basic_waitable_timer<std::chrono::steady_clock,
                                      boost::asio::wait_traits<std::chrono::steady_clock>,
                                      boost::asio::io_context::executor_type>
        timer_;
    std::shared_ptr<State> state_;
};

}  // namespace reality::net
