#pragma once

#include <vector>

#include "reality/tools/bench/workloads.hpp"

// A game's side, through reality.h. Every figure is processor time of this process, in microseconds.
namespace reality::bench {

struct ClientRound {
    /// From creating the client until every signal is taken, saved and acknowledged.
    double catch_up_us = 0;
    /// Ed25519 alone, over the same signals.
    double signature_checks_us = 0;
    /// The costliest single update of the catch-up.
    double longest_update_us = 0;
    /// One frame's calls, with a stream open and nothing to do.
    double idle_update_us = 0;
};

/// A new game catches up with all of the player's signals. Its save goes into `folder`.
ClientRound measure_client(const Server& bridge, const Player& player, const std::string& folder);

}  // namespace reality::bench
