#pragma once

#include "reality/connectors/sources/twitch/context.hpp"

namespace reality::connectors::twitch {

/// An EventSub session, which outlasts its socket when Twitch moves it to another server.
class Session {
public:
    struct Listener {
        std::function<void()> on_open;
        /// Each gets the message's `payload`.
        std::function<void(std::string_view message_id, Json payload)> on_notification;
        std::function<void(const Json& payload)> on_revocation;
        /// Its subscriptions have gone with it.
        std::function<void(const std::string& reason)> on_lost;
    };

    Session(Context& context, Listener listener) : context_(context), listener_(std::move(listener)) {}

    void open();
    void close();
    bool is_closed() const { return !current_ && !next_; }
    /// Empty until it is open.
    const std::string& id() const { return id_; }

private:
    struct Line {
        std::unique_ptr<WebSocket> socket;
        std::unique_ptr<net::Timer> silence;
        std::int64_t silence_ms_max = 0;
    };

    std::unique_ptr<Line> dial(std::string_view url);
    void take_message(Line& line, std::string_view text);
    void take_welcome(Line& line, const Json& session);
    void drop(const Line& line, const std::string& reason);

    Context& context_;
    Listener listener_;
    std::string id_;
    std::unique_ptr<Line> current_;
    /// Until its welcome, during a move.
    std::unique_ptr<Line> next_;
    /// After a move, for the messages that were under way.
    std::unique_ptr<Line> previous_;
};

}  // namespace reality::connectors::twitch
