#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reality/platform/descriptor.hpp"

// The load generator. It knows no protocol, so every server is driven by the same loop.
namespace reality::bench {

/// A connection to a port of 127.0.0.1. A call that fails, or outlasts patience, throws `Error`.
class Connection {
public:
    explicit Connection(int port);

    int descriptor() const { return descriptor_.number(); }
    void send(std::string_view bytes) const;
    /// Waits for some bytes, and appends them.
    void receive(std::string& bytes) const;

private:
    Descriptor descriptor_;
};

/// Tells which of many connections have something to read, by the numbers that they were given.
class Poller {
public:
    Poller();

    void watch(const Connection& connection, std::size_t number) const;
    /// Empty when the time ran out.
    const std::vector<std::size_t>& wait(int timeout_ms);
    /// The same, to the microsecond of `steady_clock_us`.
    const std::vector<std::size_t>& wait_until(std::int64_t end_us);

private:
    Descriptor descriptor_;
    std::vector<std::size_t> ready_;
};

/// A port of 127.0.0.1 that was free a moment ago.
int free_port();

class Workload {
public:
    virtual ~Workload() = default;

    /// What a protocol says on a new connection, before the clock starts.
    virtual void greet(const Connection& /*connection*/, std::size_t /*client*/) {}
    /// Names the client that will send the next request.
    virtual void turn_to(std::size_t /*client*/) {}
    /// Appends the next request, and returns a ticket by which to know its reply.
    virtual std::uint64_t write_request(std::string& out) = 0;
    /// False until `bytes` is a whole reply. Throws `Error` when it is the wrong one.
    virtual bool check_reply(std::uint64_t ticket, std::string_view bytes) = 0;
};

/// Each client sends its next request as soon as it has a reply, until either bound is reached.
struct Load {
    std::size_t clients = 1;
    std::size_t requests = SIZE_MAX;
    std::int64_t duration_ms = INT32_MAX;
    /// Above 0 the loop is open: requests fall due at this rate, however slowly they are answered.
    double per_second = 0;
    /// Ends an open loop early, once it has sent something.
    const std::atomic<bool>* is_over = nullptr;

    /// In an open loop, counted from its start.
    std::int64_t due_us(std::size_t request) const {
        return static_cast<std::int64_t>(static_cast<double>(request) * 1e6 / per_second);
    }
};

struct Measurement {
    std::size_t requests = 0;
    std::int64_t started_at_us = 0;
    double seconds = 0;
    double latency_median_ms = 0;
    double latency_p99_ms = 0;
    double latency_longest_ms = 0;
    double server_processor_us = 0;
    double generator_processor_us = 0;
};

struct Server {
    int pid = 0;
    int port = 0;
};

Measurement run_load(const Server& server, Workload& workload, const Load& load);

/// Sends one request, and gives the microseconds until every stream has its whole event.
double time_to_all_streams(const Server& server, Workload& workload, const std::vector<Connection>& streams);

/// Sends one request at a time, at least one, and gives the microseconds until one of the streams has its
/// whole event.
std::vector<double> time_to_stream(const Server& server, Workload& workload,
                                   const std::vector<Connection>& streams, std::int64_t duration_ms);

}  // namespace reality::bench
