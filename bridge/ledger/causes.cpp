#include "reality/bridge/ledger/causes.hpp"

#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/outbox.hpp"
#include "reality/bridge/ledger/receipts.hpp"
#include "reality/bridge/ledger/rulings.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::bridge {
namespace {

using connectors::Cause;

std::string content_of(const Happening& happening) {
    JsonObject data;
    data.set("playerId", happening.player ? Json(happening.player->id) : Json());
    data.set("player", happening.player ? name_or_id(*happening.player) : "everyone");
    data.set("name", happening.name);
    data.set("sequence", happening.sequence > 0 ? Json(happening.sequence) : Json());
    data.set("values", happening.values);
    return compact_json(JsonObject{{"type", cause_name(happening.cause)}, {"data", std::move(data)}});
}

void queue_action(const Ledger& ledger, const connectors::ActionRule& rule, const Happening& happening,
                  const std::optional<std::string>& sender) {
    const std::string queue = ledger.private_hash(
        {"queue", rule.name, happening.player ? happening.player->id : "", sender.value_or("")});
    enqueue(ledger,
            {.id = action_id_of(ledger.private_hash({"action", queue, happening.identity})),
             .name = rule.name,
             .target = rule.target,
             .queue = queue,
             .player = happening.player ? std::optional(happening.player->key) : std::nullopt,
             .sender = sender,
             .state = std::string(happening.may_repeat ? action_states::held : action_states::waiting),
             .created_at_ms = ledger.now_ms,
             .expires_at_ms = ledger.now_ms + rule.ttl_ms,
             .content = content_of(happening)});
}

void note_no_recipient(const Ledger& ledger, const connectors::ActionRule& rule, const Happening& happening) {
    add_to_history(ledger,
                   {.connector = rule.target,
                    .kind = rule.name,
                    .outcome = std::string(history_outcomes::no_recipient),
                    .signal = std::string(happening.name),
                    .player_id = happening.player ? std::optional(happening.player->id) : std::nullopt});
}

// What its `do` says of a redemption is `settle_receipt`'s to carry out.
void queue_chat_message(const Ledger& ledger, const connectors::ActionRule& rule,
                        const Happening& happening) {
    if (!rule.deed.find("say")) return;
    if (account_to_speak_in(ledger, rule.target, happening.player ? happening.player->key : 0))
        return queue_action(ledger, rule, happening, std::nullopt);
    note_no_recipient(ledger, rule, happening);
}

// One for each sender, so that an address that fails makes no other get its mail twice.
void queue_letters(const Ledger& ledger, const connectors::ActionRule& rule, const Happening& happening) {
    bool has_recipient = false;
    for (const SenderLink& sender : live_senders(ledger, happening.player ? happening.player->key : 0)) {
        if (sender.connector != rule.target || !sender.sealed_address) continue;
        queue_action(ledger, rule, happening, sender.hash);
        has_recipient = true;
    }
    if (!has_recipient) note_no_recipient(ledger, rule, happening);
}

void close_signal(const Ledger& ledger, const Player& player, const OpenSignal& signal, Cause ending) {
    const Json values = try_parse_json(signal.values_json).value_or(Json());
    cause_actions(ledger, {ending, signal.name, signal.id, &player, signal.sequence,
                           values.is_object() ? values.as_object() : JsonObject(), signal.is_restored});
    settle_receipt(ledger, player.key, signal.id, signal.name, ending);
}

bool is_past_expiry(const Ledger& ledger, const OpenSignal& signal) {
    return signal.expires_at_ms && *signal.expires_at_ms < ledger.now_ms;
}

}  // namespace

