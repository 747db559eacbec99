#include "reality/bridge/ledger/outbox.hpp"

#include <algorithm>

#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/history.hpp"
#include "reality/bridge/ledger/rulings.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t first_action_pause_ms = 250;
constexpr std::int64_t last_action_pause_ms = 600'000;
constexpr std::int64_t time_to_answer_ms = 1000;
constexpr const char* out_of_time = "its time ran out: ";
constexpr std::int64_t failed_action_life_ms = 30 * day_ms;
constexpr std::int64_t actions_per_share = 256;

// It changes with each try, so that neither a late result nor a stale list of busy ones affects the next.
std::string ticket_of(const StoredAction& action) {
    return action.id + "." + std::to_string(action.tries);
}

bool is_verdict(const StoredAction& action) {
    return action.name.starts_with('(');
}

bool is_sealed(const StoredAction& action) {
    return action.name.empty() || is_verdict(action);
}

std::string_view shown_name(const StoredAction& action) {
    return action.name.empty() ? std::string_view("reply") : action.name;
}

const connectors::ActionRule* rule_of(const Ledger& ledger, const StoredAction& action) {
    const auto found = ledger.profile.actions.find(action.name);
    return found == ledger.profile.actions.end() ? nullptr : found->second;
}

/// The connector that would carry it out under the present settings. Empty when none would.
std::string present_target(const Ledger& ledger, const StoredAction& action) {
    const connectors::ActionRule* rule = rule_of(ledger, action);
    const auto found = ledger.profile.connectors.find(rule ? rule->target : action.target);
    if (found == ledger.profile.connectors.end()) return "";
    if (is_verdict(action)) return found->second.connects_accounts() ? found->first : "";
    const bool fits = action.name.empty()
                          ? found->second.takes_replies()
                          : rule != nullptr && found->second.writes_to_senders() == action.sender.has_value();
    return fits ? found->first : "";
}

Json public_content(const StoredAction& action) {
    return is_sealed(action) ? Json() : try_parse_json(action.content).value_or(Json());
}

// What cannot be unsealed, as under another directory's key, is left out. The connector then says what it
// lacks.
JsonObject offered_content(const Ledger& ledger, const connectors::Connector& target,
                           const StoredAction& action) {
    const Json content = is_sealed(action) ? ledger.unsealed(action.content) : public_content(action);
    JsonObject offered = content.is_object() ? content.as_object() : JsonObject();
    if (const connectors::ActionRule* rule = rule_of(ledger, action);
        rule != nullptr && !rule->deed.is_null()) {
        const Json& values = content["data"]["values"];
        const connectors::Placeholders known{
            .player = std::string(content["data"]["player"].text()),
            .values = values.is_object() ? values.as_object() : JsonObject()};
        offered.set("do", connectors::fill_in_deed(rule->deed, target.type, known));
    }
    if (action.sender && !action.name.empty())
        offered.set_present("to", address_of_sender(ledger, *action.sender));
    if (target.connects_accounts() && !is_sealed(action))
        offered.set_present("account", account_to_speak_in(ledger, target.name, action.player));
    return offered;
}

void note_action(const Ledger& ledger, const StoredAction& action, std::string_view outcome) {
    const std::string name(shown_name(action));
    const std::string subject(public_content(action)["data"]["name"].text());
    const bool is_done = outcome == history_outcomes::action_done;
    add_to_history(ledger, {.connector = action.target,
                            .kind = is_done ? name : name + ": " + action.error,
                            .outcome = std::string(outcome),
                            .signal = subject.empty() ? std::nullopt : std::optional(subject),
                            .player_id = id_of(action.player ? ledger.tables.find_player(*action.player)
                                                             : std::nullopt)});
    ledger.effects.action_outcomes.emplace_back(name, outcome);
    JsonObject members{
        {"id", action.id}, {"action", name}, {"connector", action.target}, {"outcome", outcome}};
    if (!is_done) members.set("reason", action.error);
    ledger.effects.log.push_back(
        {"action.tried", std::move(members), is_done ? LogLevel::info : LogLevel::warning});
}

