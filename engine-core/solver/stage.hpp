#pragma once

#include "reality/engine-core/solver/move.hpp"

namespace reality::engine {

/// A game between two inputs.
struct Situation {
    State state;
    /// What guides hold back.
    Stack stack;
    /// How many of a scenario's signals have come.
    std::size_t signals_taken = 0;
};

/// The engine's interpreter on one situation, where moves are tried and taken back.
class Stage {
public:
    Stage(const Game& game, const Situation& situation, const Relevance& relevance, const Regions& regions);

    const World& world() const { return world_; }
    const Run& run() const { return run_; }
    const Decider& decider() const { return decider_; }

    /// The rooms in which the active player could be by now.
    std::vector<const Room*> rooms_in_reach() const;
    /// Brings the active player there, and every other who could come too.
    void gather_in(const Room& room);
    /// Every input worth trying in the current room, but for signals.
    std::vector<Input> inputs();

    /// Plays until the input is whole, is refused, or asks what the move does not answer. Throws `Error` as
    /// the engine does.
    Turn play(Move& move, std::vector<Move>& forks);
    /// One of these follows each `play`.
    void take_back();
    void keep();

private:
    void add_actions(std::vector<Input>& inputs) const;
    void add_guided_actions(std::vector<Input>& inputs, const command::Guide& guide) const;
    void add_passing_of_time(std::vector<Input>& inputs);
    /// How many ticks pass until the route's step, room or blockage changes; 0 when it does not.
    std::int64_t ticks_to_change(const std::string& id, const Route& route);

    const Relevance& relevance_;
    const Regions& regions_;
    Decider decider_;
    Host host_;
    World world_;
    Run run_;
};

}  // namespace reality::engine
