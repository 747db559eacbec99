#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

// A signature costs more than all else that is done for a signal, and none is stored. So other cores make
// them: for listeners while the commit syncs, and for a backlog while the store serves others.
namespace reality::bridge {

/// A signed text that whichever thread comes first makes.
class PendingSignature {
public:
    explicit PendingSignature(std::function<std::string()> make) : make_(std::move(make)) {}

    /// For any thread. Does nothing once another has begun.
    void make_early();
    /// For the loop. It never waits for another thread: Ed25519 gives the same bytes each time, so signing
    /// twice is harmless.
    std::string take();

private:
    enum class State { open, begun, made };

    std::function<std::string()> make_;
    std::string made_;
    std::atomic<State> state_ = State::open;
};

std::int64_t signing_cores();

/// Up to one thread for each core. They start as they are needed.
class SigningPool {
public:
    SigningPool();
    ~SigningPool();

    /// For a signature of the commit under way. These go before all else.
    void offer(std::shared_ptr<PendingSignature> pending);
    /// Has the threads start on what was offered, as the store's thread is about to wait for the disk.
    void wake();
    /// Makes on this thread whatever was offered and is not begun.
    void finish();

    /// Calls `sign` with each number below `count`, and then `done`, on the pool's threads. The job with the
    /// least left to do goes first.
    void run(std::size_t count, std::function<void(std::size_t)> sign, std::function<void()> done);
    /// Waits for the calls under way, and makes no more.
    void stop();

private:
    struct Queue;
    std::unique_ptr<Queue> queue_;
};

}  // namespace reality::bridge
