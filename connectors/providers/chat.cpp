// Discord and Slack: providers with a handshake, and with people typing.

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/connectors/providers/reading.hpp"

namespace reality::connectors::hooks {
namespace {

// What follows a command's name. A command that is itself about linking keeps its name.
std::string command_text(std::string_view name, std::string_view arguments) {
    if (name.starts_with('/')) name.remove_prefix(1);
    std::string text(name == "link" || name == "pair" || name == "unlink" || name == "rejoin" ||
                             (name == "code" && trim(arguments).empty())
                         ? name
                         : "");
    append_part(text, trim(arguments));
    return text;
}

enum class DiscordRequest { event_ping, ping, command, component, autocomplete, modal };

// A backslash keeps a character from being markup, a link's label or part of a mention.
std::string discord_text(std::string_view text) {
    constexpr std::size_t length_max = 2000;
    std::string escaped;
    bool is_in_address = false;  // Discord reads no markup there, and would show the backslash.
    for (; !text.empty(); text.remove_prefix(1)) {
        const auto is_one_of = [&](std::string_view marks) {
            return marks.find(text.front()) != std::string_view::npos;
        };
        is_in_address =
            text.starts_with("https://") || (is_in_address && text.front() > ' ' && !is_one_of("<"));
        if (!is_in_address && is_one_of("\\*_~`|<>[]#@")) escaped += '\\';
        escaped += text.front();
    }
    return std::string(first_utf16_units(escaped, length_max));
}

// Discord shows an error unless a command is answered, so it cannot be silent.
HookReply discord_private_reply(const Answer& answer) {
    constexpr int channel_message = 4;
    constexpr int only_the_sender_sees_it = 64;
    const std::string text =
        discord_text(answer.message().empty() ? Answer{answer.outcome}.message() : answer.message());
    return json_reply(
        JsonObject{{"type", channel_message},
                   {"data", JsonObject{{"content", text},
                                       {"flags", only_the_sender_sees_it},
                                       {"allowed_mentions", JsonObject{{"parse", JsonArray{}}}}}}});
}

// An option without a value is a subcommand, or a group of them.
void append_discord_options(std::string& text, const Json& parent) {
    for (const Json& option : items_of(parent["options"])) {
        append_part(text, first_text(option, {option.find("value") ? "/value" : "/name"}));
        append_discord_options(text, option);
    }
}

// What was typed or chosen in a component, or in the rows and labels of a modal.
void append_discord_inputs(std::string& text, const Json& component) {
    append_part(text, component["value"].text());
    for (const Json& value : items_of(component["values"])) append_part(text, value.text());
    for (const Json& child : items_of(component["components"])) append_discord_inputs(text, child);
    if (const Json* child = component.find("component")) append_discord_inputs(text, *child);
}

Event discord_interaction(DiscordRequest type, const Json& data) {
    std::string inputs;
    if (type == DiscordRequest::command) {
        append_discord_options(inputs, data);
        return {.kind = "/" + first_text(data, {"/name"}), .text = command_text(data["name"].text(), inputs)};
    }
    append_discord_inputs(inputs, data);
    const std::string name = first_text(data, {"/custom_id"});
    return {.kind = type == DiscordRequest::modal ? "modal" : "component",
            .text = inputs.empty() ? name : command_text(name, inputs)};
}

// Discord wants a Content-Type even with no content.
HookReply discord_event_reply() {
    return {.status = 204, .content_type = "application/json"};
}

// Discord's webhook events share the signature of interactions, but have no id.
HookDelivery read_discord_webhook_event(Json body, const HookRequest& request) {
    Event event{.kind = first_text(body, {"/event/type"}),
                .sender = first_text(body, {"/event/data/user/id", "/event/data/user_id"})};
    HookDelivery delivery = delivery_of(std::move(event), std::move(body), request);
    delivery.reply = no_event(discord_event_reply()).reply;
    return delivery;
}

// Slack writes a mention as <@U1>, a link as <address|label>, and escapes three characters.
std::string slack_plain_text(std::string_view text) {
    constexpr auto escapes =
        std::to_array<std::pair<std::string_view, char>>({{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}});
    std::string plain;
    while (!text.empty()) {
        const auto* const escape =
            std::ranges::find_if(escapes, [&](const auto& entry) { return text.starts_with(entry.first); });
        const std::size_t close = text.front() == '<' ? text.find_first_of("<>", 1) : std::string_view::npos;
        if (escape != escapes.end()) {
            plain += escape->second;
            text.remove_prefix(escape->first.size());
        } else if (close != std::string_view::npos && text[close] == '>') {
            const std::string_view markup = text.substr(1, close - 1);
            if (markup.find_first_of("@#!") != 0) plain += markup.substr(markup.find('|') + 1);
            text.remove_prefix(close + 1);
        } else {
            plain += text.front();
            text.remove_prefix(1);
        }
    }
    return without_block_quotes(plain);
}

// A message that mentions the app also comes as an `app_mention`. Slack knows it by its channel and time.
std::string slack_occurrence(const Event& event, const Json& happened) {
    const std::string time = first_text(happened, {"/ts"});
    if (time.empty() || (event.kind != "message" && event.kind != "app_mention")) return {};
    return "message " + first_text(happened, {"/channel"}) + " " + time;
}

HookDelivery slack_ssl_check() {
    return no_event({}, {}, "ssl-check");
}

HookDelivery read_slack_event(Json body, const HookRequest& request) {
    constexpr auto ordinary_subtypes =
        std::to_array<std::string_view>({"", "file_share", "me_message", "thread_broadcast"});
    const Json& happened = body["event"];
    const std::string_view subtype = happened["subtype"].text();
    Event event{.id = first_text(body, {"/event_id"}),
                .kind = first_text(happened, {"/type"}),
                .sender = first_text(happened, {"/user", "/user/id"}),
                .text = slack_plain_text(first_text(happened, {"/text", "/reaction"}))};
    if (event.kind == "app_uninstalled")
        return no_event({}, "the Slack app was uninstalled from a workspace", "app-uninstalled");
    if (subtype == "bot_message" || event.sender == "USLACKBOT" ||
        !first_text(happened, {"/bot_id", "/message/bot_id", "/previous_message/bot_id"}).empty())
        return no_event({}, {}, "bot");
    // An edit or a join is no new message, and a rule for messages should not fit it.
    if (std::ranges::count(ordinary_subtypes, subtype) == 0) append_part(event.kind, subtype, '.');
    event.occurrence = slack_occurrence(event, happened);
    return delivery_of(std::move(event), std::move(body), request);
}

HookDelivery read_slack_command(Json body, const HookRequest& request) {
    Event event{.id = first_text(body, {"/trigger_id"}),
                .kind = first_text(body, {"/command"}),
                .sender = first_text(body, {"/user_id"}),
                .text = command_text(body["command"].text(), slack_plain_text(body["text"].text()))};
    HookDelivery delivery = delivery_of(std::move(event), std::move(body), request);
    delivery.event->is_private = true;
    delivery.reply = [](const Answer& answer) {
        if (answer.message().empty()) return HookReply();
        return json_reply(JsonObject{
            {"response_type", "ephemeral"}, {"text", escape_markup(answer.message())}, {"mrkdwn", false}});
    };
    return delivery;
}

// A modal keeps its inputs by block, then by action.
void append_slack_inputs(std::string& text, const Json& node, int levels_above_inputs) {
    if (levels_above_inputs == 0) {
        append_part(text, first_text(node, {"/value", "/selected_option/value"}));
    } else if (node.is_object()) {
        for (const auto& member : node.as_object())
            append_slack_inputs(text, member.value, levels_above_inputs - 1);
    }
}

HookDelivery read_slack_interaction(Json body, const HookRequest& request) {
    Event event{.id = first_text(body, {"/trigger_id"}),
                .kind = first_text(body, {"/type"}),
                .sender = first_text(body, {"/user/id"})};
    for (const Json& action : items_of(body["actions"])) append_slack_inputs(event.text, action, 0);
    if (event.kind == "view_submission") append_slack_inputs(event.text, body["view"]["state"]["values"], 2);
    return delivery_of(std::move(event), std::move(body), request);
}

}  // namespace

HookDelivery read_discord(const HookRequest& request) {
    Json body = read_object_body(request.body);
    if (body["event"].is_object()) return read_discord_webhook_event(std::move(body), request);
    const std::int64_t number = body["type"].integer().value_or(-1);
    if (number < 0 || number > static_cast<int>(DiscordRequest::modal))
        return no_event(discord_private_reply({}), {}, "unknown-type");
    const auto type = static_cast<DiscordRequest>(number);
    if (type == DiscordRequest::event_ping) return no_event(discord_event_reply(), {}, "ping");
    if (type == DiscordRequest::ping) return no_event(json_reply(JsonObject{{"type", 1}}), {}, "ping");
    if (type == DiscordRequest::autocomplete)
        return no_event(json_reply(JsonObject{{"type", 8}, {"data", JsonObject{{"choices", JsonArray{}}}}}),
                        {}, "autocomplete");

    const Json& user = body["member"].is_object() ? body["member"]["user"] : body["user"];
    if (user["bot"] == true) return no_event(discord_private_reply({}), {}, "bot");
    Event event = discord_interaction(type, body["data"]);
    event.id = first_text(body, {"/id"});
    event.sender = first_text(user, {"/id"});
    body.as_object().erase("token");  // It lets its holder speak as the app.
    HookDelivery delivery = delivery_of(std::move(event), std::move(body), request);
    delivery.event->is_private = true;
    delivery.reply = discord_private_reply;
    return delivery;
}

std::optional<HookDelivery> read_slack_probe(const HookRequest& request) {
    constexpr std::size_t probe_bytes_max = 1024;
    if (request.body.size() > probe_bytes_max || body_or_null(request)["ssl_check"] != "1")
        return std::nullopt;
    return slack_ssl_check();
}

HookDelivery read_slack(const HookRequest& request) {
    Json body = read_object_body(request.body, "payload");
    for (const std::string_view credential : {"token", "response_url", "response_urls"})
        body.as_object().erase(credential);
    const std::string type(body["type"].text());
    if (type == "url_verification")
        return no_event(json_reply(JsonObject{{"challenge", body["challenge"]}}), {}, "challenge");
    if (type == "app_rate_limited")
        return no_event({}, "Slack is dropping events: a workspace has passed its hourly limit",
                        "rate-limited");
    if (type == "block_suggestion")
        return no_event(json_reply(JsonObject{{"options", JsonArray{}}}), {}, "autocomplete");
    if (body.find("ssl_check")) return slack_ssl_check();
    if (type == "event_callback") return read_slack_event(std::move(body), request);
    if (body.find("command")) return read_slack_command(std::move(body), request);
    return read_slack_interaction(std::move(body), request);
}

}  // namespace reality::connectors::hooks
