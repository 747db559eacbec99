#include "reality/connectors/providers/twitch.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/providers/reading.hpp"

namespace reality::connectors::hooks {
namespace {

bool is_twitch_bot(const Json& event) {
    const auto marks_bot = [](const Json& badge) { return badge["set_id"].text() == "bot-badge"; };
    return std::ranges::any_of(items_of(event["badges"]), marks_bot) ||
           std::ranges::any_of(items_of(event["source_badges"]), marks_bot);
}

// Twitch sends one notification for each subscription that fits. Shared chat also copies a message to the
// other channels, under a new id.
std::string twitch_occurrence(const std::string& type, const Json& event) {
    constexpr auto once_per_id =
        std::to_array<std::string_view>({".add", ".begin", ".end", ".online", ".donate"});
    std::string id;
    if (type == twitch_chat_kind || type == "channel.chat.notification") {
        id = first_text(event, {"/source_message_id", "/message_id"});
    } else if (std::ranges::any_of(once_per_id, [&](std::string_view end) { return type.ends_with(end); })) {
        id = first_text(event, {"/id"});
    }
    return id.empty() ? "" : type + " " + id;
}

std::optional<Event> twitch_event(std::string_view message_id, const Json& notification) {
    const Json& happened = notification["event"];
    if (is_twitch_bot(happened)) return std::nullopt;
    const bool is_anonymous = happened["is_anonymous"] == true || happened["chatter_is_anonymous"] == true;
    Event event{.id = std::string(message_id),
                .kind = first_text(notification, {"/subscription/type"}),
                .sender = is_anonymous ? ""
                                       : first_text(happened, {"/user_id", "/chatter_user_id",
                                                               "/from_user_id", "/from_broadcaster_user_id"}),
                .text = first_text(happened, {"/user_input", "/message", "/message/text", "/whisper/text"})};
    event.occurrence = twitch_occurrence(event.kind, happened);
    return event;
}

}  // namespace

HookDelivery read_twitch(const HookRequest& request) {
    // The header that names the message's type is unsigned, so the body decides.
    Json body = read_object_body(request.body);
    if (body["challenge"].is_string())
        return no_event({.content_type = "text/plain", .body = body["challenge"].as_string()}, {},
                        "challenge");
    const Json& subscription = body["subscription"];
    if (!body.find("event") && !body.find("events")) {
        return no_event({},
                        "Twitch ended the subscription to " + in_quotes(subscription["type"].text()) +
                            " with the status " + in_quotes(subscription["status"].text()) +
                            "; subscribe again",
                        "revocation");
    }
    auto event = twitch_event(header_of(request, "twitch-eventsub-message-id"), body);
    return event ? delivery_of(std::move(*event), std::move(body), request) : no_event({}, {}, "bot");
}

}  // namespace reality::connectors::hooks

namespace reality::connectors {

std::optional<Event> twitch_channel_event(std::string_view message_id, const Json& notification,
                                          std::string_view channel_id, bool is_own_reward) {
    std::optional<Event> event = hooks::twitch_event(message_id, notification);
    if (!event) return event;
    const Json& happened = notification["event"];
    event->account = channel_id;
    // A whisper is not answered where everyone can read it.
    if (!event->sender.empty() && !event->kind.starts_with("user."))
        event->reply_to =
            JsonObject{{"message", event->kind == twitch_chat_kind ? happened["message_id"] : Json()}};
    if (event->kind != twitch_redemption_kind || event->occurrence.empty()) return event;
    // One that is fetched after a gap has no message, and must be known for the same.
    event->id = event->occurrence;
    if (is_own_reward && equals_ignoring_case(happened["status"].text(), "unfulfilled"))
        event->receipt = JsonObject{{"reward", happened["reward"]["id"]}, {"id", happened["id"]}};
    return event;
}

}  // namespace reality::connectors
