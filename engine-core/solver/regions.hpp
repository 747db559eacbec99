#pragma once

#include "reality/engine-core/solver/relevance.hpp"

namespace reality::engine {

/// Rooms between which a player can always go to and fro, with no effect that matters. It makes no difference
/// in which of them a player stands, so a search tells only regions apart, and tries each room's moves.
class Regions {
public:
    Regions(const Game& game, const Relevance& relevance);

    std::size_t number_of(std::string_view room) const { return numbers_.find(room)->second; }
    const std::vector<const Room*>& rooms_around(std::string_view room) const {
        return rooms_[number_of(room)];
    }
    /// The exits to take between two rooms of one region.
    std::vector<Action> way(const std::string& from, const std::string& to) const;

private:
    /// By room, and then by the room that it leads to.
    ById<ById<Action>> free_exits_;
    ById<std::size_t> numbers_;
    std::vector<std::vector<const Room*>> rooms_;
};

}  // namespace reality::engine
