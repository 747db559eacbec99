#pragma once

#include <memory>

#include "reality/codec/error.hpp"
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
    std::optional<std::int64_t> saved_at_ms;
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

/// The save belongs to another of the game's worlds. Build that one with `in_world`, and read again.
class WorldMismatch : public Error {
public:
    WorldMismatch(const std::string& message, Json saved_world)
        : Error(message), saved_world_(std::make_shared<const Json>(std::move(saved_world))) {}

    const Json& saved_world() const { return *saved_world_; }

private:
    std::shared_ptr<const Json> saved_world_;  // Copying an exception must not throw.
};

/// Validates, migrates and prunes an envelope of schema 4 or 3, a bare state, or a browser's slot record
/// around either. Throws `Error` naming the JSON path when the save is malformed, or belongs to another
/// game or a newer version; throws `WorldMismatch` when it belongs to another world.
LoadedSave read_save(const Game& game, const Json& document);
/// The same, with `source` in front of each message. Unlike `naming_source`, it keeps a `WorldMismatch`.
LoadedSave read_save(const Game& game, const Json& document, const std::string& source);

/// True for a document that is meant as a save of any of those forms.
bool is_save(const Json& document);
/// The checks that need no game. Nothing is migrated or pruned.
LoadedSave read_save_shape(const Json& document);

/// One line for the player that lists all that was pruned; nothing when nothing was.
std::optional<std::string> pruning_warning(const SaveReport& report);

/// The text of a save file: an envelope of schema 4.
std::string save_text(const Game& game, const State& state, std::int64_t now_ms);

}  // namespace reality::engine
