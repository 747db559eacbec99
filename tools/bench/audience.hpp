#pragma once

#include <functional>
#include <span>

#include "reality/tools/bench/workloads.hpp"

namespace reality::bench {

/// Games that each hold a stream, and acknowledge every signal with a request of its own. A signal that is
/// missing, repeated or out of order is an `Error`.
class Audience {
public:
    /// The acknowledgements share `ack_clients` connections. With none, nothing is acknowledged.
    Audience(const Server& bridge, std::span<const Player> players, std::size_t ack_clients);

    void set_ack_clients(std::size_t count) { ack_clients_ = count; }

    /// Runs `send` on another thread, and returns once all that it sent is read and acknowledged. The result
    /// is each signal's delay, from its sending to its arrival, in milliseconds.
    std::vector<double> follow(const std::function<std::vector<SignalMoment>()>& send);
    /// Follows a load of single signals. The time runs until the last is finished, and latency to the
    /// stream.
    Measurement measure(SignalWorkload& signals, const Load& load);

private:
    struct Listener {
        Connection stream;
        std::string capability;
        std::uint64_t last_sequence = 0;
        std::string unread;
    };
    struct Acknowledger {
        Connection connection;
        std::string reply;
    };

    /// The signals that need nothing more.
    std::size_t finished() const { return ack_clients_ == 0 ? arrivals_.size() : acks_answered_; }
    void read_stream(std::size_t player);
    void read_reply(std::size_t acknowledger);
    void send_acknowledgements();

    Server bridge_;
    std::size_t ack_clients_;
    Poller poller_;
    std::vector<Listener> listeners_;
    std::vector<Acknowledger> acknowledgers_;
    std::vector<std::size_t> free_acknowledgers_;
    std::vector<SignalMoment> arrivals_;
    /// Of the arrivals.
    std::size_t acks_sent_ = 0;
    std::size_t acks_answered_ = 0;
    /// Of the latest signal.
    std::int64_t finished_at_us_ = 0;
};

}  // namespace reality::bench
