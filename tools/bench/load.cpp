#include "reality/tools/bench/load.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reality/codec/error.hpp"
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
    std::int64_t sent_at_us = 0;
};

class ClosedLoop {
public:
    ClosedLoop(Workload& workload, const Load& load) : workload_(workload), load_(load) {}

    void connect(int port) {
        while (clients_.size() < std::min(load_.clients, load_.requests)) {
            clients_.push_back({Connection(port)});
            poller_.watch(clients_.back().connection, clients_.size() - 1);
        }
    }

    /// Returns the latency of each request, once all are answered.
    std::vector<std::int64_t> run() {
        deadline_us_ = steady_clock_us() + load_.duration_ms * 1'000;
        for (Client& client : clients_) send_next(client);
        while (latencies_us_.size() < sent_) {
            const std::vector<std::size_t>& ready = poller_.wait(patience_ms);
            if (ready.empty()) throw Error("the server has stopped answering");
            for (const std::size_t client : ready) receive(clients_[client]);
        }
        return std::move(latencies_us_);
    }

private:
    void send_next(Client& client) {
        request_.clear();
        client.ticket = workload_.write_request(request_);
        client.sent_at_us = steady_clock_us();
        client.connection.send(request_);
        ++sent_;
    }

    void receive(Client& client) {
        client.connection.receive(client.reply);
        if (!workload_.check_reply(client.ticket, client.reply)) return;
        client.reply.clear();
        const std::int64_t now_us = steady_clock_us();
        latencies_us_.push_back(now_us - client.sent_at_us);
        if (sent_ < load_.requests && now_us < deadline_us_) send_next(client);
    }

    Workload& workload_;
    Load load_;
    Poller poller_;
    std::vector<Client> clients_;
    std::string request_;
    std::size_t sent_ = 0;
    std::int64_t deadline_us_ = 0;
    std::vector<std::int64_t> latencies_us_;
};

}  // namespace

Connection::Connection() : descriptor_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    if (descriptor_ < 0) throw_system_error("open a socket");
}

Connection::Connection(int port) : Connection() {
    const int on = 1;
    const timeval patience{.tv_sec = patience_ms / 1'000};
    ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ::setsockopt(descriptor_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    const sockaddr_in address = loopback_address(port);
    if (::connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        throw_system_error("connect to the server");
}

Connection::Connection(Connection&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Connection::~Connection() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

void Connection::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0) throw_system_error("send a request");
        bytes.remove_prefix(count);
    }
}

void Connection::receive(std::string& bytes) const {
    std::array<char, 65'536> buffer;
    const auto count = ::recv(descriptor_, buffer.data(), buffer.size(), 0);
    if (count < 0) throw_system_error("read a reply");
    throw_if_interrupted();
    if (count == 0) throw Error("the server closed a connection");
    if (bytes.append(buffer.data(), count).size() > reply_bytes_max) throw Error("a reply does not end");
}

Poller::Poller() : descriptor_(::epoll_create1(EPOLL_CLOEXEC)) {
    if (descriptor_ < 0) throw_system_error("watch connections");
}

Poller::~Poller() {
    ::close(descriptor_);
}

void Poller::watch(const Connection& connection, std::size_t number) const {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = number}};
    if (::epoll_ctl(descriptor_, EPOLL_CTL_ADD, connection.descriptor(), &event) != 0)
        throw_system_error("watch a connection");
}

const std::vector<std::size_t>& Poller::wait(int timeout_ms) {
    std::array<epoll_event, 256> events{};
    int count = -1;
    while (count < 0) {
        throw_if_interrupted();
        count = ::epoll_wait(descriptor_, events.data(), events.size(), timeout_ms);
        if (count < 0 && errno != EINTR) throw_system_error("wait for replies");
    }
    ready_.clear();
    for (int i = 0; i < count; ++i) ready_.push_back(events[i].data.u64);
    return ready_;
}

int free_port() {
    sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const int probe = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool found = ::bind(probe, generic, size) == 0 && ::getsockname(probe, generic, &size) == 0;
    ::close(probe);
    if (!found) throw_system_error("find a free port");
    return ntohs(address.sin_port);
}

Measurement run_load(const Server& server, Workload& workload, const Load& load) {
    ClosedLoop loop(workload, load);
    loop.connect(server.port);

    const std::int64_t server_before_us = processor_time_us(server.pid);
    const std::int64_t generator_before_us = processor_time_us(0);
    const std::int64_t start_us = steady_clock_us();
    std::vector<std::int64_t> latencies_us = loop.run();
    Measurement measured{
        .requests = latencies_us.size(),
        .seconds = static_cast<double>(steady_clock_us() - start_us) / 1e6,
        .server_processor_us = static_cast<double>(processor_time_us(server.pid) - server_before_us),
        .generator_processor_us = static_cast<double>(processor_time_us(0) - generator_before_us)};
    if (latencies_us.empty()) return measured;

    std::sort(latencies_us.begin(), latencies_us.end());
    measured.latency_median_ms = static_cast<double>(latencies_us[latencies_us.size() / 2]) / 1e3;
    measured.latency_p99_ms = static_cast<double>(latencies_us[latencies_us.size() * 99 / 100]) / 1e3;
    return measured;
}

}  // namespace reality::bench
