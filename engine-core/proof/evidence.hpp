#pragma once

#include "reality/engine-core/game/game.hpp"

namespace reality::engine {

/// Whether the game carries the key under which its days and mysteries are signed.
bool has_daily_key(const Game& game);

/// The world to which a day's token, or a mystery's commitment and reveal, hold a run.
struct ProvedWorld {
    std::string seed;
    std::string mode;
    /// Only a day's token names it.
    std::optional<std::int64_t> algorithm_version;
};

/// Of a `worldEvidence` whose shape is sound. Signatures are checked when the game has the key. Throws
/// `RunRefusal`.
ProvedWorld read_evidence(const Game& game, const Field& evidence);
/// Throws `Error`.
void check_evidence_shape(const Field& evidence);

}  // namespace reality::engine
