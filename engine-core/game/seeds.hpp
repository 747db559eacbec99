#pragma once

#include "reality/engine-core/game/game.hpp"

// A seed is a code such as `WS-2F3F-AFA8`, from which a game's `remix` always makes the same world.
namespace reality::engine {

inline constexpr std::size_t seed_bytes = 5;

/// A fresh one, from `seed_bytes` random bytes.
std::string seed_from_bytes(std::string_view bytes);
/// `story`, or the code as it is written, from any way of typing it. Throws `Error` with the cause.
std::string normal_seed(std::string_view typed);

/// The variant, for `in_world`. Without a mode it is of the game's first that is not the story. Throws
/// `Error`.
Json world_of_seed(const Game& game, std::string_view seed, std::optional<std::string> mode = {});

}  // namespace reality::engine
