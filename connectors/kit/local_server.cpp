#include "reality/connectors/kit/local_server.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality {
namespace {

constexpr std::size_t local_head_bytes_max = 16'384;
constexpr std::size_t local_peers_max = 64;
constexpr std::int64_t local_exchange_ms = 10'000;

LocalRequest read_local_head(std::string_view head) {
    const auto lines = split(head, '\n');
    const auto words = split(lines.front(), ' ');
    LocalRequest request{.method = std::string(words.front())};
    if (words.size() > 1) request.path = split(words[1], '?').front();
    for (std::size_t i = 1; i < lines.size(); ++i) {
        const std::size_t colon = lines[i].find(':');
        if (colon != std::string_view::npos)
            request.headers[to_lower(lines[i].substr(0, colon))] = trim(lines[i].substr(colon + 1));
    }
    return request;
}

// Nothing until the last chunk has come.
std::optional<std::string> joined_chunks(std::string_view bytes) {
    for (std::string body;;) {
        const std::size_t line_end = bytes.find("\r\n");
        if (line_end == std::string_view::npos) return std::nullopt;
        std::uint32_t size = 0;
        std::from_chars(bytes.data(), bytes.data() + line_end, size, 16);
        if (bytes.size() < line_end + size + 4) return std::nullopt;
        if (size == 0) return body;
        body.append(bytes.substr(line_end + 2, size));
        bytes.remove_prefix(line_end + size + 4);
    }
}

std::string answer_bytes(const LocalAnswer& answer) {
    const std::string body = exact_json(answer.body);
    return "HTTP/1.1 " + std::to_string(answer.status) + (answer.status == 200 ? " OK" : " Refused") +
           "\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: " +
           std::to_string(body.size()) + "\r\n\r\n" + body;
}

}  // namespace

LocalServer::LocalServer(const std::string& host, int port, std::size_t body_bytes_max)
    : body_bytes_max_(body_bytes_max) {
    const std::string complaint =
        "cannot listen on " + in_quotes(host) + " port " + std::to_string(port) + ": ";
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int code = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
        throw Error(complaint + ::gai_strerror(code));
    listener_ = Descriptor(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const int on = 1;
    ::setsockopt(listener_.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    sockaddr_in6 bound{};  // Both families keep the port in the same place.
    socklen_t size = sizeof bound;
    const bool listens = ::bind(listener_.number(), found->ai_addr, found->ai_addrlen) == 0 &&
                         ::listen(listener_.number(), SOMAXCONN) == 0 &&
                         ::getsockname(listener_.number(), reinterpret_cast<sockaddr*>(&bound), &size) == 0;
    const int failure = errno;
    ::freeaddrinfo(found);
    if (!listens) throw Error(complaint + std::generic_category().message(failure));
    port_ = ntohs(bound.sin6_port);
}

void LocalServer::serve(int wait_ms, const Handler& handler) {
    std::vector<pollfd> watched{{.fd = listener_.number(), .events = POLLIN}};
    for (const Peer& peer : peers_)
        watched.push_back({peer.socket.number(), peer.unsent.empty() ? short{POLLIN} : short{POLLOUT}});
    ::poll(watched.data(), watched.size(), wait_ms);

    if (Descriptor socket{::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
        if (peers_.size() == local_peers_max) peers_.erase(peers_.begin());
        peers_.push_back({std::move(socket), steady_clock_ms() + local_exchange_ms});
    }
    for (Peer& peer : peers_) {
        if (!advance(peer, handler)) peer.socket = Descriptor();
    }
    std::erase_if(peers_, [](const Peer& peer) { return !peer.socket; });
}

bool LocalServer::advance(Peer& peer, const Handler& handler) const {
    std::array<char, 65'536> bytes;
    const ssize_t count = ::recv(peer.socket.number(), bytes.data(), bytes.size(), 0);
    if (count == 0 || (count < 0 && errno != EAGAIN) || steady_clock_ms() > peer.deadline_ms) return false;
    if (count > 0 && !peer.is_answered) {
        peer.received.append(bytes.data(), count);
        if (const auto answer = answer_when_whole(peer, handler)) {
            if (answer->status == 0) return false;
            peer.unsent += answer_bytes(*answer);
            peer.is_answered = true;
        }
    }
    if (peer.unsent.empty()) return true;
    const ssize_t sent = ::send(peer.socket.number(), peer.unsent.data(), peer.unsent.size(), MSG_NOSIGNAL);
    if (sent > 0) peer.unsent.erase(0, sent);
    // Closing with bytes unread would reset the connection, and take the answer with it.
    if (peer.is_answered && peer.unsent.empty()) ::shutdown(peer.socket.number(), SHUT_WR);
    return true;
}

std::optional<LocalAnswer> LocalServer::answer_when_whole(Peer& peer, const Handler& handler) const {
    const LocalAnswer too_large{413, JsonObject{{"error", "size"}}};
    const std::string_view received = peer.received;
    if (received.size() > local_head_bytes_max + body_bytes_max_) return too_large;
    const std::size_t head_end = received.find("\r\n\r\n");
    if (head_end == std::string_view::npos) return std::nullopt;

    LocalRequest request = read_local_head(received.substr(0, head_end));
    const std::string_view rest = received.substr(head_end + 4);
    const auto length = static_cast<std::size_t>(parse_integer(request.header("content-length")).value_or(0));
    if (length > body_bytes_max_) return too_large;
    std::optional<std::string> body;
    if (equals_ignoring_case(request.header("transfer-encoding"), "chunked")) {
        body = joined_chunks(rest);
    } else if (rest.size() >= length) {
        body = rest.substr(0, length);
    }
    if (!body) {
        if (request.headers.contains("expect") && !std::exchange(peer.was_told_to_continue, true))
            peer.unsent = "HTTP/1.1 100 Continue\r\n\r\n";
        return std::nullopt;
    }
    request.body = std::move(*body);
    return handler(request);
}

}  // namespace reality
