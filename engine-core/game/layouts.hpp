#pragma once

#include "reality/engine-core/game/game.hpp"

namespace reality::engine {

/// `table` holds layouts by the id of their room; a room without one has only the default entry. Throws
/// `Error` naming the JSON path.
void add_layouts(Game& game, const Field& table);

/// Such a table, of the files `<room>.json` in a folder. Throws `Error` naming the file, and when there is
/// none.
Json read_layout_files(const Game& game, const std::string& folder);

}  // namespace reality::engine
