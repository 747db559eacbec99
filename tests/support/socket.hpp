#pragma once

#include "reality/tests/support/http.hpp"

// Connections that a test drives byte by byte: streams, and requests that no HTTP client would send.
namespace reality::test {

/// A port that was free a moment ago, for a program that cannot pick its own.
int free_port();

/// The bytes of an HTTP/1.1 request.
std::string request_bytes(const Request& request);

/// A TCP connection to 127.0.0.1. Reads wait, and throw `Error` when patience runs out.
class Socket {
public:
    /// A small `receive_buffer_bytes` makes a client that stops reading felt sooner.
    explicit Socket(int port, int receive_buffer_bytes = 0);
    Socket(Socket&& other) noexcept;
    Socket& operator=(Socket&&) = delete;
    ~Socket();

    /// False once the peer has hung up.
    bool send(std::string_view bytes) const;
    /// True when a read would not wait: bytes have come, or the peer has hung up.
    bool has_news() const;

    /// The bytes up to and including `marker`. Nothing when the peer hangs up first.
    std::optional<std::string> read_through(std::string_view marker);
    std::string read_to_end();
    /// A head, and a body when it has a `Content-Length`. The status is 0 when the peer hangs up first.
    Response read_response();

private:
    bool receive();

    int descriptor_;
    std::string unread_;
};

struct StreamedSignal {
    std::int64_t sequence = 0;
    std::string jws;
};

/// Reads server-sent events, accepting only the exact bytes that the bridge promises.
class EventStream {
public:
    /// Sends the request and reads the head of the answer.
    EventStream(Socket socket, const Request& request);

    const Response& head() const { return head_; }
    /// An event or a comment, with its blank line. Nothing once the stream has ended.
    std::optional<std::string> next_block() { return socket_.read_through("\n\n"); }
    /// Passes over heartbeats. Nothing once the stream has ended.
    std::optional<StreamedSignal> next_signal();
    /// The sequences of the next `count` signals, or of fewer when the stream ends.
    std::vector<std::int64_t> next_sequences(std::size_t count);

private:
    Socket socket_;
    Response head_;
};

}  // namespace reality::test