void advance_queue(const Ledger& ledger, const StoredAction& gone) {
    ledger.actions().advance(gone.queue, ledger.now_ms);
    ledger.wake_target(gone.target);
}

void fail_action(const Ledger& ledger, StoredAction action, std::string reason) {
    action.state = action_states::failed;
    action.error = std::move(reason);
    action.expires_at_ms = ledger.now_ms;
    action.due_at_ms.reset();
    // Nobody retries a reply in chat, and a crowd can cause thousands.
    const bool is_chat_reply = action.name.empty() && !action.sender;
    is_chat_reply ? ledger.actions().erase(action) : ledger.actions().update(action);
    advance_queue(ledger, action);
    note_action(ledger, action, history_outcomes::action_failed);
}

std::int64_t life_of(const Ledger& ledger, const StoredAction& action) {
    const connectors::ActionRule* rule = rule_of(ledger, action);
    if (rule) return rule->ttl_ms;
    if (is_verdict(action)) return verdict_ttl_ms;
    const auto target = ledger.profile.connectors.find(action.target);
    return connectors::default_action_ttl_ms(target == ledger.profile.connectors.end() ? ""
                                                                                       : target->second.type);
}

/// Nothing when the try would have too little time left to get an answer.
std::optional<std::int64_t> time_of_next_try(const Ledger& ledger, const StoredAction& action,
                                             std::int64_t asked_ms) {
    // An action with a brief life still gets several.
    const std::int64_t tenth_ms = life_of(ledger, action) / 10;
    const std::int64_t pause_ms =
        std::min(first_action_pause_ms << std::clamp<std::int64_t>(action.tries, 0, 20),
                 std::clamp(tenth_ms, first_action_pause_ms, last_action_pause_ms));
    const std::int64_t time_ms = ledger.now_ms + std::max(pause_ms, asked_ms);
    return time_ms + std::min(tenth_ms, time_to_answer_ms) <= action.expires_at_ms ? std::optional(time_ms)
                                                                                   : std::nullopt;
}

}  // namespace

std::string action_id_of(std::string_view hash) {
    return "a-" + to_hex(hash.substr(0, 12));
}

void enqueue(const Ledger& ledger, const StoredAction& action) {
    ledger.actions().add(action, ledger.now_ms);
    if (action.state != action_states::waiting) return;
    ledger.wake_target(action.target);
    ledger.wake_leader_at(action.expires_at_ms);
}

Json action_as_offered(const Ledger& ledger, const connectors::Connector& target,
                       const StoredAction& action) {
    JsonObject offered{{"id", action.id},
                       {"ticket", ticket_of(action)},
                       {"action", shown_name(action)},
                       {"timestamp", to_rfc3339(action.created_at_ms)},
                       {"ttlMs", action.expires_at_ms - ledger.now_ms}};
    for (const auto& [key, member] : offered_content(ledger, target, action)) offered.set(key, member);
    return offered;
}

Offer offer_actions(const Ledger& ledger, const connectors::Connector& target,
                    const std::set<std::string>& busy, std::int64_t limit) {
    Offer offer;
    for (const StoredAction& action :
         ledger.actions().heads(target.name, ledger.now_ms, std::ssize(busy) + limit)) {
        if (busy.contains(ticket_of(action)) || present_target(ledger, action) != target.name) continue;
        // A first try is due whatever the clock of the instance that queued it said.
        if (action.tries > 0 && action.due_at_ms > ledger.now_ms) {
            if (!offer.next_at_ms) offer.next_at_ms = action.due_at_ms;
            continue;
        }
        offer.actions.push_back(action_as_offered(ledger, target, action));
        if (std::ssize(offer.actions) == limit) break;
    }
    return offer;
}

