#include "reality/connectors/sources/twitch/network/network.hpp"

#include <deque>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <openssl/ssl.h>

#include "reality/codec/error.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/sources/common/url.hpp"
#include "reality/connectors/sources/twitch/network/wire.hpp"
#include "reality/net/server/asio_timer.hpp"
#include "reality/net/task.hpp"

namespace reality::connectors::twitch {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using Addresses = std::vector<asio::ip::tcp::endpoint>;

constexpr std::int64_t exchange_ms = 10'000;
/// Requests and handshakes. Each takes more memory than an open socket.
constexpr int exchanges_at_once = 64;
constexpr std::size_t message_bytes_max = 1 << 20;
constexpr std::size_t idle_wires_max = 32;
constexpr std::int64_t idle_wire_ms = 20'000;
constexpr std::int64_t address_life_ms = 60'000;

/// Awaits one of Asio's operations, which `start` begins with the handler that it is given.
net::Completion<WireError> operation(std::function<void(std::function<void(WireError)>)> start) {
    return net::Completion<WireError>(std::move(start));
}

void check(const WireError& error) {
    if (error) throw boost::system::system_error(error);
}

std::string host_header(const WebUrl& url) {
    return url.port == (url.is_https ? "443" : "80") ? url.host : url.host + ":" + url.port;
}

std::string request_text(const WebRequest& request, const WebUrl& url) {
    http::request<http::string_body> message(http::string_to_verb(request.method), url.path + url.query, 11,
                                             request.body);
    message.set(http::field::host, host_header(url));
    message.set(http::field::user_agent, "reality-bridge");
    for (const auto& [name, value] : request.headers) message.set(name, value);
    message.prepare_payload();
    return (std::ostringstream() << message).str();
}

/// Closes the wire when an exchange takes too long.
class Deadline {
public:
    explicit Deadline(Wire& wire)
        : wire_(wire), timer_(wire.get_executor(), [this] {
              is_over_ = true;
              wire_.close();
          }) {
        timer_.start(exchange_ms);
    }

    bool is_over() const { return is_over_; }
    std::string describe(const WireError& error) const {
        return is_over_ ? "no answer in time" : wire_.describe(error);
    }

private:
    Wire& wire_;
    net::AsioTimer timer_;
    bool is_over_ = false;
};

struct SocketState {
    SocketState(const Wire::executor_type& executor, WebSocket::Listener its_listener)
        : stream(executor), listener(std::move(its_listener)) {}

    void abandon() {
        is_wanted = false;
        stream.next_layer().close();
    }

    beast::websocket::stream<Wire, false> stream;
    WebSocket::Listener listener;
    bool is_wanted = true;
};

class SocketHandle final : public WebSocket {
public:
    explicit SocketHandle(std::shared_ptr<SocketState> state) : state_(std::move(state)) {}
    SocketHandle(const SocketHandle&) = delete;
    SocketHandle& operator=(const SocketHandle&) = delete;
    ~SocketHandle() override { state_->abandon(); }

private:
    std::shared_ptr<SocketState> state_;
};

/// Gives the reason for which they ended.
net::Task<std::string> read_messages(SocketState& socket) {
    for (;;) {
        beast::flat_buffer message;
        const WireError error = co_await operation([&](auto done) {
            socket.stream.async_read(message, [done](WireError result, std::size_t) { done(result); });
        });
        if (error == beast::websocket::error::closed)
            co_return "closed with the code " + std::to_string(socket.stream.reason().code);
        if (error || !socket.is_wanted) co_return socket.stream.next_layer().describe(error);
        socket.listener.on_message({static_cast<const char*>(message.cdata().data()), message.size()});
    }
}

}  // namespace

struct Network::State {
    struct KnownHost {
        Addresses addresses;
        std::int64_t until_ms = 0;
    };

    struct IdleWire {
        std::unique_ptr<Wire> wire;
        std::int64_t until_ms = 0;
    };

    net::Completion<bool> turn() {
        return net::Completion<bool>([this](std::function<void(bool)> go) {
            queue.push_back(std::move(go));
            if (exchanges < exchanges_at_once) {
                ++exchanges;
                end_turn();
            }
        });
    }

    void end_turn() {
        if (queue.empty()) {
            --exchanges;
            return;
        }
        asio::post(io, [go = std::move(queue.front())] { go(true); });
        queue.pop_front();
    }

    // The resolver has one thread, so a thousand channels that connect together must not each ask it.
    net::Task<void> connect(Wire& wire, const WebUrl& url, const Deadline& deadline) {
        const std::string name =
            url.host.starts_with('[') ? url.host.substr(1, url.host.size() - 2) : url.host;
        KnownHost& host = hosts[url.origin()];
        if (host.until_ms < steady_clock_ms()) {
            check(co_await operation([&](auto done) {
                resolver.async_resolve(name, url.port, [&host, done](WireError error, const auto& found) {
                    if (!error)
                        host = {Addresses(found.begin(), found.end()), steady_clock_ms() + address_life_ms};
                    done(host.addresses.empty() ? error : WireError());
                });
            }));
        }
        if (deadline.is_over()) check(asio::error::timed_out);
        const WireError error = co_await operation([&](auto done) {
            asio::async_connect(wire.socket, host.addresses,
                                [done](WireError result, const auto&) { done(result); });
        });
        // An address that swallows packets must not always come first.
        if (error) std::rotate(host.addresses.begin(), host.addresses.begin() + 1, host.addresses.end());
        check(error);
        wire.start(url.is_https ? tls.get() : nullptr, name);
    }

