#include "reality/connectors/rules/decision.hpp"

#include <algorithm>
#include <cmath>

#include "reality/codec/json/write.hpp"

namespace reality::connectors {
namespace {

constexpr std::int64_t goal_total_max = 4'000'000'000'000 * goal_unit;
constexpr std::int64_t firings_per_event_max = 100;

std::int64_t in_goal_units(double amount) {
    return std::llround(std::clamp(amount, 0.0, 1e12) * goal_unit);
}

// A terminal names no sender but the player who has logged in.
std::string sender_of(const Event& event) {
    if (!event.sender.empty()) return "sender " + event.sender;
    return event.player.empty() ? "" : "player " + event.player;
}

Scope scope_of(std::string owner, const std::string& part, Per per, const Occasion& occasion) {
    if (per == Per::sender)
        return {std::move(owner),
                part + "\n" + std::string(occasion.connector) + " " + sender_of(occasion.event)};
    const std::string player_id(per == Per::player ? occasion.player_id : "");
    return {std::move(owner), part + "\n" + player_id, player_id.empty()};
}

class Decider {
public:
    Decider(const Rule& rule, const Occasion& occasion, const StateView& state)
        : rule_(rule),
          occasion_(occasion),
          state_(state),
          now_ms_(occasion.now_ms),
          sender_(sender_of(occasion.event)) {}

    Decision decide() && {
        if (rule_.needs_connection && !state_.is_connected()) return {.outcome = EventOutcome::not_connected};
        if (!std::ranges::all_of(rule_.after, [&](const std::string& name) { return state_.has_had(name); }))
            return {.outcome = EventOutcome::too_early};
        std::int64_t room = rule_.limit ? room_under(*rule_.limit) : firings_per_event_max;
        if (room <= 0) return {.outcome = EventOutcome::exhausted};
        if (rule_.cooldown && is_cooling(*rule_.cooldown)) return {.outcome = EventOutcome::cooling};

        if (rule_.limit && meters_events(*rule_.limit)) room = firings_per_event_max;
        if (rule_.cooldown && !meters_events(*rule_.cooldown)) room = 1;
        if (rule_.vote) cast_ballot(*rule_.vote);
        if (!rule_.vote)
            decision_.firings = rule_.goal ? advance(*rule_.goal, std::min(room, firings_per_event_max)) : 1;
        charge(1, decision_.firings);
        return std::move(decision_);
    }

    Decision decide_victory() && {
        if (rule_.limit && !meters_events(*rule_.limit) && room_under(*rule_.limit) <= 0)
            return {.outcome = EventOutcome::exhausted};
        charge(0, decision_.firings = 1);
        return std::move(decision_);
    }

private:
    // Beside a goal or a vote, what holds one sender back is about their events. The rest is about the
    // signal.
    static bool meters_events(const RuleLimit& limit) {
        return limit.per == Per::sender || limit.is_once_for_each_sender;
    }
    static bool meters_events(const Cooldown& cooldown) { return cooldown.per == Per::sender; }

    Scope own_scope(const std::string& part, Per per) const {
        return scope_of(state_owner(occasion_.connector, rule_), part, per, occasion_);
    }

    StateEntry entry_of(const Scope& scope, std::string_view member = "") const {
        return state_.find(scope, member).value_or(StateEntry());
    }

    void put(const Scope& scope, std::string member, StateEntry entry) {
        entry.at_ms = now_ms_;
        decision_.changes.push_back({scope, std::move(member), std::move(entry)});
    }

    void forget_members_before(const Scope& scope, std::int64_t time_ms) {
        decision_.changes.push_back({.scope = scope, .forget_before_ms = time_ms});
    }

    std::int64_t room_under(const RuleLimit& limit) const {
        const Scope scope = own_scope("limit", limit.per);
        if (limit.is_once_for_each_sender && state_.find(scope, "by " + sender_)) return 0;
        return limit.count - entry_of(scope).amount;
    }

    // A clock that has been set far back must not make it last for as long.
    bool is_cooling(const Cooldown& cooldown) const {
        const auto last = state_.find(own_scope("cooldown", cooldown.per), "");
        return last && std::abs(now_ms_ - last->at_ms) < cooldown.ms;
    }

    void charge(std::int64_t events, std::int64_t firings) {
        if (const auto& limit = rule_.limit; limit && (meters_events(*limit) ? events : firings) > 0) {
            const Scope scope = own_scope("limit", limit->per);
            put(scope, "", {.amount = entry_of(scope).amount + (meters_events(*limit) ? events : firings)});
            if (limit->is_once_for_each_sender) put(scope, "by " + sender_, {});
        }
        if (const auto& cooldown = rule_.cooldown;
            cooldown && (meters_events(*cooldown) ? events : firings) > 0)
            put(own_scope("cooldown", cooldown->per), "", {.expires_at_ms = now_ms_ + cooldown->ms});
    }