void settle_action(const Ledger& ledger, const connectors::Connector& target, std::string_view ticket,
                   const ActionResult& result) {
    auto action = ledger.actions().find(ticket.substr(0, ticket.find('.')));
    if (!action || action->target != target.name) return;
    if (result.is_done()) {
        drop_action(ledger, *action);
        return note_action(ledger, *action, history_outcomes::action_done);
    }
    if (!action->due_at_ms || ticket != ticket_of(*action)) return;
    action->due_at_ms = time_of_next_try(ledger, *action, result.retry_after_ms);
    ++action->tries;
    if (result.is_final) return fail_action(ledger, *action, result.error);
    if (!action->due_at_ms) return fail_action(ledger, *action, out_of_time + result.error);
    action->error = result.error;
    ledger.actions().update(*action);
    ledger.wake_target(action->target);
    note_action(ledger, *action, history_outcomes::action_delayed);
}

void expire_actions(const Ledger& ledger, std::int64_t limit) {
    for (const StoredAction& action : ledger.actions().next_to_expire(limit + 1)) {
        if (limit-- == 0 || action.expires_at_ms > ledger.now_ms)
            return ledger.effects.wake_scheduler_at(action.expires_at_ms);
        std::string why = action.error;
        if (why.empty())
            why = action.due_at_ms ? "the connector gave no result" : "an earlier one was still waiting";
        fail_action(ledger, action, out_of_time + why);
    }
}

bool retry_action(const Ledger& ledger, StoredAction action) {
    action.target = present_target(ledger, action);
    if (action.state == action_states::waiting || action.target.empty()) return false;
    ledger.actions().erase(action);
    action.state = action_states::waiting;
    action.expires_at_ms = ledger.now_ms + life_of(ledger, action);
    enqueue(ledger, action);
    return true;
}

void drop_action(const Ledger& ledger, const StoredAction& action) {
    ledger.actions().erase(action);
    if (action.due_at_ms) advance_queue(ledger, action);
}

std::optional<std::int64_t> tidy_outbox(const Ledger& ledger, std::int64_t after_key) {
    std::vector<StoredAction> share =
        ledger.actions().list({.after_key = after_key, .limit = actions_per_share});
    for (StoredAction& action : share) {
        const std::string target = present_target(ledger, action);
        if (action.state == action_states::failed &&
            action.expires_at_ms + failed_action_life_ms < ledger.now_ms) {
            ledger.actions().erase(action);
        } else if (action.state == action_states::waiting && target.empty()) {
            fail_action(ledger, action, "the settings no longer have it");
        } else if (action.state == action_states::waiting && target != action.target) {
            action.target = target;
            ledger.actions().update(action);
            advance_queue(ledger, action);
        }
    }
    if (std::ssize(share) == actions_per_share) return share.back().key;

    for (const std::string& name : ledger.open_signals().names()) {
        if (!ledger.profile.awaited_signals.contains(name)) ledger.open_signals().erase_named(name);
    }
    forget_unused_addresses(ledger);
    ledger.connections().erase_abandoned(ledger.now_ms - day_ms);
    return std::nullopt;
}

Json describe_action(const Ledger& ledger, const StoredAction& action) {
    const Json content = public_content(action);
    const Json sealed_type = is_verdict(action) ? "receipt" : "reply";
    JsonObject json{{"id", action.id},
                    {"action", shown_name(action)},
                    {"connector", action.target},
                    {"state", action.state},
                    {"type", content.is_null() ? sealed_type : content["type"]},
                    {"createdAt", action.created_at_ms},
                    {"tries", action.tries}};
    if (!content.is_null()) json.set("name", content["data"]["name"]);
    if (const auto player = action.player ? ledger.tables.find_player(*action.player) : std::nullopt) {
        json.set("playerId", player->id);
        json.set("player", name_or_id(player));
    }
    if (action.state == action_states::waiting) json.set("expiresAt", action.expires_at_ms);
    json.set_present("dueAt", action.due_at_ms);
    if (!action.error.empty()) json.set("reason", action.error);
    return json;
}

}  // namespace reality::bridge
