#pragma once

#include "reality/tools/bench/parts.hpp"

// The bare message stores beside which the bridge is measured, and what each is sent: messages the size of a
// signed signal, for a random one of many keys.
namespace reality::bench {

inline constexpr std::size_t peer_keys = 1'000;

/// A server on loopback, killed with this object.
class Peer {
public:
    /// Syncs before each reply, as the bridge does.
    static Peer redis(const Plan& plan, const std::string& folder);
    /// With JetStream, which writes to a file but answers before any sync.
    static Peer nats(const Plan& plan, const std::string& folder);
    /// One nginx process, which keeps messages in memory only.
    static Peer nchan(const Plan& plan, const std::string& folder);
    /// The broker behind an action.
    static Peer mosquitto(const Plan& plan, const std::string& folder);

    Server address() const { return {process_.pid(), port_}; }

private:
    Peer(int port, std::vector<std::string> command, std::string log_path, std::string_view ready_line);

    int port_;
    Child process_;
};

/// XADD, `depth` times in each request.
class RedisAppends : public Workload {
public:
    explicit RedisAppends(std::size_t depth) : depth_(depth) {}

    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    std::size_t depth_;
    std::uint64_t sent_ = 0;
};

/// Publications to a JetStream stream, each with a new Nats-Msg-Id. All must be stored.
class NatsPublications : public Workload {
public:
    /// Creates the stream.
    explicit NatsPublications(const Server& nats);

    void greet(const Connection& connection, std::size_t client) override;
    void turn_to(std::size_t client) override { client_ = client; }
    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    std::size_t client_ = 0;
    std::uint64_t sent_ = 0;
};

class NchanPublications : public Workload {
public:
    /// Publishes to the first `channels`. Either each of them has a subscriber, or none has.
    NchanPublications(std::size_t channels, bool have_subscribers)
        : channels_(channels), status_(have_subscribers ? 201 : 202) {}

    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    std::size_t channels_;
    std::uint64_t status_;
    std::uint64_t sent_ = 0;
};

/// That many event streams, on the first `channels` in turn.
std::vector<Connection> open_nchan_streams(const Server& nchan, std::size_t count,
                                           std::size_t channels = SIZE_MAX);

}  // namespace reality::bench
