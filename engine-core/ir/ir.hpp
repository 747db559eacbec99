#pragma once

#include "reality/engine-core/game/game.hpp"

// The IR is a game's logic as flat lists, as quest'n'click's `ir --json` prints it.
namespace reality::engine {

/// True for a document that is meant as an IR, even a broken one.
bool is_ir(const Json& document);

/// A game's JSON, and where in the IR each part of it was written.
struct ConvertedIr {
    Json game;
    /// Paths in the IR, by the path in `game`. What lies below such a path keeps its name.
    ById<std::string> origins;

    /// A path in `game`, or a message that starts with one, as the IR spells it.
    std::string in_ir_terms(std::string_view text) const;
};

/// Checks only what it needs in order to rearrange the IR.
ConvertedIr convert_ir(const Json& ir);

/// Both throw `Error` naming the IR's own path of the first thing that is wrong.
Game read_ir(const Json& ir);
/// The IR of a game, without `engine`, `provenance` and the hash of its code. An IR comes back as it is.
Json ir_of(const Json& document);

/// JSON that `read_game` takes.
Json game_from_ir(const Json& ir);

}  // namespace reality::engine
