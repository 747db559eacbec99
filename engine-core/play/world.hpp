#pragma once

#include <functional>

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/save/state.hpp"

namespace reality::engine {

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
    void commit() { undo_.clear(); }
    void roll_back();

    /// The ledger is written only beside a commit, so it needs no undoing.
    std::optional<SignalLedger>& ledger() { return state_.reality; }

    const Room& room(const std::string& id) const;
    const Room& current_room() const { return room(state_.room); }
    /// `hero` stands for the active player.
    const std::string& resolve(const std::string& who) const { return who == "hero" ? state_.active : who; }
    bool holds(const Condition& condition, const Room& context) const;

    /// Adds 1 to a counter, and returns what it was.
    std::int64_t count(const std::string& counter);
    void set_counter(const std::string& counter, std::int64_t value);
    /// False when it was already seen.
    bool mark_seen(const std::string& key);
    /// Without the room's `onEnter`. `at` is a point or null.
    void enter(const Room& room, const Json& at = {});
    /// False when that player is already active.
    bool switch_player(const std::string& id);
    /// Gives every script a record, and moves on those that wait for `event`.
    void wake_scripts(const std::string& event);
    void end(bool keep_playing);

    // The commands that only change the state.
    void apply(const command::SetFlag& set, const Room& context);
    void apply(const command::Increment& increment, const Room& context);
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
    void take_stance(const command::Present& cue, const Room& context);

private:
    /// Each notes how to undo, then hands over what is to be changed. A missing entry is created.
    template <typename Value>
    Value& change(Value State::*member);
    template <typename Value>
    Value& change(ById<Value> State::*table, const std::string& key);

    void fill_defaults();
    void reset_camera();
    PlayerState& change_player(const std::string& id);
    const ScriptState& touch(const std::string& id, const Script& script);
    void roll_back(State& state) const;

    const Game* game_;
    State state_;
    std::vector<std::function<void(State&)>> undo_;
};

}  // namespace reality::engine
