#include "reality/connectors/rules/event.hpp"

#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/codec/text/unicode.hpp"

namespace reality {
namespace {

struct OutcomeWords {
    std::string_view code;
    std::string_view sentence;
};

// In the order of `EventOutcome`.
constexpr auto outcome_words = std::to_array<OutcomeWords>({
    {"accepted", "Sent to the game."},
    {"broadcast", "Sent to every game."},
    {"scheduled", "It will reach the game later."},
    {"duplicate", "Already received."},
    {"linked", "You are now linked to your game."},
    {"unlinked", "You are no longer linked to a game."},
    {"replied", "Answered."},
    {"link-code", "Here is a code that links another account to your game."},
    {"counted", "That has been counted."},
    {"no-rule", "Nothing happens."},
    {"too-early", "Not yet."},
    {"exhausted", "That has been used up."},
    {"cooling", "Not again so soon."},
    {"not-connected", "The game is not running."},
    {"not-linked", "You are not linked to a game. Send: link, then the code that the game shows."},
    {"unknown-player", "There is no such player."},
    {"backlog-full", "The game has too much waiting. Open it, then try again."},
    {"claimed", "Another player has used that already."},
    {"wrong-code", "That code is unknown, used or expired."},
    {"throttled", "Too many wrong codes. Try again in a few minutes."},
    {"unverified", "That needs a message whose sender could be verified."},
    {"bad-signature", "The signature does not match."},
    {"stale", "The timestamp is too far from the bridge's clock."},
    {"too-large", "The request is too large."},
    {"unreadable", "The request cannot be read."},
    {"ignored", "The request holds no event."},
    {"rejected", "That input is not taken."},
});

// Errors never quote the value: they reach logs, and it may be someone's address or words.
std::string event_text(const Field& field, std::size_t length_max, bool may_be_integer) {
    if (!field || field.json().is_null()) return {};
    std::string text = may_be_integer && field.json().is_number() ? exact_json(field.json())
                                                                  : std::string(field.json().text());
    if (text.empty() && !field.json().is_string()) field.fail("expected a string");
    if (text.size() > length_max && utf16_length(text) > length_max)
        field.fail("has more than " + std::to_string(length_max) + " characters");
    return text;
}

}  // namespace

Event read_event(const Field& field) {
    if (!field.json().is_object()) field.fail("expected an object with an id");
    Event event{.id = event_text(field["id"], event_id_length_max, true),
                .kind = event_text(field["kind"], event_kind_length_max, false),
                .sender = event_text(field["sender"], event_sender_length_max, true),
                .text = event_text(field["text"], SIZE_MAX, false),
                .data = field.json()["data"],
                .player = event_text(field["player"], event_sender_length_max, false),
                .claim = event_text(field["claim"], event_id_length_max, false),
                .account = event_text(field["account"], event_sender_length_max, true),
                .receipt = field.json()["receipt"],
                .occurrence = event_text(field["occurrence"], event_id_length_max, false)};
    if (!event.receipt.is_null() &&
        (event.account.empty() || exact_json(event.receipt).size() > receipt_bytes_max))
        field["receipt"].fail("expected at most " + std::to_string(receipt_bytes_max) +
                              " bytes, beside an account");
    if (!field.json()["link"].is_null()) event.link = event_text(field["link"], SIZE_MAX, false);
    if (!field.json()["linkMs"].is_null()) event.link_ms = field["linkMs"].integer(1, link_days_max * day_ms);
    if (!field.json()["claimAliases"].is_null()) {
        const Field aliases = field["claimAliases"];
        if (!aliases.json().is_array() || aliases.json().as_array().size() > claim_aliases_max ||
            event.claim.empty())
            aliases.fail("expected a list of at most " + std::to_string(claim_aliases_max) +
                         " texts, beside a claim");
        for (const Field& alias : aliases.items()) {
            event.claim_aliases.push_back(event_text(alias, event_id_length_max, false));
            if (event.claim_aliases.back().empty()) alias.fail("is empty");
        }
    }
    if (!field.json()["unverified"].is_null()) event.is_unverified = field["unverified"].boolean();
    if (!field.json()["private"].is_null()) event.is_private = field["private"].boolean();
    if (!field.json()["parts"].is_null()) {
        for (const Field& part : field["parts"].items())
            event.parts.push_back(event_text(part, SIZE_MAX, false));
    }
    if (!field.json()["linkInherited"].is_null()) event.is_link_inherited = field["linkInherited"].boolean();
    event.reply_to = field.json()["replyTo"];
    if (!event.reply_to.is_null() &&
        (event.sender.empty() || exact_json(event.reply_to).size() > reply_to_bytes_max))
        field["replyTo"].fail("expected at most " + std::to_string(reply_to_bytes_max) +
                              " bytes, beside a sender");
    if (event.parts.size() > event_parts_max) field["parts"].fail("has more than two texts");
    if (event.id.empty())
        field["id"].fail("is missing; give each event an id that is the same when it is sent again");
    return event;
}

Json event_json(const Event& event) {
    JsonObject json{{"id", event.id}};
    if (!event.kind.empty()) json.set("kind", event.kind);
    if (!event.sender.empty()) json.set("sender", event.sender);
    if (!event.text.empty()) json.set("text", event.text);
    if (!event.data.is_null()) json.set("data", event.data);
    json.set_present("link", event.link);
    json.set_present("linkMs", event.link_ms);
    if (!event.player.empty()) json.set("player", event.player);
    if (!event.claim.empty()) json.set("claim", event.claim);
    if (!event.claim_aliases.empty()) json.set("claimAliases", Json::array_of(event.claim_aliases));
    if (event.is_unverified) json.set("unverified", true);
    if (event.is_private) json.set("private", true);
    if (!event.parts.empty()) json.set("parts", Json::array_of(event.parts));
    if (event.is_link_inherited) json.set("linkInherited", true);
    if (!event.reply_to.is_null()) json.set("replyTo", event.reply_to);
    if (!event.account.empty()) json.set("account", event.account);
    if (!event.receipt.is_null()) json.set("receipt", event.receipt);
    if (!event.occurrence.empty()) json.set("occurrence", event.occurrence);
    return json;
}

std::string_view outcome_code(EventOutcome outcome) {
    return outcome_words.at(static_cast<std::size_t>(outcome)).code;
}
std::string_view outcome_sentence(EventOutcome outcome) {
    return outcome_words.at(static_cast<std::size_t>(outcome)).sentence;
}

std::optional<EventOutcome> outcome_from_code(std::string_view code) {
    for (std::size_t i = 0; i < outcome_words.size(); ++i) {
        if (outcome_words[i].code == code) return static_cast<EventOutcome>(i);
    }
    return std::nullopt;
}

}  // namespace reality