    std::unique_ptr<Wire> take_wire(const std::string& origin) {
        for (std::vector<IdleWire>& wires = idle[origin]; !wires.empty();) {
            IdleWire last = std::move(wires.back());
            wires.pop_back();
            if (last.until_ms > steady_clock_ms() && !last.wire->has_input()) return std::move(last.wire);
        }
        return std::make_unique<Wire>(io.get_executor());
    }

    net::Task<WebAnswer> exchange(const WebRequest& request, const WebUrl& url) {
        std::unique_ptr<Wire> wire = take_wire(url.origin());
        const Deadline deadline(*wire);
        const std::string text = request_text(request, url);
        beast::flat_buffer buffer;
        http::response_parser<http::string_body> parser;
        parser.body_limit(message_bytes_max);
        WebAnswer answer;
        try {
            if (!wire->socket.is_open()) co_await connect(*wire, url, deadline);
            check(co_await operation([&](auto done) {
                asio::async_write(*wire, asio::buffer(text),
                                  [done](WireError error, std::size_t) { done(error); });
            }));
            check(co_await operation([&](auto done) {
                http::async_read(*wire, buffer, parser,
                                 [done](WireError error, std::size_t) { done(error); });
            }));
        } catch (const boost::system::system_error& failure) {
            answer.failure = deadline.describe(failure.code());
            co_return answer;
        }
        if (std::vector<IdleWire>& wires = idle[url.origin()];
            parser.keep_alive() && wires.size() < idle_wires_max)
            wires.push_back({std::move(wire), steady_clock_ms() + idle_wire_ms});
        answer.status = static_cast<int>(parser.get().result_int());
        for (const auto& header : parser.get())
            answer.headers.emplace_back(to_lower(std::string(header.name_string())),
                                        std::string(header.value()));
        answer.body = std::move(parser.get().body());
        co_return answer;
    }

    net::Detached run_request(WebRequest request, std::function<void(WebAnswer)> on_answer) {
        co_await turn();
        WebAnswer answer{.failure = "the address cannot be read"};
        if (const auto url = parse_web_url(request.url)) answer = co_await exchange(request, *url);
        end_turn();
        on_answer(std::move(answer));
    }

    /// Gives the reason for a failure, or else nothing.
    net::Task<std::string> shake_hands(SocketState& socket, const WebUrl& url) {
        const Deadline deadline(socket.stream.next_layer());
        try {
            co_await connect(socket.stream.next_layer(), url, deadline);
            socket.stream.read_message_max(message_bytes_max);
            check(co_await operation([&](auto done) {
                socket.stream.async_handshake(host_header(url), url.path + url.query, done);
            }));
        } catch (const boost::system::system_error& failure) {
            co_return deadline.describe(failure.code());
        }
        socket.stream.next_layer().forget_certificates();
        co_return "";
    }

    net::Detached run_socket(std::shared_ptr<SocketState> socket, std::optional<WebUrl> url) {
        sockets.insert(socket.get());
        co_await turn();
        std::string ending = "the address cannot be read";
        if (url && socket->is_wanted) ending = co_await shake_hands(*socket, *url);
        end_turn();
        if (ending.empty() && socket->is_wanted) ending = co_await read_messages(*socket);
        sockets.erase(socket.get());
        if (socket->is_wanted) socket->listener.on_closed(ending);
    }

    asio::io_context io{1};
    asio::ip::basic_resolver<asio::ip::tcp, Wire::executor_type> resolver{io.get_executor()};
    std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
    /// Both by origin.
    std::map<std::string, KnownHost> hosts;
    std::map<std::string, std::vector<IdleWire>> idle;
    std::set<SocketState*> sockets;
    int exchanges = 0;
    std::deque<std::function<void(bool)>> queue;
};

Network::Network(const std::string& ca_file) : state_(std::make_unique<State>()) {
    SSL_CTX* tls = state_->tls.get();
    if (tls == nullptr || (ca_file.empty() ? SSL_CTX_set_default_verify_paths(tls)
                                           : SSL_CTX_load_verify_file(tls, ca_file.c_str())) != 1)
        throw Error("cannot set up TLS, or read the authorities to trust");
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    // HTTP and WebSocket each know where a message ends, so a missing goodbye hides nothing.
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
}

Network::~Network() = default;

void Network::run() {
    const auto work = asio::make_work_guard(state_->io);
    state_->io.run();
}

bool Network::close_sockets() {
    for (SocketState* socket : state_->sockets) socket->abandon();
    return state_->sockets.empty();
}

void Network::stop() {
    state_->io.stop();
}

void Network::request(WebRequest request, std::function<void(WebAnswer)> on_answer) {
    state_->run_request(std::move(request), std::move(on_answer));
}

std::unique_ptr<WebSocket> Network::open(std::string_view url, WebSocket::Listener listener) {
    auto socket = std::make_shared<SocketState>(state_->io.get_executor(), std::move(listener));
    state_->run_socket(
        socket, url.starts_with("ws") ? parse_web_url("http" + std::string(url.substr(2))) : std::nullopt);
    return std::make_unique<SocketHandle>(std::move(socket));
}

std::int64_t Network::now_ms() const {
    return wall_clock_ms();
}

void Network::post(std::function<void()> action) {
    asio::post(state_->io, std::move(action));
}

std::unique_ptr<net::Timer> Network::make_timer(std::function<void()> action) {
    return std::make_unique<net::AsioTimer>(state_->io.get_executor(), std::move(action));
}

}  // namespace reality::connectors::twitch
