#include "reality/bridge/api/trial.hpp"

#include <algorithm>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/rules/placeholders.hpp"

namespace reality::bridge {
namespace {

using Tone = Trial::Step::Tone;
using connectors::Per;
using connectors::Rule;

/// Why the event gives the rule no player.
std::optional<std::string> why_nobody(const Rule& rule, const Event& event) {
    if (!rule.needs_player()) return std::nullopt;
    if (rule.has_default_recipient && !event.account.empty()) return std::nullopt;
    if (rule.recipient == Rule::Recipient::sender || rule.recipient == Rule::Recipient::everyone) {
        if (event.sender.empty() && event.player.empty()) return "the event has no sender";
    } else if (connectors::named_recipient(rule, event).empty()) {
        return "the event has nothing at " + rule.player;
    }
    return std::nullopt;
}

std::string describe_recipient(const Rule& rule, const Event& event) {
    if (const auto why = why_nobody(rule, event)) return "nobody, since " + *why;
    if (rule.recipient == Rule::Recipient::everyone)
        return rule.retains ? "everyone, and to whoever pairs later" : "everyone";
    if (rule.has_default_recipient && !event.account.empty()) return "the channel's player";
    if (rule.recipient == Rule::Recipient::sender) return "the sender's player";
    return (rule.recipient == Rule::Recipient::linked ? "the player of the sender " : "the player ") +
           in_quotes(connectors::named_recipient(rule, event));
}

std::string describe_effect(const Rule& rule, const Event& event) {
    const JsonObject values = connectors::values_for(rule, event);
    std::vector<std::string> effects;
    if (!rule.signal.empty()) {
        effects.push_back("send " + rule.signal + (values.empty() ? "" : " with " + compact_json(values)) +
                          " to " + describe_recipient(rule, event) +
                          (rule.delay_ms > 0 ? ", after " + std::to_string(rule.delay_ms) + " ms" : ""));
    }
    if (!rule.reply.empty())
        effects.push_back(
            "reply " + in_quotes(connectors::fill_in(rule.reply, {.player = "{player}", .values = values})));
    return join(effects, ", and ");
}

std::string for_whom(Per per) {
    return per == Per::everyone ? " in all" : per == Per::sender ? " for each sender" : " for each player";
}

std::string describe_goal(const connectors::Goal& goal, const Event& event) {
    std::string sentence = "only when a total" + for_whom(goal.per) + " reaches " + compact_json(goal.reach);
    if (goal.within_ms) sentence += " within " + std::to_string(*goal.within_ms) + " ms";
    const double amount =
        goal.sum ? connectors::number_in(connectors::value_at(event.data, *goal.sum)).value_or(0) : 1;
    sentence += "; this event adds " + compact_json(amount);
    if (goal.distinct == "sender") sentence += ", once for its sender";
    if (goal.distinct && goal.distinct != "sender")
        sentence += ", once for " + exact_json(connectors::value_at(event.data, *goal.distinct));
    return sentence;
}

// A trial has no state, so it says what would have to hold, and the outcome otherwise.
void explain_state(const Rule& rule, const Event& event, Trial& trial) {
    const auto note = [&](const std::string& sentence, EventOutcome otherwise) {
        trial.steps.push_back(
            {Tone::note, sentence + " (else " + std::string(outcome_code(otherwise)) + ")"});
    };
    if (rule.changed) {
        trial.steps.push_back({Tone::note, "only if " + in_quotes(*rule.changed) + " was not " +
                                               exact_json(connectors::value_at(event.data, *rule.changed)) +
                                               " the last time (else the next rules are tried)"});
    }
    if (rule.needs_connection) note("only while the player's game is listening", EventOutcome::not_connected);
    if (!rule.after.empty())
        note("only once the player has had " + join(rule.after, " and "), EventOutcome::too_early);
    if (const auto& limit = rule.limit) {
        note("at most " + std::to_string(limit->count) + " time(s)" + for_whom(limit->per) +
                 (limit->is_once_for_each_sender ? ", and once for each sender" : ""),
             EventOutcome::exhausted);
    }
    if (const auto& cooldown = rule.cooldown)
        note("at most once in " + std::to_string(cooldown->ms) + " ms" + for_whom(cooldown->per),
             EventOutcome::cooling);
    if (rule.goal) note(describe_goal(*rule.goal, event), EventOutcome::counted);
    if (const auto& vote = rule.vote) {
        note("only if it wins the vote " + in_quotes(vote->name) + ", which lasts " +
                 std::to_string(vote->ms) + " ms",
             EventOutcome::counted);
    }
}

/// True when no rule would get the event.
bool explain_linking(const connectors::Connector& connector, const Event& event, Trial& trial) {
    using Kind = connectors::LinkRequest::Kind;
    const connectors::LinkRequest link = connector.link_request(event);
    const auto say = [&](Tone tone, const std::string& sentence) { trial.steps.push_back({tone, sentence}); };
    if (const auto unmet = connectors::unmet_comparison(connector.link_if, event.data);
        unmet && !connectors::read_link_request(event).code.empty())
        say(Tone::note, "linkIf keeps this from linking: " + *unmet);
    switch (link.kind) {
        case Kind::link: say(Tone::effect, "this would link the sender with the code " + link.code); break;
        case Kind::unlink: say(Tone::effect, "this would unlink the sender"); break;
        case Kind::rejoin:
            say(Tone::effect, "this would add to the sender's player the device with the code " + link.code);
            break;
        case Kind::perhaps_link:
            say(Tone::note, "the text could be a code: if it is a live one, it links the sender instead");
            return false;
        case Kind::code:
            if (!std::ranges::all_of(connector.index.fitting(connector.rules, event),
                                     &Rule::only_replies_to_any_text))
                return false;
            say(Tone::effect, "this would answer a linked sender with a link code");
            break;
        case Kind::none: return false;
    }
    return true;
}

/// False when it would be nobody.
bool explain_player(const Rule& rule, const Event& event, const FindPlayer& find_player, Trial& trial) {
    if (!find_player || !rule.needs_player()) return true;
    const auto player = find_player(rule, event);
    const bool names_player =
        rule.recipient == Rule::Recipient::player || rule.recipient == Rule::Recipient::pointer;
    if (player) {
        trial.steps.push_back({Tone::note, "the player is " + *player});
    } else {
        trial.steps.push_back({Tone::warning, names_player
                                                  ? "but that is nobody: there is no such player"
                                                  : "but that is nobody: no player is linked to them"});
    }
    return player.has_value();
}

void explain_rules(const connectors::Connector& connector, const Event& event, const FindPlayer& find_player,
                   Trial& trial) {
    const auto misfits = connectors::misfits(connector.rules, event);
    bool has_fitted = false;
    for (std::size_t index = 0; index < connector.rules.size(); ++index) {
        const Rule& rule = connector.rules[index];
        const std::string name = "rules[" + std::to_string(index) + "]";
        if (const auto& why_not = misfits[index]) {
            trial.steps.push_back({Tone::note, name + ": " + *why_not});
            continue;
        }
        has_fitted = true;
        const bool reaches_nobody = why_nobody(rule, event).has_value();
        trial.steps.push_back(
            {reaches_nobody ? Tone::warning : Tone::effect, name + " would " + describe_effect(rule, event)});
        const bool has_player = !reaches_nobody && explain_player(rule, event, find_player, trial);
        if (!trial.signal && !rule.signal.empty() && has_player) trial.signal = rule.signal;
        explain_state(rule, event, trial);
        if (!rule.continues && !rule.changed) return;
    }
    if (!has_fitted) trial.steps.push_back({Tone::warning, "no rule fits"});
}

connectors::HookDelivery read_notification(const connectors::Connector& connector, Json notification,
                                           const std::string& id) {
    const Json& happened = notification["event"];
    const Json& channel =
        happened[happened.find("to_broadcaster_user_id") ? "to_broadcaster_user_id" : "broadcaster_user_id"];
    const bool is_own_reward = std::ranges::any_of(
        connector.plan["rewards"].as_array(),
        [&](const Json& reward) { return reward["title"] == happened["reward"]["title"]; });
    connectors::HookDelivery delivery{
        .event = connectors::twitch_channel_event(id, notification, channel.text(), is_own_reward),
        .ignored_kind = "bot"};
    if (delivery.event) delivery.event->data = std::move(notification);
    return delivery;
}

}  // namespace

connectors::HookDelivery read_sample(const connectors::Connector& connector, const std::string& sample,
                                     const std::optional<std::string>& kind) {
    connectors::HookDelivery delivery;
    if (const connectors::Provider* provider = connector.provider) {
        const auto header = [&](std::string_view name) {
            return kind && name == provider->kind_header ? std::string_view(*kind) : std::string_view();
        };
        delivery =
            connectors::read_delivery(*provider, {.body = trim(sample), .header = header}, connector.rules);
    } else if (Json event = parse_json(sample, event_depth_max);
               connector.type == connectors::twitch_live_type && event.find("subscription") != nullptr) {
        delivery = read_notification(connector, std::move(event), sha256_hex(sample));
    } else {
        if (event.is_object() && !event.find("id")) event.as_object().set("id", "sample");
        delivery.event = read_event(Field(event));
    }
    if (kind && delivery.event) delivery.event->kind = *kind;
    return delivery;
}

Trial try_sample(const connectors::Connector& connector, const std::string& sample,
                 const std::optional<std::string>& kind, const FindPlayer& find_player) {
    connectors::HookDelivery delivery = read_sample(connector, sample, kind);
    Trial trial{.event = std::move(delivery.event)};
    if (!trial.event) {
        trial.steps.push_back(
            {Tone::warning,
             "this holds no event for the rules: the history would show it as ignored, with the kind " +
                 in_quotes(delivery.ignored_kind)});
        if (!delivery.warning.empty())
            trial.steps.push_back({Tone::note, "the log would say: " + delivery.warning});
        return trial;
    }
    if (!explain_linking(connector, *trial.event, trial))
        explain_rules(connector, *trial.event, find_player, trial);
    return trial;
}

}  // namespace reality::bridge
