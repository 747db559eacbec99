#pragma once

#include <atomic>
#include <random>
#include <thread>

#include "reality/tests/support/bridge.hpp"

namespace reality::test {

/// Connectors that propose to random players, alone and in batches, and resend until they have an answer.
class SoakLoad {
public:
    /// By player, the sequence of each accepted signal and its id.
    using Accepted = std::vector<std::vector<std::pair<std::int64_t, std::string>>>;
    static constexpr int connectors = 3;

    /// Single proposals go to the first `playing` players, and most of each batch to the rest.
    SoakLoad(const TestBridge& bridge, std::vector<PairedPlayer> players, std::size_t playing, unsigned seed);

    /// Waits for `count` more accepted signals. Sending goes on as far again, so that what follows happens
    /// under load.
    bool advances_by(std::int64_t count);
    Accepted finish();

    std::int64_t accepted() const { return accepted_; }
    /// Signals that were committed by a bridge which died before it answered.
    std::int64_t duplicates() const { return duplicates_; }

private:
    void send(const std::stop_token& abandoned, int connector, unsigned seed);

    const TestBridge& bridge_;
    std::vector<PairedPlayer> players_;
    std::size_t playing_;
    std::vector<Accepted> answers_;
    std::atomic<std::int64_t> accepted_ = 0;
    std::atomic<std::int64_t> duplicates_ = 0;
    std::atomic<std::int64_t> allowed_ = 0;
    std::atomic<bool> finishing_ = false;
    std::atomic<bool> refused_ = false;
    std::vector<std::jthread> threads_;
};

/// A stream that is read far more slowly than it fills, and resumed when it breaks.
class SlowReader {
public:
    explicit SlowReader(PairedPlayer player) : player_(std::move(player)) {}

    /// Reads one signal, which must exist. False when it is not the next in order.
    bool reads_next(const TestBridge& bridge);

private:
    PairedPlayer player_;
    std::int64_t cursor_ = 0;
    std::optional<EventStream> stream_;
};

/// Opens a stream for each player at once and drops them all: some mid-request, some unread, some answered.
void reconnect_storm(const TestBridge& bridge, const std::vector<PairedPlayer>& players,
                     std::mt19937& random);

}  // namespace reality::test
