#pragma once

#include <functional>
#include <span>

#include "reality/tools/bench/workloads.hpp"

namespace reality::bench {

/// Games that each hold a stream, and acknowledge every signal with a request of its own. A signal that is
/// missing, repeated or out of order is an `Error`.
class Audience {
public:
    /// The acknowledgements share `ack_clients` connections.
    Audience(const Server& bridge, std::span<const Player> players, std::size_t ack_clients);

    /// Runs `send` on another thread, and returns once all that it sent is read and acknowledged. The result
    /// is each signal's delay, from its sending to its arrival, in milliseconds.
    std::vector<double> follow(const std::function<std::vector<SignalMoment>()>& send);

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
};

}  // namespace reality::bench
