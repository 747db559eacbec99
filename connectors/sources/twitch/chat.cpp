#include "reality/connectors/sources/twitch/chat.hpp"

#include <algorithm>

#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/connectors/kit/contract/contract.hpp"
#include "reality/connectors/settings/twitch.hpp"

namespace reality::connectors::twitch {
namespace {

constexpr std::int64_t echo_wait_ms = 60'000;

std::string as_one_line(std::string_view text) {
    const std::string plain = printable(text, 4 * twitch_message_length_max);
    std::vector<std::string_view> words = split(plain, ' ');
    std::erase(words, "");
    return join(words, " ");
}

// Bots obey the broadcaster's commands, and a message may begin with a viewer's words.
std::string as_chat_message(std::string_view text) {
    std::string line = as_one_line(text);
    if (!line.empty() && static_cast<unsigned char>(line.front()) < 0x80 &&
        !is_made_of(line.substr(0, 1), "@"))
        line.insert(0, "» ");
    return std::string(trim(first_utf16_units(line, twitch_message_length_max)));
}

}  // namespace

net::Task<ActionResult> Chat::say(std::string_view text, std::string_view parent_id) {
    ActionResult result;
    const std::string message = as_chat_message(text);
    if (message.empty()) co_return result;
    ApiCall call{
        "POST",
        "/chat/messages",
        {},
        JsonObject{
            {"broadcaster_id", account_.user_id()}, {"sender_id", account_.user_id()}, {"message", message}}};
    if (!parent_id.empty()) call.body.as_object().set("reply_parent_message_id", parent_id);
    // The echo may come before the answer that has its id.
    forget_old();
    said_.push_back({message, steady_clock_ms()});
    const Reply reply = co_await account_.call(call);
    if (reply.items().empty()) {
        result.error = "Twitch answered " + reply.refusal();
    } else if (const Json& sent = reply.items().front(); sent["is_sent"] != true) {
        result.error = "Twitch dropped the message: " + printable(sent["drop_reason"]["code"].text(), 100);
    }
    result.is_final = !result.is_done();
    co_return result;
}

// A reply comes back with a mention in front.
bool Chat::is_echo(const Event& event) {
    if (event.kind != twitch_chat_kind || event.sender != account_.user_id()) return false;
    forget_old();
    const std::string line = as_one_line(event.text);
    const std::string_view unmentioned =
        std::string_view(line).substr(line.starts_with('@') ? line.find(' ') + 1 : 0);
    return std::ranges::any_of(
        said_, [&](const Said& said) { return said.text == line || said.text == unmentioned; });
}

void Chat::forget_old() {
    std::erase_if(
        said_, [now_ms = steady_clock_ms()](const Said& said) { return now_ms - said.at_ms > echo_wait_ms; });
}

}  // namespace reality::connectors::twitch
