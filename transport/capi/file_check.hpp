#pragma once

#include "reality/engine-core/authoring/companions.hpp"

namespace reality {

/// What helps to check a file. Each may be left out.
struct FileContext {
    /// Without its folder. It tells the kind of a file whose content does not.
    std::string name;
    /// The game or IR whose ids the file names.
    Json game;
    /// For a file that is a game: gives the table for `add_layouts`.
    std::function<Json(const engine::Game&)> layouts_of;
    engine::FindAsset find_asset;
};

/// Any file of a game or its players. Throws `Error` for a kind that is read only up to its first mistake.
engine::FileCheck check_file(const Json& document, const FileContext& context);

}  // namespace reality
