#pragma once

#include "reality/bridge/ledger/ledger.hpp"

// How the goals and the open votes stand, for the operator.
namespace reality::bridge {

/// Each goal with its latest totals: one player's, or else anybody's.
JsonArray describe_goals(const Ledger& ledger, std::optional<PlayerKey> player = std::nullopt);

/// Those that end soonest, each with its options from the leading one down.
JsonArray describe_votes(const Ledger& ledger);

}  // namespace reality::bridge
