#include "reality/tests/support/socket.hpp"

#include <array>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reality/codec/error.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/support/process.hpp"

namespace reality::test {
namespace {

sockaddr_in loopback_address(int port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool becomes_readable(int descriptor, std::int64_t within_ms) {
    pollfd watched{.fd = descriptor, .events = POLLIN};
    return ::poll(&watched, 1, static_cast<int>(within_ms)) > 0;
}

StreamedSignal read_signal_block(const std::string& block) {
    const auto lines = split(block, '\n');
    const bool framed = lines.size() == 5 && lines[0].starts_with("id: ") && lines[1] == "event: signal" &&
                        lines[2].starts_with("data: ");
    const auto sequence = framed ? parse_integer(lines[0].substr(4)) : std::nullopt;
    if (!sequence) throw Error("neither a signal nor a heartbeat: " + in_quotes(block));
    return {.sequence = *sequence, .jws = std::string(lines[2].substr(6))};
}

}  // namespace

int free_port() {
    const int descriptor = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const bool bound =
        ::bind(descriptor, generic, size) == 0 && ::getsockname(descriptor, generic, &size) == 0;
    ::close(descriptor);
    if (!bound) throw Error("no port is free");
    return ntohs(address.sin_port);
}

std::string request_bytes(const Request& request) {
    Headers headers = request.headers;
    if (Response{.headers = headers}.header("Host").empty()) headers.emplace_back("Host", "127.0.0.1");
    if (!request.bearer.empty()) headers.emplace_back("Authorization", "Bearer " + request.bearer);
    if (!request.body.empty()) headers.emplace_back("Content-Length", std::to_string(request.body.size()));

    std::string bytes = request.method + " " + request.path + " HTTP/1.1\r\n";
    for (const auto& [name, value] : headers) bytes.append(name).append(": ").append(value).append("\r\n");
    return bytes + "\r\n" + request.body;
}

Socket::Socket(int port, int receive_buffer_bytes)
    : descriptor_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int on = 1;
    const timeval patience{.tv_sec = patience_ms / 1000};
    ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(descriptor_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (receive_buffer_bytes > 0) {
        ::setsockopt(descriptor_, SOL_SOCKET, SO_RCVBUF, &receive_buffer_bytes, sizeof receive_buffer_bytes);
    }
    const sockaddr_in address = loopback_address(port);
    if (::connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        ::close(descriptor_);
        throw Error("cannot connect to port " + std::to_string(port));
    }
}

Socket::Socket(Socket&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), unread_(std::move(other.unread_)) {}

Socket::~Socket() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

bool Socket::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno == EAGAIN) throw Error("the peer neither reads nor hangs up");
        if (count < 0) return false;
        bytes.remove_prefix(count);
    }
    return true;
}

bool Socket::has_news() const {
    return !unread_.empty() || becomes_readable(descriptor_, 0);
}

bool Socket::receive() {
    if (!becomes_readable(descriptor_, patience_ms)) {
        throw Error("the peer went silent after " + in_quotes(unread_));
    }
    std::array<char, 16384> bytes;
    const auto count = ::recv(descriptor_, bytes.data(), bytes.size(), 0);
    if (count > 0) unread_.append(bytes.data(), count);
    return count > 0;
}

std::optional<std::string> Socket::read_through(std::string_view marker) {
    while (unread_.find(marker) == std::string::npos) {
        if (!receive()) return std::nullopt;
    }
    std::string bytes = unread_.substr(0, unread_.find(marker) + marker.size());
    unread_.erase(0, bytes.size());
    return bytes;
}

std::string Socket::read_to_end() {
    while (receive()) {
    }
    return std::exchange(unread_, "");
}

Response Socket::read_response() {
    const auto head = read_through("\r\n\r\n");
    if (!head) return {};
    const auto status = head->starts_with("HTTP/1.") ? parse_integer(head->substr(9, 3)) : std::nullopt;
    if (!status) throw Error("not an HTTP answer: " + in_quotes(*head));

    Response response{.status = static_cast<int>(*status)};
    for (const std::string_view line : split(*head, '\n')) {
        const auto colon = line.find(':');
        if (colon == std::string_view::npos) continue;
        response.headers.emplace_back(line.substr(0, colon), trim(line.substr(colon + 1)));
    }
    const std::size_t body_bytes = parse_integer(response.header("Content-Length")).value_or(0);
    while (unread_.size() < body_bytes) {
        if (!receive()) throw Error("the answer was cut after " + in_quotes(unread_));
    }
    response.body = unread_.substr(0, body_bytes);
    response.json = try_parse_json(response.body).value_or(Json());
    unread_.erase(0, body_bytes);
    return response;
}

EventStream::EventStream(Socket socket, const Request& request) : socket_(std::move(socket)) {
    socket_.send(request_bytes(request));
    head_ = socket_.read_response();
}

std::optional<StreamedSignal> EventStream::next_signal() {
    if (head_.status != 200) throw Error("the stream was refused: " + head_.outcome());
    const std::int64_t deadline_ms = steady_clock_ms() + patience_ms;
    while (const auto block = next_block()) {
        if (*block != ": keep-alive\n\n") return read_signal_block(*block);
        if (steady_clock_ms() > deadline_ms) throw Error("the stream carries only heartbeats");
    }
    return std::nullopt;
}

std::vector<std::int64_t> EventStream::next_sequences(std::size_t count) {
    std::vector<std::int64_t> sequences;
    while (sequences.size() < count) {
        const auto signal = next_signal();
        if (!signal) break;
        sequences.push_back(signal->sequence);
    }
    return sequences;
}

}  // namespace reality::test
