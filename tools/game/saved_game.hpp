#pragma once

#include "reality/engine-core/play/engine.hpp"
#include "reality/engine-core/save/store.hpp"
#include "reality/transport/client/sink.hpp"

namespace reality::game {

/// Joins the engine and its save file to the client. With no frames to keep, it saves in the call.
class SavedGame final : public SignalSink {
public:
    /// Locks the save and loads it, or starts a new game. Throws `Error` naming the file.
    SavedGame(const engine::Game& game, std::string game_path, std::string save_path);

    /// There was no save, and none has been written yet.
    bool is_new() const { return is_new_; }
    /// The file lacks something that the game holds.
    bool changed() const { return changed_; }
    /// Why the game cannot go on: a listener or the disk failed. It then takes no more signals.
    const std::optional<std::string>& failure() const { return failure_; }

    std::optional<SavePosition> position() override;
    Receipt receive(const Delivery& delivery) override;
    void reposition(const std::string& player_id, std::int64_t cursor) override;
    void begin_save() override;
    SaveProgress save_progress() override;

private:
    std::string game_path_;
    std::string save_path_;
    FileLock lock_;
    engine::FileSaveStore store_;
    engine::Engine engine_;
    bool is_new_ = false;
    bool changed_ = false;
    SaveProgress progress_ = SaveProgress::pending;
    std::optional<std::string> failure_;
};

}  // namespace reality::game
