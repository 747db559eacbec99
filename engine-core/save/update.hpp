#pragma once

#include "reality/engine-core/save/save.hpp"

// Bringing a save up to date with a game that has changed.
namespace reality::engine {

inline constexpr std::int64_t migration_steps_max = 1000;

/// Takes a state of a valid shape to the game's save version, one step at a time. It works on the JSON
/// because, when two keys are renamed to one, the later in the save wins.
std::vector<MigrationReport> migrate(const Game& game, JsonObject& state);

/// Removes what the game no longer has, and lists it.
std::vector<std::string> prune(const Game& game, State& state);

}  // namespace reality::engine
