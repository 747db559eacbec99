#pragma once

#include "reality/engine-core/play/engine.hpp"

// The JSON that a C host exchanges with the engine. docs/c-api.md lists it, and it may only grow.
namespace reality::capi {

/// Throws `Error` naming the member that is wrong.
engine::Turn play_input(engine::Engine& game, const Field& input);

Json effect_json(const engine::Effect& effect);
Json question_json(const engine::Question& question);
Json path_json(const engine::Path& path);
JsonObject view_json(const engine::Engine& game);

}  // namespace reality::capi
