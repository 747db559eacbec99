#pragma once

#include "reality/engine-core/game/command.hpp"

namespace reality::engine {

struct Game;

struct RouteStep {
    enum class Kind { walk, wait, exit };

    Kind kind = Kind::walk;
    /// The point or the exit.
    std::string aim;
    double wait_ms = 0;
    /// The `facing` and `pose` of a wait.
    JsonObject stance;
    /// They run once the step is complete.
    Commands commands;
    /// Where the steps before it have led.
    std::string room;
    std::string path;
};

/// What a script has in place of commands, when it walks a character through the rooms.
struct Route {
    std::string character;
    /// It waits for `startScript`.
    bool is_manual = false;
    /// At least one. The first is in the room where the route begins.
    std::vector<RouteStep> steps;
};

/// Of one of the game's scripts, once its rooms and characters are known. Throws `Error` naming the JSON
/// path.
Route read_route(const Game& game, const Field& script);

}  // namespace reality::engine
