#include "reality/bridge/ledger/votes.hpp"

#include "reality/bridge/ledger/history.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::bridge {
namespace {

RuleSignal read_prize(const Json& prize) {
    return {.connector = std::string(prize["connector"].text()),
            .player_id = std::string(prize["playerId"].text()),
            .name = std::string(prize["signal"].text()),
            .values = prize["values"].is_object() ? prize["values"].as_object() : JsonObject(),
            .delay_ms = prize["delayMs"].integer().value_or(0),
            .ttl_ms = prize["ttlMs"].integer(),
            .is_retained = prize["retain"] == true};
}

Ruling award(const Ledger& ledger, const StoredState& vote, const std::string& option,
             const RuleSignal& prize) {
    if (!ledger.settings().manifest.sources.contains(prize.name)) return {EventOutcome::no_rule};
    const auto player = prize.player_id.empty() ? std::nullopt : ledger.player_called(prize.player_id);
    if (!player && !prize.player_id.empty()) return {EventOutcome::unknown_player, prize.name};
    Ruling ruling{.signal = prize.name, .player_id = id_of(player)};

    if (const auto rule = ledger.profile.stateful_rules.find(option);
        rule != ledger.profile.stateful_rules.end()) {
        const RuleStates states(ledger, key_of(player));
        const connectors::Decision decision = connectors::decide_victory(
            *rule->second, {prize.connector, {}, prize.player_id, ledger.now_ms}, states);
        ruling.outcome = decision.outcome;
        if (decision.firings == 0) return ruling;
        for (const connectors::StateChange& change : decision.changes) states.apply(change);
    }
    const Acceptance acceptance =
        prize.send(ledger, sha256_hex(vote.scope + " " + std::to_string(vote.due_at_ms.value_or(0))));
    ruling.outcome = prize.outcome_of(acceptance);
    return ruling;
}

void close_vote(const Ledger& ledger, const StoredState& vote) {
    RuleStateTable table = ledger.tables.rule_states(ledger.tenant_id());
    const auto ballots = table.count_details(vote.scope);
    const std::string option = ballots.empty() ? "" : ballots.front().first;
    const auto stored = table.find_member(
        vote.scope, RuleStates(ledger, {}).hash_of_member(vote.scope, connectors::prize_member(option)));
    table.erase(vote.scope);
    const auto json = stored ? try_parse_json(stored->detail, 3) : std::nullopt;
    if (!json) return;
    const RuleSignal prize = read_prize(*json);
    const Ruling ruling = award(ledger, vote, option, prize);
    record_outcome(ledger, prize.connector, vote.owner, ruling);
    log_outcome(ledger, "vote.ended", prize.connector, ruling);
}

}  // namespace

std::string RuleSignal::as_prize() const {
    JsonObject prize{{"connector", connector}, {"playerId", player_id}, {"signal", name},
                     {"values", values},       {"delayMs", delay_ms},   {"retain", is_retained}};
    prize.set_present("ttlMs", ttl_ms);
    return compact_json(prize);
}

Acceptance RuleSignal::send(const Ledger& ledger, std::string dedupe_key) const {
    const Proposal proposal{.player_id = player_id,
                            .content = {.name = name,
                                        .source = ledger.settings().manifest.sources.at(name),
                                        .dedupe_key = std::move(dedupe_key),
                                        .values = values},
                            .ttl_ms = ttl_ms,
                            .deliver_at_ms = ledger.now_ms + delay_ms,
                            .is_retained = is_retained,
                            .connector = connector};
    // No quota: a provider may never send the event again.
    return accept_proposal(ledger, proposal, "");
}

EventOutcome RuleSignal::outcome_of(const Acceptance& acceptance) const {
    if (acceptance.duplicate) return EventOutcome::duplicate;
    if (delay_ms > 0) return EventOutcome::scheduled;
    return player_id.empty() ? EventOutcome::broadcast : EventOutcome::accepted;
}

void close_vote_if_due(const Ledger& ledger, const connectors::Scope& scope) {
    const auto vote =
        ledger.tables.rule_states(ledger.tenant_id()).find(RuleStates(ledger, {}).hash_of(scope));
    if (vote && vote->due_at_ms <= ledger.now_ms) close_vote(ledger, *vote);
}

void close_due_votes(const Ledger& ledger, std::int64_t limit) {
    for (const StoredState& vote : ledger.tables.rule_states(ledger.tenant_id()).earliest(limit + 1)) {
        const std::int64_t due_at_ms = vote.due_at_ms.value();
        if (due_at_ms > ledger.now_ms || limit-- == 0) return ledger.effects.wake_scheduler_at(due_at_ms);
        close_vote(ledger, vote);
    }
}

}  // namespace reality::bridge
