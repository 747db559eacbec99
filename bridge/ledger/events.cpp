#include "reality/bridge/ledger/events.hpp"

#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/receipts.hpp"
#include "reality/bridge/ledger/rulings.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/rules/placeholders.hpp"

namespace reality::bridge {
namespace {

constexpr std::string_view link_code_reply = "{code} links another account to your game. Send: link {code}";

/// 0 for an outcome after which the event may be sent again.
int effect_of(EventOutcome outcome) {
    using enum EventOutcome;
    switch (outcome) {
        case accepted:
        case broadcast:
        case scheduled:
        case linked:
        case unlinked:
        case link_code: return 4;
        case counted: return 3;
        case replied: return 2;
        case too_early:
        case exhausted:
        case cooling:
        case not_connected: return 1;
        default: return 0;
    }
}

const Ruling& foremost(const std::vector<Ruling>& rulings) {
    return *std::ranges::max_element(rulings, {},
                                     [](const Ruling& ruling) { return effect_of(ruling.outcome); });
}

class EventTaker {
public:
    EventTaker(const Ledger& ledger, const Arrival& arrival)
        : ledger_(ledger),
          tables_(ledger.tables.connectors()),
          arrival_(arrival),
          event_(arrival.event),
          connector_(*arrival.connector) {}

    std::vector<Ruling> take() {
        const std::string handled = mark_of_event(ledger_, arrival_);
        // Shared by the copies of a request about linking.
        const std::string link_change =
            event_.occurrence.empty() || arrival_.link.kind == connectors::LinkRequest::Kind::none
                ? ""
                : ledger_.private_hash(
                      {"link change", connector_.name, event_.occurrence, arrival_.link.code});
        if (is_replay() || has_mark(handled) || has_mark(link_change)) return {{EventOutcome::duplicate}};
        std::vector<Ruling> rulings = act();
        const EventOutcome outcome = foremost(rulings).outcome;
        // One that is refunded must not be given another chance.
        if (effect_of(outcome) > 0 || arrival_.has_receipt()) add_mark(handled);
        if (outcome == EventOutcome::linked || outcome == EventOutcome::unlinked) add_mark(link_change);
        return rulings;
    }

    // An event that had no effect may come again, and is answered only once all the same.
    void send_reply(const Ruling& ruling) const {
        if (event_.reply_to.is_null() || !connector_.takes_replies() || ruling.reply.value_or("").empty() ||
            ruling.outcome == EventOutcome::duplicate || ruling.outcome == EventOutcome::backlog_full ||
            !ledger_.add_new_mark(ledger_.private_hash({"replied", connector_.name, event_.id})))
            return;
        const bool is_chat = connector_.connects_accounts();
        net::TokenBuckets& replies = is_chat ? ledger_.tenant.replies : ledger_.tenant.sent_replies;
        replies.set_size(is_chat ? ledger_.limits().replies_per_sender
                                 : ledger_.limits().sent_replies_per_sender);
        if (replies.take(hash_of_sender(ledger_, connector_, event_.sender), ledger_.now_ms))
            return queue_reply(ledger_, arrival_, ruling);
        ledger_.log("reply.withheld", {{"connector", connector_.name}});
    }

    std::optional<std::string> reply_to(const std::vector<Ruling>& rulings) const {
        const Ruling& ruling = foremost(rulings);
        const bool gives_code = ruling.outcome == EventOutcome::link_code;
        std::vector<std::string> texts;
        for (const Ruling& each : rulings) {
            if (each.reply && !gives_code) texts.push_back(*each.reply);
        }
        if (!texts.empty()) return within_allowance(join(texts, "\n"));

        const auto given = connector_.replies.find(ruling.outcome);
        if (given == connector_.replies.end() && !gives_code) return std::nullopt;
        const connectors::Placeholders known{
            .player = name_or_id(ruling.player_id ? ledger_.player_called(*ruling.player_id) : std::nullopt),
            .code = ruling.reply.value_or("")};
        return within_allowance(
            connectors::fill_in(given == connector_.replies.end() ? link_code_reply : given->second, known));
    }

private:
    bool has_mark(const std::string& mark) { return !mark.empty() && tables_.find_mark(mark); }

