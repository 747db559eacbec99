#include "reality/net/server/server.hpp"

#include <list>

#include <boost/asio/basic_signal_set.hpp>
#include <boost/asio/post.hpp>
#include <fcntl.h>

#include "reality/codec/system/system.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/net/server/asio_timer.hpp"
#include "reality/net/server/connection.hpp"
#include "reality/net/server/framing.hpp"

namespace reality::net {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Acceptor = asio::basic_socket_acceptor<asio::ip::tcp, Executor>;

constexpr std::int64_t sweep_interval_ms = 250;
constexpr std::int64_t certificate_check_interval_ms = 1000;

struct Port {
    Acceptor acceptor;
    bool is_plain = false;
    bool accepting = false;
};

}  // namespace

struct Server::State {
    explicit State(ServerOptions options) : connections{.options = std::move(options)} {}

    void accept_everywhere() {
        for (Port& port : ports) accept(port);
    }

    void accept(Port& port) {
        if (port.accepting || !port.acceptor.is_open()) return;
        port.accepting = true;
        port.acceptor.async_accept([this, &port](const SocketError& error, Socket socket) {
            port.accepting = false;
            // Trying again at once would spin for as long as the system is short of descriptors or memory.
            if (error) return accept_pause.start(100);
            admit(port, std::move(socket));
            accept(port);
        });
    }

    void admit(const Port& port, Socket socket) {
        const ServerOptions& options = connections.options;
        const bool has_room = connections.socket_count < options.sockets_max || options.evicts_when_full;
        const std::string_view prefix = port.is_plain ? std::string_view() : options.path_prefix;
        if (!certificate || port.is_plain) {
            if (!has_room) return turn_away(socket);
            return connections.adopt(std::move(socket), nullptr, prefix);
        }
        // Without room it is closed unanswered, as even a refusal would take a handshake.
        auto session = has_room ? certificate->accept(socket.native_handle()) : nullptr;
        if (session) connections.adopt(std::move(socket), std::move(session), prefix);
    }

    void turn_away(Socket& socket) {
        SocketError ignored;
        socket.non_blocking(true, ignored);
        socket.read_some(asio::buffer(connections.read_buffer), ignored);
        const Response busy = connections.handler->answer_problem(problems::busy);
        socket.write_some(asio::buffer(response_bytes(busy, false)), ignored);
    }

    // One pass over the connections now and then is cheaper than moving a timer twice per request.
    void sweep() {
        connections.sweep();
        sweeper.start(sweep_interval_ms);
    }

    void await_signal(std::function<void(int)> action) {
        signals->async_wait([this, report = std::move(action)](const SocketError&, int number) {
            report(number);
            await_signal(report);
        });
    }

    void reload_certificate() try {
        if (certificate) certificate->reload(wall_clock_ms());
        log_certificate();
    } catch (const Error& error) {
        if (log) log(true, "tls.refused", {{"reason", error.what()}});
    }

    void watch_certificate() {
        if (!certificate) return;
        if (certificate->has_changed()) reload_certificate();
        certificate_watch.start(certificate_check_interval_ms);
    }

    void log_certificate() const {
        if (!certificate || !log) return;
        const bool has_expired = certificate->expires_at_ms() < wall_clock_ms();
        log(has_expired, has_expired ? "tls.expired" : "tls.loaded",
            {{"expiresAt", to_rfc3339(certificate->expires_at_ms())}});
    }

    // Before the context, which destroys the connections that it still holds, and they refer to this.
    Connections connections;
    std::optional<Certificate> certificate;
    LogLine log;
    asio::io_context context{1};
    std::list<Port> ports;
    std::unique_ptr<asio::basic_signal_set<Executor>> signals;
    AsioTimer accept_pause{context.get_executor(), [this] { accept_everywhere(); }};
    AsioTimer sweeper{context.get_executor(), [this] { sweep(); }};
    AsioTimer certificate_watch{context.get_executor(), [this] { watch_certificate(); }};
};

Server::Server(ServerOptions wanted) : state_(std::make_unique<State>(std::move(wanted))) {
    if (!options().tls_cert_path.empty())
        state_->certificate.emplace(options().tls_cert_path, options().tls_key_path);
}

Server::~Server() = default;

const ServerOptions& Server::options() const {
    return state_->connections.options;
}

Endpoint Server::listen(const ListeningSocket& socket, bool is_plain) {
    Endpoint endpoint = socket.endpoint();
    const auto protocol =
        endpoint.host.find(':') == std::string::npos ? asio::ip::tcp::v4() : asio::ip::tcp::v6();
    const int copy = ::fcntl(socket.descriptor(), F_DUPFD_CLOEXEC, 0);
    if (copy < 0) throw Error("cannot listen: no file descriptor is left");
    state_->ports.push_back({Acceptor(state_->context.get_executor(), protocol, copy), is_plain});
    return endpoint;
}

void Server::log_to(LogLine log) {
    state_->log = std::move(log);
}

void Server::on_signals(std::initializer_list<int> numbers, std::function<void(int)> action) {
    state_->signals = std::make_unique<asio::basic_signal_set<Executor>>(state_->context);
    for (const int number : numbers) state_->signals->add(number);
    state_->await_signal(std::move(action));
}

void Server::start(Handler& handler) {
    state_->connections.handler = &handler;
    state_->accept_everywhere();
    state_->sweep();
    state_->log_certificate();
    state_->watch_certificate();
}

void Server::run_one() {
    state_->context.run_one();
}

bool Server::run_one(std::int64_t wait_ms) {
    return state_->context.run_one_for(std::chrono::milliseconds(wait_ms)) > 0;
}

void Server::reload_certificate() {
    state_->reload_certificate();
}

void Server::close() {
    state_->connections.stopping = true;
    for (Port& port : state_->ports) port.acceptor.close();
    state_->sweeper.start(0);
}

bool Server::is_closed() const {
    // A connection that was accepted just before may not have been handed to us yet.
    return std::ranges::none_of(state_->ports, &Port::accepting) && state_->connections.open.empty();
}

bool Server::owes_answers() const {
    return state_->connections.owe_answers();
}

std::int64_t Server::now_ms() const {
    return wall_clock_ms();
}

void Server::post(std::function<void()> action) {
    asio::post(state_->context.get_executor(), std::move(action));
}

std::unique_ptr<Timer> Server::make_timer(std::function<void()> action) {
    return std::make_unique<AsioTimer>(state_->context.get_executor(), std::move(action));
}

}  // namespace reality::net
