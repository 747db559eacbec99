#include "reality/tools/bench/load.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reality/codec/error.hpp"
#include "reality/net/socket.hpp"
#include "reality/tools/bench/host.hpp"

namespace reality::bench {
namespace {

constexpr std::size_t reply_bytes_max = 16 << 20;

sockaddr_in loopback_address(int port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

struct Client {
    Connection connection;
    std::string reply;
    std::uint64_t ticket = 0;
    std::int64_t due_us = 0;
};

/// True once the event is whole.
bool receive_event(const Connection& stream, std::string& unread) {
    stream.receive(unread);
    if (unread.find("\n\n", unread.find("data: ")) == std::string::npos) return false;
    unread.clear();
    return true;
}

class LoadLoop {
public:
    LoadLoop(Workload& workload, const Load& load) : workload_(workload), load_(load) {}

    void connect(int port) {
        while (clients_.size() < std::min(load_.clients, load_.requests)) {
            const std::size_t client = clients_.size();
            clients_.push_back({Connection(port)});
            workload_.greet(clients_.back().connection, client);
            poller_.watch(clients_.back().connection, client);
            free_.push_back(client);
        }
    }

    /// Returns the latency of each request, once all are answered.
    std::vector<std::int64_t> run(std::int64_t start_us) {
        if (load_.per_second > 0) {
            run_open(start_us);
        } else {
            run_closed(start_us + load_.duration_ms * 1'000);
        }
        return std::move(latencies_us_);
    }

private:
    void run_closed(std::int64_t deadline_us) {
        while (!free_.empty()) send_next(steady_clock_us());
        while (latencies_us_.size() < sent_) {
            for (const std::size_t client : wait_for_replies()) {
                if (!receive(client)) continue;
                const std::int64_t now_us = steady_clock_us();
                if (sent_ < load_.requests && now_us < deadline_us) send_next(now_us);
            }
        }
    }

    // A request that finds every client busy goes out late, and its latency includes that wait.
    void run_open(std::int64_t start_us) {
        ::prctl(PR_SET_TIMERSLACK, 1UL);
        const auto can_send = [&] {
            if (sent_ > 0 && load_.is_over != nullptr && *load_.is_over) return false;
            return !free_.empty() && sent_ < load_.requests &&
                   load_.due_us(sent_) < load_.duration_ms * 1'000;
        };
        while (can_send() || latencies_us_.size() < sent_) {
            const std::int64_t due_us = start_us + load_.due_us(sent_);
            if (can_send() && due_us <= steady_clock_us()) {
                send_next(due_us);
                continue;
            }
            const bool awaits_reply = !can_send() && latencies_us_.size() < sent_;
            for (const std::size_t client : awaits_reply ? wait_for_replies() : poller_.wait_until(due_us))
                receive(client);
        }
    }

    const std::vector<std::size_t>& wait_for_replies() {
        const std::vector<std::size_t>& ready = poller_.wait(patience_ms);
        if (ready.empty()) throw Error("the server has stopped answering");
        return ready;
    }

    void send_next(std::int64_t due_us) {
        Client& client = clients_[free_.front()];
        workload_.turn_to(free_.front());
        free_.pop_front();
        request_.clear();
        client.ticket = workload_.write_request(request_);
        client.due_us = due_us;
        client.connection.send(request_);
        ++sent_;
    }

    /// True once the reply is whole.
    bool receive(std::size_t number) {
        Client& client = clients_[number];
        client.connection.receive(client.reply);
        if (!workload_.check_reply(client.ticket, client.reply)) return false;
        client.reply.clear();
        latencies_us_.push_back(steady_clock_us() - client.due_us);
        free_.push_back(number);
        return true;
    }

    Workload& workload_;
    Load load_;
    Poller poller_;
    std::vector<Client> clients_;
    std::string request_;
    std::size_t sent_ = 0;
    std::deque<std::size_t> free_;
    std::vector<std::int64_t> latencies_us_;
};

}  // namespace

Connection::Connection(int port) : descriptor_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    if (!descriptor_) throw_system_error("open a socket");
    const int on = 1;
    const timeval patience{.tv_sec = patience_ms / 1'000};
    ::setsockopt(descriptor_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(descriptor_.number(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::setsockopt(descriptor_.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    // Closing resets it, or each round's streams would hold their ports for a minute more.
    const linger reset{.l_onoff = 1, .l_linger = 0};
    ::setsockopt(descriptor_.number(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    const sockaddr_in address = loopback_address(port);
    if (::connect(descriptor_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        throw_system_error("connect to the server");
}

void Connection::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = ::send(descriptor_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0) throw_system_error("send a request");
        bytes.remove_prefix(count);
    }
}

void Connection::receive(std::string& bytes) const {
    std::array<char, 65'536> buffer;
    const auto count = ::recv(descriptor_.number(), buffer.data(), buffer.size(), 0);
    if (count < 0) throw_system_error("read a reply");
    throw_if_interrupted();
    if (count == 0) throw Error("the server closed a connection");
    if (bytes.append(buffer.data(), count).size() > reply_bytes_max) throw Error("a reply does not end");
}

Poller::Poller() : descriptor_(::epoll_create1(EPOLL_CLOEXEC)) {
    if (!descriptor_) throw_system_error("watch connections");
}

void Poller::watch(const Connection& connection, std::size_t number) const {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = number}};
    if (::epoll_ctl(descriptor_.number(), EPOLL_CTL_ADD, connection.descriptor(), &event) != 0)
        throw_system_error("watch a connection");
}

const std::vector<std::size_t>& Poller::wait(int timeout_ms) {
    std::array<epoll_event, 256> events{};
    int count = -1;
    while (count < 0) {
        throw_if_interrupted();
        count = ::epoll_wait(descriptor_.number(), events.data(), events.size(), timeout_ms);
        if (count < 0 && errno != EINTR) throw_system_error("wait for replies");
    }
    ready_.clear();
    for (int i = 0; i < count; ++i) ready_.push_back(events[i].data.u64);
    return ready_;
}

const std::vector<std::size_t>& Poller::wait_until(std::int64_t end_us) {
    const std::int64_t left_us = std::max<std::int64_t>(end_us - steady_clock_us(), 0);
    const timespec left{.tv_sec = left_us / 1'000'000, .tv_nsec = left_us % 1'000'000 * 1'000};
    pollfd any{.fd = descriptor_.number(), .events = POLLIN};
    if (::ppoll(&any, 1, &left, nullptr) != 0) return wait(0);
    throw_if_interrupted();
    ready_.clear();
    return ready_;
}

int free_port() {
    return net::ListeningSocket("127.0.0.1", 0).port();
}

Measurement run_load(const Server& server, Workload& workload, const Load& load) {
    LoadLoop loop(workload, load);
    loop.connect(server.port);

    const std::int64_t server_before_us = processor_time_us(server.pid);
    const std::int64_t generator_before_us = processor_time_us(0);
    const std::int64_t start_us = steady_clock_us();
    std::vector<std::int64_t> latencies_us = loop.run(start_us);
    Measurement measured{
        .requests = latencies_us.size(),
        .started_at_us = start_us,
        .seconds = static_cast<double>(steady_clock_us() - start_us) / 1e6,
        .server_processor_us = static_cast<double>(processor_time_us(server.pid) - server_before_us),
        .generator_processor_us = static_cast<double>(processor_time_us(0) - generator_before_us)};
    if (latencies_us.empty()) return measured;

    std::sort(latencies_us.begin(), latencies_us.end());
    measured.latency_median_ms = static_cast<double>(latencies_us[latencies_us.size() / 2]) / 1e3;
    measured.latency_p99_ms = static_cast<double>(latencies_us[latencies_us.size() * 99 / 100]) / 1e3;
    measured.latency_longest_ms = static_cast<double>(latencies_us.back()) / 1e3;
    return measured;
}

double time_to_all_streams(const Server& server, Workload& workload, const std::vector<Connection>& streams) {
    Poller poller;
    for (std::size_t i = 0; i < streams.size(); ++i) poller.watch(streams[i], i);
    std::vector<std::string> unread(streams.size());
    const Connection sender(server.port);
    std::string request;
    const std::uint64_t ticket = workload.write_request(request);
    const std::int64_t start_us = steady_clock_us();
    sender.send(request);
    for (std::size_t arrived = 0; arrived < streams.size();) {
        if (steady_clock_us() > start_us + std::int64_t{patience_ms} * 1'000)
            throw Error("a broadcast has missed a stream");
        for (const std::size_t i : poller.wait(patience_ms))
            arrived += receive_event(streams[i], unread[i]) ? 1 : 0;
    }
    const std::int64_t took_us = steady_clock_us() - start_us;
    for (std::string reply; !workload.check_reply(ticket, reply);) sender.receive(reply);
    return static_cast<double>(took_us);
}

std::vector<double> time_to_stream(const Server& server, Workload& workload,
                                   const std::vector<Connection>& streams, std::int64_t duration_ms) {
    Poller poller;
    for (std::size_t i = 0; i < streams.size(); ++i) poller.watch(streams[i], i);
    std::vector<std::string> unread(streams.size());
    const auto event_arrives = [&] {
        const std::vector<std::size_t>& ready = poller.wait(patience_ms);
        if (ready.empty()) throw Error("an accepted message has reached no stream");
        return std::ranges::any_of(ready,
                                   [&](std::size_t i) { return receive_event(streams[i], unread[i]); });
    };

    const Connection sender(server.port);
    std::vector<double> delays_us;
    const std::int64_t end_us = steady_clock_us() + duration_ms * 1'000;
    while (delays_us.empty() || steady_clock_us() < end_us) {
        std::string request;
        const std::uint64_t ticket = workload.write_request(request);
        const std::int64_t start_us = steady_clock_us();
        sender.send(request);
        while (!event_arrives()) {
            if (steady_clock_us() > end_us + std::int64_t{patience_ms} * 1'000)
                throw Error("the streams carry only heartbeats");
        }
        delays_us.push_back(static_cast<double>(steady_clock_us() - start_us));
        for (std::string reply; !workload.check_reply(ticket, reply);) sender.receive(reply);
    }
    return delays_us;
}

}  // namespace reality::bench
