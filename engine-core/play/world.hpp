#pragma once

#include <algorithm>
#include <functional>

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/play/journal.hpp"
#include "reality/engine-core/play/view.hpp"
#include "reality/engine-core/save/state.hpp"
#include "reality/engine-core/space/path.hpp"

namespace reality::engine {

/// What a script would do with its next step.
struct ScriptMove {
    /// `pass` is for a `waitUntil` that holds.
    enum class Kind { none, rewind, finish, pass, command };
    Kind kind = Kind::none;
    const Command* command = nullptr;
};

/// Sets `pc`, and the id of that step.
void move_script(ScriptState& record, const Script& script, std::int64_t pc);

/// The state, and the rules for changing it. Every change can be undone until `commit`, at a cost that
/// follows the size of the changes and not of the state. A rule that is broken throws `Error`.
class World {
public:
    /// Fills in the defaults that `state` lacks.
    World(const Game& game, State state);

    const Game& game() const { return *game_; }
    const State& state() const { return state_; }
    /// The state as of the last commit.
    State committed_state() const;
    bool has_changes() const { return !undo_.empty(); }
    void commit();
    void roll_back();

    // These are written only beside a commit, so they need no undoing.
    std::optional<SignalLedger>& ledger() { return state_.reality; }
    /// Null while the game has none, unless `opens`.
    ReportBook* report_book(bool opens = false);
    void set_guided(Json guided) { state_.guided = std::move(guided); }
    void run_timers_down(std::int64_t ms);

    Journal& journal() { return journal_; }
    /// With `has_cause`, straight after a change has been journalled.
    void check_objectives(bool has_cause = false);
    /// What went wrong since the last call, without stopping the input.
    std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

    const Room& room(const std::string& id) const;
    const Room& current_room() const { return room(state_.room); }
    /// `hero` stands for the active player.
    const std::string& resolve(const std::string& who) const { return who == "hero" ? state_.active : who; }
    /// `values` are those of the signal that is acting.
    bool holds(const Condition& condition, const Room& context, const JsonObject& values = {}) const;
    bool is_held(std::string_view item) const { return lists(state_.inventory, item); }
    // What the player can see, in view.cpp.
    bool is_guest(const std::string& id) const;
    /// Nothing when a player cannot name it here.
    std::optional<TargetView::Kind> kind_of_target(const std::string& id) const;
    std::vector<TargetView> targets() const;
    View view() const;
    /// Whether a player at a screen could make this action, and why not.
    bool can_act(const Action& action) const;
    std::optional<std::string> objection_to(const Action& action) const;

    // Where things are, in places.cpp.
    /// The active player's.
    Point position() const;
    /// Of a `goto`'s `at`, if it has one that is known.
    std::optional<Point> entry_point(const Room& room, const Json& at) const;
    /// Where a player stands to act on it.
    std::optional<Point> approach_point(const Room& room, const std::string& id) const;
    std::optional<Footing> footing_of_actor(const Room& room, const std::string& id) const;
    /// The smallest of the targets there.
    std::optional<std::string> target_at(Point point) const;
    Path path_in(const Room& room, Point from, Point to) const;
    /// `who` is the active player or an actor.
    void move(const std::string& who, const Room& context, Point to);
    void take_stance(const std::string& who, const Room& context, const JsonObject& stance);

    /// Adds 1 to a counter, and returns what it was.
    std::int64_t count(const std::string& counter);
    void set_counter(const std::string& counter, std::int64_t value);
    /// Null removes the flag.
    void set_flag(const std::string& name, const Json& value);
    void add_to_flag(const std::string& name, double amount);
    /// False when it was already seen.
    bool mark_seen(const std::string& key);
    void unmark_seen(const std::string& key);
    /// Without the room's `onEnter`.
    void enter(const Room& room, std::optional<Point> at = {});
    /// For a search: with no trace of a visit.
    void put_player(const std::string& id, const Room& room);
    /// False when that player is already active.
    bool switch_player(const std::string& id);
    void hand_over(const std::string& item, const std::string& receiver);
    void end(bool sealed, bool keep_playing);

    // Scripts, in scripts.cpp.
    /// Gives every script a record, and moves on those that wait for `event`.
    void wake_scripts(const std::string& event);
    /// It is a script of commands, and of the game or the current room.
    bool is_here(const Script& script) const {
        return !script.route && (!script.room || *script.room == state_.room);
    }
    ScriptMove next_move(const std::string& id, const Script& script) const;
    /// A `command` is for the caller to run, and then to `advance_script`.
    void make_move(const std::string& id, const Script& script, ScriptMove::Kind kind);
    void advance_script(const std::string& id);

    // Routes, in routes.cpp.
    std::int64_t ticks() const;
    /// Characters who are `held` stand still. It stops early once `is_enough` says so.
    void tick_routes(std::int64_t count, const IdSet& held = {}, const std::function<bool()>& is_enough = {});
    bool route_can_move(const std::string& id) const;
    /// The commands of a step that is complete have yet to run.
    bool has_pending(const std::string& id) const;
    /// Gives those to the caller to run, or nullptr.
    const Commands* take_pending(const std::string& id, const Script& script);

    // The commands that only change the state.
    void apply(const command::Gain& gain, const Room& context);
    void apply(const command::Lose& lose, const Room& context);
    void apply(const command::Spend& spend, const Room& context);
    void apply(const command::Transfer& transfer, const Room& context);
    void apply(const command::SetProp& set, const Room& context);
    void apply(const command::SetVisible& set, const Room& context);
    void apply(const command::Unlock& unlock, const Room& context);
    void apply(const command::MoveActor& move, const Room& context);
    void apply(const command::ControlScript& control, const Room& context);
    void apply(const command::StartTimer& start, const Room& context);
    void apply(const command::CancelTimer& cancel, const Room& context);

private:
    class RouteTick;

    /// Each notes how to undo, then hands over what is to be changed. A missing entry is created.
    template <typename Value>
    Value& change(Value State::*member);
    template <typename Value>
    Value& change(ById<Value> State::*table, const std::string& key);

    void fill_defaults();
    /// Journals a change, then the objectives that it completes.
    void report(std::string kind, JsonObject fields);
    void warn(std::string line);
    bool is_visible(const Entity& entity) const;
    bool is_present(const Actor& actor) const;
    std::vector<ActorView> actors_in_view() const;
    const Footing* footing_of_prop(const Room& room, const std::string& id) const;
    std::optional<Footing> footing_of_guest(const Room& room, const std::string& id) const;
    void locate(TargetView& target) const;
    void tick_route(const std::string& id, const Script& script, const IdSet& held);
    /// Starts or resumes a route.
    void set_off(const std::string& id, const Script& script, bool is_afresh);
    void reset_camera();
    PlayerState& change_player(const std::string& id);
    const ScriptState& touch(const std::string& id, const Script& script);
    void roll_back(State& state) const;

    const Game* game_;
    State state_;
    std::vector<std::function<void(State&)>> undo_;
    Journal journal_;
    std::vector<std::string> warnings_;
};

template <typename Value>
Value& World::change(Value State::*member) {
    undo_.emplace_back([member, old = state_.*member](State& state) { state.*member = old; });
    return state_.*member;
}

template <typename Value>
Value& World::change(ById<Value> State::*table, const std::string& key) {
    if (const Value* old = lookup(state_.*table, key)) {
        undo_.emplace_back([table, key, old = *old](State& state) { (state.*table)[key] = old; });
    } else {
        undo_.emplace_back([table, key](State& state) { (state.*table).erase(key); });
    }
    return (state_.*table)[key];
}

}  // namespace reality::engine
