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

/// The real event loop, and the HTTP/1.1 listener on it.
class Server final : public Loop {
public:
    /// Binds the port at once. Throws `Error` when it cannot.
    explicit Server(ServerOptions options);
    ~Server() override;

    std::uint16_t port() const;

    /// Serves until SIGINT or SIGTERM. Then it calls `on_stop` with the signal's name, takes no more
    /// requests, and returns when those under way are answered and `is_idle` holds, or after 5 seconds.
    void run(Handler& handler, const std::function<void(std::string_view)>& on_stop,
             const std::function<bool()>& is_idle);

    std::int64_t now_ms() const override;
    void post(std::function<void()> action) override;
    std::unique_ptr<Timer> make_timer(std::function<void()> action) override;

private:
    class Listener;
    std::unique_ptr<Listener> listener_;
};

}  // namespace reality
