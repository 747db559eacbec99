#pragma once

#include "reality/engine-core/game/game.hpp"

// The values that a game's `remix` offers, and which may go together. Each throws `Error` naming the JSON
// path.
namespace reality::engine {

/// One of a dimension's values, as an assignment spells it.
Json assignment_of(const Field& dimension, const Field& value);

/// In their order, as assignments.
JsonArray values_of_dimension(const Game& game, const Field& remix, const Field& dimension);

/// The path of a constraint or an anchor that the assignments break, if any. A dimension that has none yet
/// breaks nothing.
std::optional<std::string> broken_constraint(const Game& game, const Field& remix,
                                             const JsonObject& assignments);

}  // namespace reality::engine
