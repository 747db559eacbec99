#pragma once

#include <boost/asio/compose.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/buffers_prefix.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/role.hpp>
#include <openssl/types.h>

namespace reality::connectors::twitch {

namespace asio = boost::asio;
using WireError = boost::system::error_code;

/// A client's connection, plain or TLS, as a stream for Beast. Asio's own TLS stream keeps four buffers of
/// 17 KB, which is more than a channel may cost in all.
class Wire {
public:
    using executor_type = asio::io_context::executor_type;
    using Socket = asio::basic_stream_socket<asio::ip::tcp, executor_type>;

    explicit Wire(const executor_type& executor) : socket(executor) {}

    /// Once the socket is connected. With a context, the first write shakes hands with that host.
    void start(SSL_CTX* tls, const std::string& host);
    void close();
    /// For one that stays open. A server's certificates, parsed, take more memory than all the rest of it.
    void forget_certificates();
    /// The server has closed it, or said something unasked.
    bool has_input();
    /// For an error that this connection gave.
    std::string describe(const WireError& error) const;

    executor_type get_executor() { return socket.get_executor(); }

    template <typename Buffers, typename Token>
    auto async_read_some(const Buffers& buffers, Token&& token) {
        asio::mutable_buffer first;
        for (const asio::mutable_buffer buffer : boost::beast::buffers_range_ref(buffers)) {
            if (first.size() == 0) first = buffer;
        }
        return transfer(first, std::forward<Token>(token));
    }

    template <typename Buffers, typename Token>
    auto async_write_some(const Buffers& buffers, Token&& token) {
        constexpr std::size_t record_bytes_max = 16 << 10;
        outgoing_ = boost::beast::buffers_to_string(boost::beast::buffers_prefix(record_bytes_max, buffers));
        return transfer(std::nullopt, std::forward<Token>(token));
    }

    Socket socket;

private:
    struct Progress {
        WireError error;
        std::size_t bytes = 0;
        std::optional<Socket::wait_type> awaits;
    };

    struct FreeChain {
        void operator()(BIO* chain) const;
    };

    /// Reads into the buffer, or without one writes `outgoing_`.
    Progress attempt(const std::optional<asio::mutable_buffer>& buffer);

    template <typename Token>
    auto transfer(std::optional<asio::mutable_buffer> buffer, Token&& token) {
        // It begins on the next turn of the loop, so a busy connection cannot starve the others.
        auto step = [this, buffer, has_begun = false](auto& self, const WireError& error = {}) mutable {
            if (!std::exchange(has_begun, true)) return asio::post(get_executor(), std::move(self));
            const Progress progress = error ? Progress{error} : attempt(buffer);
            if (progress.awaits) return socket.async_wait(*progress.awaits, std::move(self));
            self.complete(progress.error, progress.bytes);
        };
        return asio::async_compose<Token, void(WireError, std::size_t)>(std::move(step), token, socket);
    }

    std::unique_ptr<BIO, FreeChain> chain_;
    std::string outgoing_;
    std::string tls_failure_;
};

// Beast ends a WebSocket through these.

inline void beast_close_socket(Wire& wire) {
    wire.close();
}

template <typename Handler>
void async_teardown(boost::beast::role_type /*role*/, Wire& wire, Handler&& handler) {
    wire.close();
    asio::post(wire.get_executor(), [done = std::forward<Handler>(handler)]() mutable { done(WireError()); });
}

}  // namespace reality::connectors::twitch
