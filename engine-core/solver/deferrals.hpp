#pragma once

#include "reality/engine-core/save/state.hpp"
#include "reality/engine-core/session/session.hpp"
#include "reality/engine-core/solver/regions.hpp"

namespace reality::engine {

/// A signal or a script's step that only a few rooms can notice has the same effect whenever it comes, as
/// long as no player is near them. So a search tries it only once one is. Without this, the signals and
/// scripts of all later chapters would multiply the states of the first.
class Deferrals {
public:
    /// Signals that `keep_their_order` are never put off.
    Deferrals(const Game& game, const Concerns& concerns, const Relevance& relevance, const Regions& regions,
              bool keep_their_order);

    bool puts_off(const Input& input, const State& state) const;

private:
    const Regions& regions_;
    /// The regions that can notice each of those that are put off, by names like `signal bell`.
    ById<std::set<std::size_t>> noticing_;
};

}  // namespace reality::engine
