#pragma once

#include "reality/connectors/rules/rules.hpp"

// What a rule's state makes of an event that fits: a pure function of the event, the state and the time.
namespace reality::connectors {

/// One of the things that a rule remembers, for one player, one sender or everyone.
struct Scope {
    /// The rule or the vote: see `state_owner`.
    std::string owner;
    /// Tells it from the owner's others. It may name a sender, so the store keeps a hash.
    std::string name;
    /// Otherwise it goes with the player, when that is reset or erased.
    bool is_shared = false;
};

/// A scope has one of its own, and one for each member: a sender or a value that it has counted.
struct StateEntry {
    std::int64_t amount = 0;
    std::int64_t at_ms = 0;
    std::string detail;
    /// For the scope's own: when it ceases to matter, and when its vote ends.
    std::optional<std::int64_t> expires_at_ms;
    std::optional<std::int64_t> due_at_ms;
};

class StateView {
public:
    virtual ~StateView() = default;

    /// With no member, the scope's own.
    virtual std::optional<StateEntry> find(const Scope& scope, std::string_view member) const = 0;
    virtual std::int64_t sum_members_before(const Scope& scope, std::int64_t time_ms) const = 0;
    /// Both are about the recipient or, when that is everyone, the sender's player.
    virtual bool has_had(const std::string& name) const = 0;
    virtual bool is_connected() const = 0;
};

struct StateChange {
    Scope scope;
    /// Empty for the scope's own entry.
    std::string member;
    /// Without it, the members from before `forget_before_ms` go.
    std::optional<StateEntry> entry;
    std::int64_t forget_before_ms = 0;
};

struct Occasion {
    std::string_view connector;
    const Event& event;
    /// Empty for everyone.
    std::string_view player_id;
    std::int64_t now_ms = 0;
    /// For a vote: what is to be sent if this option wins.
    std::string prize;
};

struct Decision {
    /// A goal that one event fills several times fires as often.
    std::int64_t firings = 0;
    /// Why there are none.
    EventOutcome outcome = EventOutcome::counted;
    /// In their order.
    std::vector<StateChange> changes;
};

/// A vote that has ended must have been closed first.
Decision decide(const Rule& rule, const Occasion& occasion, const StateView& state);

/// What the limit and the cooldown of a rule make of its having won a vote.
Decision decide_victory(const Rule& rule, const Occasion& occasion, const StateView& state);

/// All that `decide` may read or change.
std::vector<Scope> scopes_of(const Rule& rule, const Occasion& occasion);
Scope scope_of_vote(const Vote& vote, const Occasion& occasion);

/// The member of a vote whose detail is the prize of that option. A ballot's detail names its option.
inline std::string prize_member(std::string_view option) {
    return "option " + std::string(option);
}

/// Totals are kept in millionths, so that ten tips of 0.10 make exactly 1.
inline constexpr std::int64_t goal_unit = 1'000'000;
/// The detail of a goal's own entries. A goal that comes to count in another way starts afresh.
std::string way_of_counting(const Goal& goal);

/// Names that outlast reloads and reordering.
std::string state_owner(std::string_view connector, const Rule& rule);
std::string state_owner(const Vote& vote);

}  // namespace reality::connectors
