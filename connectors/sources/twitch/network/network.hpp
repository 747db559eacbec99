#pragma once

#include <string>
#include <vector>

#include "reality/net/loop.hpp"

namespace reality::connectors::twitch {

struct WebRequest {
    std::string method;
    std::string url;
    std::vector<std::pair<std::string, std::string>> headers;
    std::string body;
};

struct WebAnswer {
    /// 0 when there is none, and `failure` says why.
    int status = 0;
    std::string failure;
    /// Their names are in lower case.
    std::vector<std::pair<std::string, std::string>> headers;
    std::string body;
};

/// Destroying it closes the connection, and its listener hears no more.
class WebSocket {
public:
    struct Listener {
        std::function<void(std::string_view text)> on_message;
        std::function<void(const std::string& reason)> on_closed;
    };

    virtual ~WebSocket() = default;
};

/// An event loop with HTTP and WebSocket clients. No callback runs within the call that it was given to.
class Network final : public net::Loop {
public:
    /// With no file, the system's authorities are trusted. Throws `Error`.
    explicit Network(const std::string& ca_file);
    ~Network() override;

    /// Until `stop`.
    void run();
    /// Tells no listener. True once all have ended, which takes a turn of the loop.
    bool close_sockets();
    void stop();

    /// One try, with a time limit. No redirect is followed.
    void request(WebRequest request, std::function<void(WebAnswer)> on_answer);
    /// For a `ws` or `wss` address. It sends nothing but pongs.
    std::unique_ptr<WebSocket> open(std::string_view url, WebSocket::Listener listener);

    std::int64_t now_ms() const override;
    void post(std::function<void()> action) override;
    std::unique_ptr<net::Timer> make_timer(std::function<void()> action) override;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace reality::connectors::twitch