void cause_actions(const Ledger& ledger, const Happening& happening) {
    for (auto [found, end] = ledger.profile.actions_by_subject.equal_range(happening.name); found != end;
         ++found) {
        const connectors::ActionRule& rule = *found->second;
        if (rule.cause != happening.cause) continue;
        const connectors::Connector& target = ledger.profile.connectors.at(rule.target);
        if (target.writes_to_senders()) {
            queue_letters(ledger, rule, happening);
        } else if (target.connects_accounts()) {
            queue_chat_message(ledger, rule, happening);
        } else {
            queue_action(ledger, rule, happening, std::nullopt);
        }
    }
}

void note_numbered(const Ledger& ledger, const Player& player, const SignalContent& signal,
                   bool is_broadcast) {
    if (!is_broadcast)
        cause_actions(
            ledger, {Cause::accepted, signal.name, signal.id, &player, player.last_sequence, signal.values});
    if (ledger.profile.awaited_signals.contains(signal.name))
        open_signal(ledger, player.key, player.last_sequence, signal);
}

void open_signal(const Ledger& ledger, PlayerKey player, std::int64_t sequence, const SignalContent& signal) {
    ledger.open_signals().add(
        {player, sequence, signal.id, signal.name, compact_json(signal.values), signal.expires_at_ms});
    if (signal.expires_at_ms) ledger.wake_leader_at(*signal.expires_at_ms + 1);
}

void close_acknowledged(const Ledger& ledger, const Player& player, std::int64_t through,
                        const std::set<std::int64_t>& declined) {
    if (ledger.profile.awaited_signals.empty() && !ledger.profile.connects_accounts) return;
    for (const OpenSignal& signal : ledger.open_signals().take_through(player.key, through)) {
        const Cause said = declined.contains(signal.sequence) ? Cause::declined : Cause::saved;
        close_signal(ledger, player, signal, is_past_expiry(ledger, signal) ? Cause::expired : said);
    }
}

void close_all(const Ledger& ledger, const Player& player) {
    for (const OpenSignal& signal : ledger.open_signals().take_through(player.key, player.last_sequence))
        close_signal(ledger, player, signal, Cause::expired);
}

void close_expired(const Ledger& ledger, std::int64_t limit) {
    OpenSignalTable table = ledger.open_signals();
    for (const OpenSignal& signal : table.next_to_expire(limit + 1)) {
        if (limit-- == 0 || !is_past_expiry(ledger, signal))
            return ledger.effects.wake_scheduler_at(signal.expires_at_ms.value() + 1);
        table.erase(signal);
        if (const auto player = ledger.tables.find_player(signal.player))
            close_signal(ledger, *player, signal, Cause::expired);
    }
}

void queue_reply(const Ledger& ledger, const Arrival& arrival, const Ruling& ruling) {
    const std::string& connector = arrival.connector->name;
    const std::string sender = hash_of_sender(ledger, *arrival.connector, arrival.event.sender);
    const auto player = ruling.player_id ? ledger.player_called(*ruling.player_id) : std::nullopt;
    JsonObject content{{"type", "reply"},
                       {"replyTo", arrival.event.reply_to},
                       {"do", JsonObject{{"text", ruling.reply.value()}}}};
    if (arrival.is_on_account()) content.set("account", arrival.event.account);
    // A channel's replies take turns, so that a crowd there holds up no other channel.
    const std::string queue = arrival.is_on_account()
                                  ? ledger.private_hash({"chat", connector, arrival.event.account})
                                  : ledger.private_hash({"replies", sender, id_of(player).value_or("")});
    enqueue(ledger,
            {.id = action_id_of(ledger.private_hash({"reply", connector, arrival.event.id})),
             .target = connector,
             .queue = queue,
             .player = arrival.is_on_account() ? std::nullopt : key_of(player),
             .sender = arrival.is_on_account() ? std::nullopt : std::optional(sender),
             .state = std::string(action_states::waiting),
             .created_at_ms = ledger.now_ms,
             .expires_at_ms = ledger.now_ms + connectors::default_action_ttl_ms(arrival.connector->type),
             .content = ledger.sealed(content)});
}

}  // namespace reality::bridge
