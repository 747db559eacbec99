#include "reality/bridge/ledger/rulings.hpp"

#include "reality/bridge/ledger/claims.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/bridge/ledger/votes.hpp"
#include "reality/bridge/ledger/watched_values.hpp"
#include "reality/connectors/rules/placeholders.hpp"

namespace reality::bridge {
namespace {

using Recipient = connectors::Rule::Recipient;

/// A rule that fits, and whom it is about.
struct Step {
    const connectors::Rule& rule;
    std::optional<Player> player;

    bool is_for_everyone() const { return rule.recipient == Recipient::everyone; }
    bool lacks_player() const { return !player && rule.needs_player(); }
};

class RuleFollower {
public:
    RuleFollower(const Ledger& ledger, const Arrival& arrival)
        : ledger_(ledger), arrival_(arrival), connector_(arrival.connector->name), claim_(ledger, arrival) {}

    std::vector<Ruling> follow() {
        const WatchedValues watched(ledger_, arrival_);
        if (watched.is_repeat()) return {{EventOutcome::duplicate}};
        std::vector<Step> steps;
        for (const connectors::Rule* rule : arrival_.rules) {
            if (rule->changed && !watched.has_changed(*rule->changed)) continue;
            const Step& step = steps.emplace_back(Step{*rule, player_for(ledger_, arrival_, *rule)});
            if (!has_room(step)) return {ruling_on(step, EventOutcome::backlog_full)};
            if (!rule->continues) break;
        }
        watched.remember();
        if (steps.empty())
            return {
                {.outcome = EventOutcome::no_rule, .player_id = id_of(default_recipient(ledger_, arrival_))}};

        std::vector<Ruling> rulings;
        rulings.reserve(steps.size());
        for (const Step& step : steps) rulings.push_back(take(step));
        claim_.record();
        return rulings;
    }

private:
    static Ruling ruling_on(const Step& step, EventOutcome outcome) {
        return {outcome, step.rule.signal.empty() ? std::nullopt : std::optional(step.rule.signal),
                step.is_for_everyone() ? std::nullopt : id_of(step.player)};
    }

    bool has_room(const Step& step) const {
        return step.rule.signal.empty() || step.lacks_player() ||
               has_room_for_event(ledger_, connector_, step.is_for_everyone() ? std::nullopt : step.player,
                                  step.rule.delay_ms > 0);
    }

    Ruling take(const Step& step) {
        const connectors::Rule& rule = step.rule;
        const bool names_player = rule.recipient == Recipient::player || rule.recipient == Recipient::pointer;
        if (step.lacks_player())
            return ruling_on(step, names_player ? EventOutcome::unknown_player : EventOutcome::not_linked);
        const RuleSignal signal{connector_,    step.is_for_everyone() ? "" : id_of(step.player).value_or(""),
                                rule.signal,   connectors::values_for(rule, arrival_.event),
                                rule.delay_ms, rule.ttl_ms,
                                rule.retains};
        if (const auto objection = claim_.objection_to(signal.player_id)) return ruling_on(step, *objection);
        if (!is_first_copy(rule, signal)) return ruling_on(step, EventOutcome::duplicate);

        const connectors::Occasion occasion{connector_, arrival_.event, signal.player_id, ledger_.now_ms,
                                            rule.vote ? signal.as_prize() : ""};
        if (rule.vote) close_vote_if_due(ledger_, connectors::scope_of_vote(*rule.vote, occasion));
        const RuleStates states(ledger_, key_of(step.player));
        const connectors::Decision decision = connectors::decide(rule, occasion, states);
        Ruling ruling = ruling_on(step, decision.outcome);
        if (decision.firings > 0) fire(signal, decision.firings, ruling);
        if (ruling.outcome == EventOutcome::duplicate) return ruling;

        for (const connectors::StateChange& change : decision.changes) states.apply(change);
        const bool is_counted = ruling.outcome == EventOutcome::counted;
        if (!rule.signal.empty() && (decision.firings > 0 || is_counted)) claim_.give_to(signal.player_id);
        if (!rule.reply.empty() && (decision.firings > 0 || (rule.vote && is_counted)))
            ruling.reply =
                connectors::fill_in(rule.reply, {.player = name_or_id(step.player), .values = signal.values});
        return ruling;
    }

    // A dedupe key keeps a copy from giving a second signal, but not from being counted.
    bool is_first_copy(const connectors::Rule& rule, const RuleSignal& signal) const {
        const std::string& occurrence = arrival_.event.occurrence;
        return occurrence.empty() || !rule.keeps_state() ||
               ledger_.add_new_mark(
                   ledger_.private_hash({"copy", connector_, occurrence, rule.id, signal.player_id}));
    }

    void fire(const RuleSignal& signal, std::int64_t firings, Ruling& ruling) {
        ruling.outcome = EventOutcome::replied;
        for (std::int64_t firing = 0; firing < firings && !signal.name.empty(); ++firing) {
            const Acceptance acceptance = signal.send(ledger_, dedupe_key_of(arrival_, ++signals_sent_));
            if (firing > 0) continue;
            ruling.outcome = signal.outcome_of(acceptance);
            ruling.sequence = acceptance.sequence;
            if (!arrival_.has_receipt() || acceptance.duplicate) continue;
            ruling.sent = SignalContent{.id = acceptance.id, .name = signal.name, .values = signal.values};
            ruling.sent->expires_at_ms = acceptance.expires_at_ms;
        }
    }

    const Ledger& ledger_;
    const Arrival& arrival_;
    const std::string& connector_;
    EventClaim claim_;
    int signals_sent_ = 0;
};

}  // namespace

std::optional<Player> player_for(const Ledger& ledger, const Arrival& arrival, const connectors::Rule& rule) {
    if (rule.recipient == Recipient::everyone && !rule.needs_player() && !rule.keeps_state() &&
        rule.reply.empty())
        return std::nullopt;
    if (rule.has_default_recipient) return default_recipient(ledger, arrival);
    if (rule.recipient == Recipient::everyone || rule.recipient == Recipient::sender)
        return own_player(ledger, arrival);
    const std::string name = connectors::named_recipient(rule, arrival.event);
    return rule.recipient == Recipient::linked ? player_of_sender(ledger, *arrival.connector, name)
                                               : ledger.player_called(name);
}

std::string dedupe_key_of(const Arrival& arrival, int number) {
    const std::string place = number == 1 ? "" : " " + std::to_string(number);
    return sha256_hex(arrival.connector->name + place + ":" + arrival.occurrence());
}

std::vector<Ruling> follow_rules(const Ledger& ledger, const Arrival& arrival) {
    return RuleFollower(ledger, arrival).follow();
}

}  // namespace reality::bridge
