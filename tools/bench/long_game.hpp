#pragma once

#include "reality/codec/json/json.hpp"

namespace reality::bench {

/// A game of that many chapters, each a copy of `game` under other ids. One chapter's ending takes the
/// players to the next.
Json long_game(const Json& game, int chapters);

}  // namespace reality::bench