    /// Nothing when the event lacks what the goal tells events apart by.
    std::optional<std::string> member_for(const Goal& goal) const {
        if (!goal.distinct) return "at " + std::to_string(now_ms_);
        if (*goal.distinct == "sender") return sender_.empty() ? std::nullopt : std::optional(sender_);
        const Json& value = value_at(occasion_.event.data, *goal.distinct);
        if (value.is_null()) return std::nullopt;
        return "value " + (value.is_string() ? value.as_string() : exact_json(value));
    }

    std::int64_t advance(const Goal& goal, std::int64_t firings_max) {
        const Scope scope = own_scope(way_of_counting(goal), goal.per);
        const std::int64_t oldest_ms = goal.within_ms ? now_ms_ - *goal.within_ms : INT64_MIN;
        std::int64_t total = entry_of(scope).amount;
        if (goal.within_ms) {
            total -= state_.sum_members_before(scope, oldest_ms);
            forget_members_before(scope, oldest_ms);
        }

        const auto member = member_for(goal);
        std::int64_t amount =
            goal.sum ? in_goal_units(number_in(value_at(occasion_.event.data, *goal.sum)).value_or(0))
                     : goal_unit;
        amount = member ? std::min(amount, goal_total_max - total) : 0;
        if (member && amount > 0 && (goal.distinct || goal.within_ms)) {
            // A lever that is pulled again counts once, from its latest pull.
            const auto earlier = state_.find(scope, *member);
            const std::int64_t counted = earlier && earlier->at_ms >= oldest_ms ? earlier->amount : 0;
            if (goal.distinct && counted > 0) amount = 0;
            put(scope, *member, {.amount = counted + amount});
        }
        total += amount;

        const std::int64_t firings = std::min(total / in_goal_units(goal.reach), firings_max);
        total -= firings * in_goal_units(goal.reach);
        if (firings > 0 && (goal.distinct || goal.within_ms)) {
            forget_members_before(scope, INT64_MAX);
            if (goal.within_ms && total > 0) put(scope, "remainder", {.amount = total});
        }
        StateEntry own{.amount = total, .detail = way_of_counting(goal)};
        if (goal.within_ms || total == 0) own.expires_at_ms = now_ms_ + goal.within_ms.value_or(0);
        put(scope, "", std::move(own));
        return firings;
    }

    // A ballot's amount is its place in the order of voting, by which a tie is broken.
    void cast_ballot(const Vote& vote) {
        const Scope scope = scope_of_vote(vote, occasion_);
        StateEntry own = state_.find(scope, "").value_or(StateEntry{.due_at_ms = now_ms_ + vote.ms});
        const std::string option = state_owner(occasion_.connector, rule_);
        // Each press of a button that names no sender is a vote.
        const std::string voter = std::string(occasion_.connector) + " " +
                                  (sender_.empty() ? "event " + occasion_.event.id : sender_);
        if (entry_of(scope, voter).detail != option)
            put(scope, voter, {.amount = ++own.amount, .detail = option});
        put(scope, prize_member(option), {.detail = occasion_.prize});
        put(scope, "", std::move(own));
    }

    const Rule& rule_;
    const Occasion& occasion_;
    const StateView& state_;
    std::int64_t now_ms_;
    std::string sender_;
    Decision decision_;
};

}  // namespace

Decision decide(const Rule& rule, const Occasion& occasion, const StateView& state) {
    return Decider(rule, occasion, state).decide();
}

Decision decide_victory(const Rule& rule, const Occasion& occasion, const StateView& state) {
    return Decider(rule, occasion, state).decide_victory();
}

std::vector<Scope> scopes_of(const Rule& rule, const Occasion& occasion) {
    std::vector<Scope> scopes;
    const auto add = [&](const std::string& part, Per per) {
        scopes.push_back(scope_of(state_owner(occasion.connector, rule), part, per, occasion));
    };
    if (rule.limit) add("limit", rule.limit->per);
    if (rule.cooldown) add("cooldown", rule.cooldown->per);
    if (rule.goal) add(way_of_counting(*rule.goal), rule.goal->per);
    if (rule.vote) scopes.push_back(scope_of_vote(*rule.vote, occasion));
    return scopes;
}

Scope scope_of_vote(const Vote& vote, const Occasion& occasion) {
    return scope_of(state_owner(vote), "vote", vote.per, occasion);
}

std::string way_of_counting(const Goal& goal) {
    return "goal " + goal.sum.value_or("-") + " " + goal.distinct.value_or("-") +
           (goal.within_ms ? " within" : "");
}

std::string state_owner(std::string_view connector, const Rule& rule) {
    return std::string(connector) + "/" + rule.id;
}

std::string state_owner(const Vote& vote) {
    return "vote " + vote.name;
}

}  // namespace reality::connectors
