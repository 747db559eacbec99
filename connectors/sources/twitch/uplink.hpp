#pragma once

#include "reality/connectors/kit/source.hpp"
#include "reality/connectors/sources/twitch/batcher.hpp"
#include "reality/net/loop.hpp"
#include "reality/net/task.hpp"

namespace reality::connectors::twitch {

/// The loop's way to the bridge, whose calls block. What it is given waits out an outage.
class Uplink {
public:
    Uplink(Source& source, net::Loop& loop);

    /// `data` is JSON text, which waits in a fifth of the memory that a tree takes. Past a limit the event is
    /// counted as rejected, chat first.
    void hand_over(Event event, std::string data);
    /// Once all that has been handed over so far is committed.
    net::Completion<bool> flush();
    /// Gives the connection as the bridge has it after the commit, or null when the source stops first.
    net::Completion<Json> change_connection(JsonObject change);

private:
    struct WaitingEvent {
        Event event;
        std::string data;
        /// Set in place of an event.
        std::function<void(bool)> on_reached;
    };

    struct WaitingChange {
        JsonObject change;
        std::function<void(Json)> on_committed;
    };

    void send_events(std::vector<WaitingEvent>& batch);
    void send_changes(std::vector<WaitingChange>& batch);

    Source& source_;
    net::Loop& loop_;
    std::atomic<std::size_t> waiting_bytes_ = 0;
    Batcher<WaitingEvent> events_;
    /// Apart from the events, so that a new token never waits behind chat.
    Batcher<WaitingChange> changes_;
};

}  // namespace reality::connectors::twitch
