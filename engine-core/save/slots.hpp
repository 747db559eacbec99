#pragma once

#include <functional>
#include <memory>

#include "reality/engine-core/save/save.hpp"
#include "reality/engine-core/save/store.hpp"

namespace reality::engine {

/// Manual slots count from 1.
inline constexpr int autosave_slot = 0;
inline constexpr int manual_slots_default = 9;
inline constexpr int manual_slots_max = 999;

/// One line of a save menu.
struct SlotSummary {
    enum class Status { empty, ready, other_world, unreadable };

    int slot = 0;
    Status status = Status::empty;
    /// When `ready`. A bare state has no time.
    std::string room;
    std::optional<std::int64_t> saved_at_ms;
    /// Why it does not load; when `ready`, any warnings.
    std::string message;
};

struct SlotSave : LoadedSave {
    int slot = 0;
    /// For the player: the newest save was damaged, or content was pruned.
    std::vector<std::string> warnings;
};

/// A game's autosave and manual slots. Each holds the same envelope as an exported file.
/// Every failure throws `Error` naming the slot or the file; a save of another world throws `WorldMismatch`.
class SaveSlots {
public:
    using OpenStore = std::function<std::unique_ptr<SaveStore>(int slot)>;

    /// `auto.json`, `slot-1.json`… in a folder that exists. The game must outlive the slots.
    SaveSlots(const Game& game, const std::string& folder, int manual_slots = manual_slots_default,
              FileSystem& files = native_file_system());
    /// In the host's own stores. `files` serves export and import alone.
    SaveSlots(const Game& game, const OpenStore& open, int manual_slots = manual_slots_default,
              FileSystem& files = native_file_system());

    /// The autosave, then each manual slot. A slot that does not load is listed with the reason.
    std::vector<SlotSummary> list();
    /// Nothing when the slot is empty. Migration happens in memory: the slot stays as it is.
    std::optional<SlotSave> load(int slot);
    /// Takes `Engine::save_text`. Returns once the save is durable and has been read back.
    void save(int slot, std::string_view text);
    void clear(int slot);

    /// Copies a slot to a file, even one that this version of the game cannot load.
    void export_file(int slot, const std::string& path);
    /// Checks a file, then copies it unchanged into `slot`, or else into the first empty manual slot, so
    /// that the next autosave does not lose it. Load the result only after this returns.
    SlotSave import_file(const std::string& path, std::optional<int> slot = std::nullopt);

private:
    SaveStore& store(int slot);
    SlotSummary summary(int slot);
    int first_empty_slot();
    void write_checked(int slot, std::string_view text, const Json& document);

    const Game* game_;
    FileSystem* files_;
    std::vector<std::unique_ptr<SaveStore>> stores_;
};

}  // namespace reality::engine
