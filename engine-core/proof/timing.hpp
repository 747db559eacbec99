#pragma once

#include "reality/engine-core/session/replay.hpp"

namespace reality::engine {

/// When a replay passes its start, its splits and its finish. Each is a trigger: a kind of journal event, and
/// any of its fields.
struct RunTimes {
    bool has_started = false;
    /// The entry in which it finishes.
    std::optional<std::size_t> finish;
    /// As a run holds them, but for `rtaMs` and `excluded`, which only the player's machine knows.
    JsonObject timing;
    JsonArray splits;
};

/// `splits` are the game's, each with `id` and `at`.
RunTimes time_run(const Replay& replay, const Json& start, const JsonArray& splits, const Json& finish);

}  // namespace reality::engine
