#pragma once

#include "reality/engine-core/session/session.hpp"
#include "reality/engine-core/solver/relevance.hpp"

namespace reality::engine {

struct SignalSamples {
    std::vector<SignalInput> signals;
    /// A signal whose values can differ in more ways than these show, if any.
    std::optional<std::string> incomplete;
};

/// Each signal that matters, with each combination of values that the game can tell from the others.
SignalSamples sample_signals(const Game& game, const Relevance& relevance);

}  // namespace reality::engine
