#include "reality/bridge/http/server.hpp"

#include <csignal>

#include <boost/asio/basic_signal_set.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <sys/resource.h>

#include "reality/bridge/http/connection.hpp"
#include "reality/bridge/http/framing.hpp"
#include "reality/codec/system/system.hpp"

namespace reality {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using http::SocketError;

constexpr std::int64_t sweep_interval_ms = 250;
constexpr std::int64_t stop_grace_ms = 5000;
// Descriptors kept for the store, the log and refusals.
constexpr rlim_t spare_descriptors = 48;

class AsioTimer final : public Timer {
public:
    AsioTimer(const Executor& executor, std::function<void()> action)
        : timer_(executor), state_(std::make_shared<State>(State{std::move(action)})) {}

    void start(std::int64_t delay_ms) override {
        constexpr std::int64_t delay_ms_max = 1'000'000'000'000;  // Beyond it, nanoseconds overflow.
        timer_.expires_after(std::chrono::milliseconds(std::min(delay_ms, delay_ms_max)));
        // A wait that has already ended cannot be cancelled, so it must notice that it is stale.
        timer_.async_wait([weak = std::weak_ptr(state_), round = ++state_->round](const SocketError&) {
            const auto state = weak.lock();
            if (state && state->round == round) state->action();
        });
    }

private:
    struct State {
        std::function<void()> action;
        std::uint64_t round = 0;
    };

    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>,
                               Executor>
        timer_;
    std::shared_ptr<State> state_;
};

std::size_t raise_descriptor_limit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    if (::setrlimit(RLIMIT_NOFILE, &raised) == 0) limit = raised;
    return std::max(limit.rlim_cur, 2 * spare_descriptors) - spare_descriptors;
}

}  // namespace

class Server::Listener {
public:
    explicit Listener(ServerOptions options) : connections_{.options = std::move(options)} {
        const ServerOptions& wanted = connections_.options;
        try {
            asio::ip::tcp::resolver resolver(context_);
            const asio::ip::tcp::endpoint endpoint =
                *resolver.resolve(wanted.host, std::to_string(wanted.port), asio::ip::tcp::resolver::passive)
                     .begin();
            acceptor_.open(endpoint.protocol());
            acceptor_.set_option(asio::socket_base::reuse_address(true));
            acceptor_.bind(endpoint);
            acceptor_.listen();
            port_ = acceptor_.local_endpoint().port();
        } catch (const boost::system::system_error& error) {
            throw Error("cannot listen on " + wanted.host + " port " + std::to_string(wanted.port) + ": " +
                        error.code().message() + "; choose another with --host and --port");
        }
    }

    Executor executor() { return context_.get_executor(); }
    std::uint16_t port() const { return port_; }

    void run(Handler& handler, const StopSteps& stop) {
        connections_.handler = &handler;
        int stop_signal = 0;
        signals_.async_wait([&](const SocketError&, int number) { stop_signal = number; });
        accept();
        sweep();
        while (stop_signal == 0) context_.run_one();

        const std::int64_t deadline_ms = steady_clock_ms() + stop_grace_ms;
        const auto run_until = [&](const auto& done) {
            while (!done() && steady_clock_ms() < deadline_ms) context_.run_one();
        };
        stop.begin(stop_signal == SIGINT ? "SIGINT" : "SIGTERM");
        run_until(stop.may_close);
        connections_.stopping = true;
        acceptor_.close();
        stop.close();
        connections_.sweep();
        run_until([&] { return connections_.open.empty() && stop.is_idle(); });
    }

private:
    void accept() {
        if (!acceptor_.is_open()) return;
        acceptor_.async_accept([this](const SocketError& error, http::Socket socket) {
            // Trying again at once would spin for as long as the system is short of descriptors or memory.
            if (error) return accept_pause_.start(100);
            if (connections_.socket_count < sockets_max_) {
                connections_.adopt(std::move(socket));
            } else {
                turn_away(socket);
            }
            accept();
        });
    }

    void turn_away(http::Socket& socket) {
        SocketError ignored;
        socket.non_blocking(true, ignored);
        socket.read_some(asio::buffer(connections_.read_buffer), ignored);
        socket.write_some(asio::buffer(response_bytes(refusal_response(Refusal(problems::busy)), false)),
                          ignored);
    }

    // One pass over the connections now and then is cheaper than moving a timer twice per request.
    void sweep() {
        connections_.sweep();
        sweeper_.start(sweep_interval_ms);
    }

    // First, because the context destroys the connections that it still holds, and they refer to this.
    http::Connections connections_;
    asio::io_context context_{1};
    asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_{context_};
    asio::basic_signal_set<Executor> signals_{context_, SIGINT, SIGTERM};
    AsioTimer accept_pause_{executor(), [this] { accept(); }};
    AsioTimer sweeper_{executor(), [this] { sweep(); }};
    std::size_t sockets_max_ = raise_descriptor_limit();
    std::uint16_t port_ = 0;
};

Server::Server(ServerOptions options) : listener_(std::make_unique<Listener>(std::move(options))) {
    std::signal(SIGPIPE, SIG_IGN);  // The reader of the log may go away.
    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size should fail the write, like a full disk.
}

Server::~Server() = default;

std::uint16_t Server::port() const {
    return listener_->port();
}

void Server::run(Handler& handler, const StopSteps& stop) {
    listener_->run(handler, stop);
}

std::int64_t Server::now_ms() const {
    return wall_clock_ms();
}

void Server::post(std::function<void()> action) {
    asio::post(listener_->executor(), std::move(action));
}

std::unique_ptr<Timer> Server::make_timer(std::function<void()> action) {
    return std::make_unique<AsioTimer>(listener_->executor(), std::move(action));
}

}  // namespace reality
