#pragma once

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/proof/verify.hpp"

namespace reality {

/// For `verify_run`. `keys` is the answer of the bridge's `/v1/keys`. Throws `Error` when it holds no key.
engine::CheckSignal signal_checker(const Json& keys, const engine::Game& game);

}  // namespace reality
