#pragma once

#include "reality/bridge/core/loop.hpp"
#include "reality/bridge/core/message.hpp"

namespace reality {

struct ServerOptions {
    std::string host;
    std::uint16_t port = 0;
    std::size_t header_bytes_max = 0;
    std::int64_t request_ms = 0;
    std::int64_t idle_ms = 0;
};

/// What the server calls once SIGINT or SIGTERM has come, in this order. All of it may take 5 seconds.
struct StopSteps {
    /// Given the signal's name.
    std::function<void(std::string_view)> begin;
    /// Requests are still taken until this holds.
    std::function<bool()> may_close;
    std::function<void()> close;
    /// Awaited, along with the answers to the requests under way.
    std::function<bool()> is_idle;
};

/// The real event loop, and the HTTP/1.1 listener on it.
class Server final : public Loop {
public:
    /// Binds the port at once. Throws `Error` when it cannot.
    explicit Server(ServerOptions options);
    ~Server() override;

    std::uint16_t port() const;

    /// Serves until SIGINT or SIGTERM.
    void run(Handler& handler, const StopSteps& stop);

    std::int64_t now_ms() const override;
    void post(std::function<void()> action) override;
    std::unique_ptr<Timer> make_timer(std::function<void()> action) override;

private:
    class Listener;
    std::unique_ptr<Listener> listener_;
};

}  // namespace reality
