#include "reality/bridge/ledger/standings.hpp"

#include <algorithm>

#include "reality/connectors/rules/decision.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t standings_max = 20;

JsonObject whose_state(const Ledger& ledger, const StoredState& state) {
    JsonObject json;
    if (const auto player = state.player ? ledger.tables.find_player(*state.player) : std::nullopt) {
        json.set("playerId", player->id);
        json.set_present("name", player->name);
    }
    return json;
}

JsonArray totals_of(const Ledger& ledger, const std::string& owner, const connectors::Goal& goal,
                    std::optional<PlayerKey> player) {
    RuleStateTable table = ledger.tables.rule_states(ledger.tenant_id());
    JsonArray totals;
    for (const StoredState& state :
         table.of_goal(owner, connectors::way_of_counting(goal), player, standings_max)) {
        const std::int64_t lapsed =
            goal.within_ms ? table.sum_members_before(state.scope, ledger.now_ms - *goal.within_ms) : 0;
        JsonObject json = whose_state(ledger, state);
        json.set("total", static_cast<double>(state.amount - lapsed) / connectors::goal_unit);
        json.set("at", state.at_ms);
        totals.emplace_back(std::move(json));
    }
    return totals;
}

JsonArray options_of(const Ledger& ledger, const StoredState& vote) {
    auto ballots = ledger.tables.rule_states(ledger.tenant_id()).count_details(vote.scope);
    for (const auto& [owner, rule] : ledger.profile.stateful_rules) {
        if (rule->vote && connectors::state_owner(*rule->vote) == vote.owner &&
            std::ranges::count(ballots, owner, &std::pair<std::string, std::int64_t>::first) == 0)
            ballots.emplace_back(owner, 0);
    }
    JsonArray options;
    for (const auto& [owner, count] : ballots)
        options.emplace_back(JsonObject{{"rule", owner}, {"ballots", count}});
    return options;
}

}  // namespace

JsonArray describe_goals(const Ledger& ledger, std::optional<PlayerKey> player) {
    JsonArray goals;
    for (const auto& [owner, rule] : ledger.profile.stateful_rules) {
        if (!rule->goal) continue;
        JsonObject json{{"rule", owner},
                        {"reach", rule->goal->reach},
                        {"totals", totals_of(ledger, owner, *rule->goal, player)}};
        if (!rule->signal.empty()) json.set("signal", rule->signal);
        goals.emplace_back(std::move(json));
    }
    return goals;
}

JsonArray describe_votes(const Ledger& ledger) {
    JsonArray votes;
    for (const StoredState& vote : ledger.tables.rule_states(ledger.tenant_id()).earliest(standings_max)) {
        JsonObject json = whose_state(ledger, vote);
        json.set("vote", vote.owner.substr(vote.owner.find(' ') + 1));
        json.set_present("endsAt", vote.due_at_ms);
        json.set("options", options_of(ledger, vote));
        votes.emplace_back(std::move(json));
    }
    return votes;
}

}  // namespace reality::bridge
