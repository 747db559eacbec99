#pragma once

#include <coroutine>
#include <deque>
#include <memory>

#include "reality/net/loop.hpp"

namespace reality::bridge {

/// Lets only so much heavy work go on at a time, in the order of asking. The rest waits here and not in the
/// store's queue or on the loop, where light work would wait behind it.
class Lane {
    struct Leaving {
        std::int64_t weight;
        void operator()(Lane* lane) const { lane->leave(weight); }
    };

public:
    /// Holds its room until it is destroyed.
    using Pass = std::unique_ptr<Lane, Leaving>;

    struct [[nodiscard]] Entering {
        Lane& lane;
        std::int64_t weight;
        std::coroutine_handle<> waiter;

        bool await_ready() const { return weight == 0 || (lane.waiting_.empty() && lane.admits(weight)); }
        void await_suspend(std::coroutine_handle<> suspended) {
            waiter = suspended;
            lane.waiting_.push_back(this);
        }
        Pass await_resume() const { return Pass(&lane, Leaving{weight}); }
    };

    Lane(net::Loop& loop, std::int64_t capacity) : loop_(loop), capacity_(capacity) {}

    /// What weighs more than the capacity goes alone, and what weighs nothing never waits.
    Entering enter(std::int64_t weight) { return {*this, weight}; }
    bool is_idle() const { return load_ == 0; }

private:
    bool admits(std::int64_t weight) {
        if (load_ > 0 && load_ + weight > capacity_) return false;
        load_ += weight;
        return true;
    }

    void leave(std::int64_t weight) {
        load_ -= weight;
        for (; !waiting_.empty() && admits(waiting_.front()->weight); waiting_.pop_front())
            loop_.post([waiter = waiting_.front()->waiter] { waiter.resume(); });
    }

    net::Loop& loop_;
    std::int64_t capacity_;
    std::int64_t load_ = 0;
    std::deque<Entering*> waiting_;
};

}  // namespace reality::bridge