    void add_mark(const std::string& mark) {
        if (!mark.empty()) tables_.add_mark(ledger_.tenant_id(), mark, "", ledger_.now_ms);
    }

    bool is_replay() {
        if (event_.nonce.empty()) return false;
        const std::string mark = ledger_.private_hash({"nonce", connector_.name, event_.nonce});
        const std::string content =
            ledger_.private_hash({event_.id, event_.kind, event_.sender, event_.text});
        if (const auto first = tables_.find_mark(mark)) return *first != content;
        tables_.add_mark(ledger_.tenant_id(), mark, content, ledger_.now_ms);
        return false;
    }

    std::vector<Ruling> act() const {
        using Kind = connectors::LinkRequest::Kind;
        const Kind kind = arrival_.link.kind;
        if (event_.is_link_inherited && !arrival_.link.code.empty()) {
            const Ruling as_code = link_sender(ledger_, arrival_);
            return as_code.outcome == EventOutcome::linked ? std::vector{as_code}
                                                           : follow_rules(ledger_, arrival_);
        }
        if (kind == Kind::link || kind == Kind::rejoin) return {link_sender(ledger_, arrival_)};
        if (kind == Kind::unlink) return {unlink_sender(ledger_, arrival_)};
        if (kind == Kind::code &&
            std::ranges::all_of(arrival_.rules, &connectors::Rule::only_replies_to_any_text))
            return {give_link_code(ledger_, arrival_)};
        if (kind != Kind::perhaps_link) return follow_rules(ledger_, arrival_);

        const Ruling as_code = link_sender(ledger_, arrival_);
        if (as_code.outcome == EventOutcome::linked || as_code.outcome == EventOutcome::unverified)
            return {as_code};
        // TREASURE looks like a code, and may be the answer to a puzzle.
        std::vector<Ruling> as_word = follow_rules(ledger_, arrival_);
        const EventOutcome outcome = foremost(as_word).outcome;
        const bool is_word = effect_of(outcome) > 0 || outcome == EventOutcome::backlog_full ||
                             is_plain_word(arrival_.link) || own_player(ledger_, arrival_);
        return is_word ? as_word : std::vector{as_code};
    }

    // Two programs that answer each other would otherwise run up a bill without end.
    std::string within_allowance(std::string reply) const {
        if (reply.empty() || !connector_.provider || !connector_.provider->replies_cost) return reply;
        net::TokenBuckets& replies = ledger_.tenant.replies;
        replies.set_size(ledger_.limits().replies_per_sender);
        return replies.take(hash_of_sender(ledger_, connector_, event_.sender), ledger_.now_ms) ? reply : "";
    }

    const Ledger& ledger_;
    ConnectorTables tables_;
    const Arrival& arrival_;
    const Event& event_;
    const connectors::Connector& connector_;
};

Ruling note_handled(const Ledger& ledger, const std::string& connector, std::string_view kind,
                    const std::vector<Ruling>& rulings) {
    for (const Ruling& ruling : rulings) {
        record_outcome(ledger, connector, kind, ruling);
        log_outcome(ledger, "event.handled", connector, ruling);
    }
    ledger.effects.events.emplace_back(connector, foremost(rulings).outcome);
    return foremost(rulings);
}

}  // namespace

Ruling take_event(const Ledger& ledger, const Arrival& arrival) {
    EventTaker taker(ledger, arrival);
    const std::vector<Ruling> rulings = taker.take();
    Ruling ruling = note_handled(ledger, arrival.connector->name, arrival.event.kind, rulings);
    ruling.reply = taker.reply_to(rulings);
    keep_address(ledger, arrival);
    if (arrival.has_receipt())
        take_receipt(ledger, arrival, rulings, effect_of(ruling.outcome) >= effect_of(EventOutcome::replied));
    taker.send_reply(ruling);
    return ruling;
}

std::string mark_of_event(const Ledger& ledger, const Arrival& arrival) {
    return ledger.private_hash({"event", arrival.connector->name, arrival.event.id});
}

Ruling take_unreadable_event(const Ledger& ledger, const connectors::Connector& connector,
                             std::string_view why) {
    return note_handled(ledger, connector.name, why, {{EventOutcome::unreadable}});
}

}  // namespace reality::bridge
