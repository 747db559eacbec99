#include "reality/connectors/sources/twitch/session.hpp"

#include <algorithm>

#include "reality/codec/json/parse.hpp"

namespace reality::connectors::twitch {
namespace {

constexpr std::int64_t welcome_wait_ms = 30'000;
constexpr std::int64_t draining_ms = 2000;

}  // namespace

void Session::open() {
    current_ = dial(context_.endpoints.events);
}

void Session::close() {
    id_.clear();
    current_.reset();
    next_.reset();
}

std::unique_ptr<Session::Line> Session::dial(std::string_view url) {
    auto owned = std::make_unique<Line>();
    Line* line = owned.get();
    line->socket =
        context_.network.open(url, {[this, line](std::string_view text) { take_message(*line, text); },
                                    [this, line](const std::string& reason) { drop(*line, reason); }});
    line->silence = context_.network.make_timer([this, line] { drop(*line, "it has gone silent"); });
    line->silence_ms_max = welcome_wait_ms;
    line->silence->start(line->silence_ms_max);
    return owned;
}

void Session::take_message(Line& line, std::string_view text) {
    line.silence->start(line.silence_ms_max);
    Json message = try_parse_json(text, event_depth_max).value_or(Json());
    const Json& metadata = message["metadata"];
    const Json& payload = message["payload"];
    const std::string_view type = metadata["message_type"].text();
    if (type == "session_welcome") {
        take_welcome(line, payload["session"]);
    } else if (type == "notification" && payload["event"].is_object() &&
               !metadata["message_id"].text().empty()) {
        listener_.on_notification(metadata["message_id"].text(),
                                  std::move(*message.as_object().find("payload")));
    } else if (type == "revocation") {
        listener_.on_revocation(payload);
    } else if (type == "session_reconnect") {
        const std::string_view url = payload["session"]["reconnect_url"].text();
        const bool is_as_safe = url.starts_with("wss:") || !context_.endpoints.events.starts_with("wss:");
        if (&line == current_.get() && is_as_safe) next_ = dial(url);
    } else if (type.empty() || type == "notification") {
        context_.source.reject("Twitch sent a message that cannot be read");
    }
}

void Session::take_welcome(Line& line, const Json& session) {
    if (&line == previous_.get() || session["id"].text().empty()) return;
    const std::int64_t keepalive_ms =
        1000 * std::clamp<std::int64_t>(session["keepalive_timeout_seconds"].integer().value_or(10), 1, 600);
    // A keep-alive leaves when that time is up, so it needs some more to get here.
    line.silence_ms_max = keepalive_ms + std::max<std::int64_t>(keepalive_ms / 4, 2000);
    line.silence->start(line.silence_ms_max);
    id_ = session["id"].text();
    if (&line != next_.get()) return listener_.on_open();
    previous_ = std::exchange(current_, std::move(next_));
    if (!previous_) return;
    previous_->silence_ms_max = draining_ms;
    previous_->silence->start(draining_ms);
}

void Session::drop(const Line& line, const std::string& reason) {
    if (&line == previous_.get()) return previous_.reset();
    (&line == current_.get() ? current_ : next_).reset();
    if (!is_closed()) return;
    id_.clear();
    listener_.on_lost(reason);
}

}  // namespace reality::connectors::twitch
