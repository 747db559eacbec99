#pragma once

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/save/state.hpp"

namespace reality::engine {

inline constexpr std::size_t save_bytes_max = std::size_t{16} << 20;

struct MigrationReport {
    std::int64_t from_version = 0;
    /// Such as `renamed flag "lit" to "lamp_lit"` and `dropped item "rope"`.
    std::vector<std::string> changes;
};

struct SaveReport {
    /// 4, 3, or nothing for a bare state.
    std::optional<int> schema;
    std::int64_t stored_version = 0;
    /// The digest of the state before migration and pruning.
    std::string stored_digest;
    std::vector<MigrationReport> migrations;
    /// What the game no longer has, such as `state.inventory "rope"`.
    std::vector<std::string> pruned;
};

struct LoadedSave {
    /// Ready for `Engine::load`, which fills the defaults and counts a visit to the room.
    State state;
    SaveReport report;
};

/// Validates, migrates and prunes an envelope of schema 4 or 3, or a bare state. Throws `Error` naming the
/// JSON path when the save is malformed, or belongs to another game, another world or a newer version.
LoadedSave read_save(const Game& game, const Json& document);

/// The text of a save file: an envelope of schema 4.
std::string save_text(const Game& game, const State& state, std::int64_t now_ms);

}  // namespace reality::engine
