#include "reality/tests/bridge/cluster/relay.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reality/codec/error.hpp"

namespace reality::test {
namespace {

constexpr std::size_t marker_bytes_max = 64;

sockaddr_in relay_address(int port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int without_delay(int socket) {
    const int on = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
}

void hang_up(int& socket) {
    if (socket >= 0) ::close(std::exchange(socket, -1));
}

/// What has arrived, without waiting. Closes a socket whose peer has gone.
std::string arrived_at(int& socket) {
    if (socket < 0) return "";
    std::string bytes(65536, '\0');
    const auto count = ::recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) hang_up(socket);
    bytes.resize(std::max<ssize_t>(count, 0));
    return bytes;
}

void pass_to(int socket, const std::string& bytes) {
    if (socket >= 0 && !bytes.empty()) ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

}  // namespace

Relay::Relay(std::string database_url)
    : acceptor_(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)), url_(std::move(database_url)) {
    sockaddr_in address = relay_address(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(acceptor_, generic, size) != 0 || ::listen(acceptor_, 16) != 0 ||
        ::getsockname(acceptor_, generic, &size) != 0)
        throw Error("the relay cannot listen");
    const std::size_t port_at = url_.rfind(':') + 1;
    std::size_t digits = 0;
    database_port_ = std::stoi(url_.substr(port_at), &digits);
    url_.replace(port_at, digits, std::to_string(ntohs(address.sin_port)));
    thread_ = std::jthread([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) carry_bytes();
    });
}

Relay::~Relay() {
    thread_.request_stop();
    thread_.join();
    hang_up(acceptor_);
    for (Wire& wire : wires_) {
        hang_up(wire.instance);
        hang_up(wire.database);
    }
}

void Relay::carry_bytes() {
    std::vector<pollfd> watched{{acceptor_, POLLIN}};
    std::unique_lock lock(mutex_);
    accept_instance();
    for (Wire& wire : wires_) {
        if (wire.is_held) continue;
        carry_from_instance(wire);
        if (wire.is_held) continue;
        pass_to(wire.database, std::exchange(wire.unsent, ""));
        const std::string answer = arrived_at(wire.database);
        if (!wire.is_unanswered) pass_to(wire.instance, answer);
        if (wire.database < 0) hang_up(wire.instance);
        if (wire.instance < 0 && wire.database >= 0) ::shutdown(wire.database, SHUT_WR);
        watched.insert(watched.end(), {{wire.instance, POLLIN}, {wire.database, POLLIN}});
    }
    lock.unlock();
    ::poll(watched.data(), watched.size(), 5);
}

void Relay::accept_instance() {
    const int instance = ::accept(acceptor_, nullptr, nullptr);
    if (instance < 0) return;
    Wire& wire = wires_.emplace_back();
    wire.instance = without_delay(instance);
    wire.database = without_delay(::socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = relay_address(database_port_);
    if (::connect(wire.database, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        hang_up(wire.database);
}

void Relay::carry_from_instance(Wire& wire) {
    const std::string packet = arrived_at(wire.instance);
    if (packet.empty()) return;
    wire.unsent += packet;
    const std::string recent = wire.tail + packet;
    wire.tail = recent.substr(recent.size() - std::min(recent.size(), marker_bytes_max));
    if (!wire.listens && recent.find("LISTEN") != std::string::npos) {
        wire.listens = true;
        ++listeners_seen_;
    }
    if (marker_.empty() || recent.find(marker_) == std::string::npos) return;
    marker_.clear();
    wire.is_held = true;
    chosen_ = &wire;
}

void Relay::hold_at(std::string marker) {
    const std::lock_guard lock(mutex_);
    marker_ = std::move(marker);
    chosen_ = nullptr;
}

bool Relay::is_holding() {
    const std::lock_guard lock(mutex_);
    return chosen_ != nullptr && chosen_->is_held;
}

void Relay::hang_up_on_instance() {
    const std::lock_guard lock(mutex_);
    hang_up(chosen_->instance);
}

void Relay::hang_up_on_database() {
    const std::lock_guard lock(mutex_);
    hang_up(chosen_->database);
}

void Relay::release() {
    const std::lock_guard lock(mutex_);
    chosen_->is_held = false;
}

void Relay::release_unanswered() {
    const std::lock_guard lock(mutex_);
    chosen_->is_unanswered = true;
    chosen_->is_held = false;
}

void Relay::silence_listeners() {
    const std::lock_guard lock(mutex_);
    for (Wire& wire : wires_) wire.is_held |= wire.listens;
}

int Relay::listeners_seen() {
    const std::lock_guard lock(mutex_);
    return listeners_seen_;
}

}  // namespace reality::test
