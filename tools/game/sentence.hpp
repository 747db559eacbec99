#pragma once

#include "reality/engine-core/play/view.hpp"

// From what a player types to what the engine takes. Both functions throw `Error` with a reply for the
// player.
namespace reality::game {

/// The one of `things` that the words name: by its id, its whole name, or any words of its name.
const engine::Named& named_thing(const std::vector<engine::Named>& things, std::string_view words);

/// Reads `use the matches on the lamp`. `words` are folded, as by `fold_words`.
engine::Action read_sentence(const engine::Game& game, const engine::View& view, std::string_view words);

}  // namespace reality::game
