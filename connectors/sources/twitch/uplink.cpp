#include "reality/connectors/sources/twitch/uplink.hpp"

#include "reality/codec/json/parse.hpp"
#include "reality/connectors/kit/contract/connection.hpp"
#include "reality/connectors/providers/twitch.hpp"

namespace reality::connectors::twitch {
namespace {

constexpr std::size_t events_per_batch = 200;
constexpr std::size_t waiting_chat_bytes_max = 16 << 20;
constexpr std::size_t waiting_bytes_max = 24 << 20;

std::size_t waiting_size(const Event& event, const std::string& data) {
    return 2 * sizeof event + event.text.size() + data.size();
}

}  // namespace

Uplink::Uplink(Source& source, net::Loop& loop)
    : source_(source),
      loop_(loop),
      events_(events_per_batch, std::bind_front(&Uplink::send_events, this)),
      changes_(connection_changes_per_request_max, std::bind_front(&Uplink::send_changes, this)) {}

void Uplink::hand_over(Event event, std::string data) {
    if (waiting_bytes_ > (event.kind == twitch_chat_kind ? waiting_chat_bytes_max : waiting_bytes_max))
        return source_.reject("too many events are waiting for the bridge");
    waiting_bytes_ += waiting_size(event, data);
    events_.add({std::move(event), std::move(data)});
}

net::Completion<bool> Uplink::flush() {
    return net::Completion<bool>([this](auto done) { events_.add({.on_reached = std::move(done)}); });
}

net::Completion<Json> Uplink::change_connection(JsonObject change) {
    return net::Completion<Json>([this, held = std::move(change)](auto done) {
        changes_.add({held, std::move(done)});
    });
}

void Uplink::send_events(std::vector<WaitingEvent>& batch) {
    std::vector<Event> events;
    for (WaitingEvent& waiting : batch) {
        if (waiting.on_reached) continue;
        waiting_bytes_ -= waiting_size(waiting.event, waiting.data);
        events.emplace_back(std::move(waiting.event)).data =
            try_parse_json(waiting.data, event_depth_max).value_or(Json());
    }
    try {
        source_.hand_over_all(events);
    } catch (const Error& error) {
        source_.status().log("warning", "twitch.events-lost",
                             {{"count", events.size()}, {"reason", error.what()}});
    }
    for (const WaitingEvent& waiting : batch) {
        if (waiting.on_reached) loop_.post(std::bind_front(waiting.on_reached, true));
    }
}

void Uplink::send_changes(std::vector<WaitingChange>& batch) {
    JsonArray changes;
    for (WaitingChange& waiting : batch) changes.emplace_back(std::move(waiting.change));
    JsonArray stored;
    try {
        stored = source_.ask("connections", JsonObject{{"changes", changes}}, "connections")["connections"]
                     .as_array();
    } catch (const Error& error) {
        source_.status().log("warning", "twitch.not-stored", {{"reason", error.what()}});
    }
    stored.resize(batch.size());
    for (std::size_t at = 0; at < batch.size(); ++at)
        loop_.post(std::bind_front(batch[at].on_committed, stored[at]));
}

}  // namespace reality::connectors::twitch
