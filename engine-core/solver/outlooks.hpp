#pragma once

#include <deque>

#include "reality/engine-core/save/state.hpp"
#include "reality/engine-core/solver/relevance.hpp"

namespace reality::engine {

/// What is still relevant once some rooms lie behind for good. Without this, each way of leaving a chapter
/// would multiply the states of all later ones.
class Outlooks {
public:
    struct Outlook {
        std::size_t number = 0;
        Relevance relevance;
    };

    Outlooks(const Game& game, Concerns concerns);

    /// For the game from its start.
    const Outlook& whole() const { return outlooks_.front(); }
    /// For a state between two inputs.
    const Outlook& from(const State& state);

private:
    IdSet rooms_ahead_of(const IdSet& rooms) const;

    const Game& game_;
    Concerns concerns_;
    /// By room, whatever their conditions. The empty id holds those that can be reached from anywhere.
    ById<IdSet> ways_;
    std::deque<Outlook> outlooks_;
    std::map<IdSet, const Outlook*> by_rooms_ahead_;
    std::map<IdSet, const Outlook*> by_rooms_of_players_;
};

}  // namespace reality::engine
