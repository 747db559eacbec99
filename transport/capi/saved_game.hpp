#pragma once

#include "reality/engine-core/save/store.hpp"
#include "reality/transport/capi/engine_sink.hpp"

namespace reality {

enum class Saving {
    /// For a program with no frames to keep.
    in_the_call,
    /// The text is taken in the call, and written by a thread that touches nothing else.
    in_background
};

/// The game in the world in which the save was made, if there is one.
engine::Game in_world_of_save(engine::Game game, const std::string& save_path);

/// An engine with its save file, for the client. Use it from one thread at a time.
class SavedGame final : public EngineSink {
public:
    /// Locks the save and loads it, or starts a new game. Throws `Error` naming the file.
    SavedGame(const engine::Game& game, std::string save_path, EngineSinkOptions options,
              Saving saving = Saving::in_the_call);
    SavedGame(const SavedGame&) = delete;
    SavedGame& operator=(const SavedGame&) = delete;
    /// Waits for the saves that were asked for.
    ~SavedGame() override;

    /// There was no save, and none has been written yet.
    bool is_new() const { return is_new_; }
    /// The file lacks something that the game holds.
    bool changed() const { return saved_revision_ != revision(); }
    /// Why the last save failed, or else `signal_failure`.
    const std::optional<std::string>& failure() const {
        return save_failure_ ? save_failure_ : signal_failure();
    }

    /// Saves the game as it is now, or once the write under way has ended. A failure shows in `failure`.
    void save();
    /// Notes the end of a background write, and starts the next. True while there is one.
    bool is_writing();
    void wait_for_writes();

    void begin_save() override;
    SaveProgress save_progress() override;

private:
    struct Write;

    void start_write();
    void end_write();

    std::string save_path_;
    Saving saving_;
    FileLock lock_;
    engine::FileSaveStore store_;
    bool is_new_ = false;
    std::optional<std::int64_t> saved_revision_;
    std::optional<std::string> save_failure_;

    std::unique_ptr<Write> write_;
    bool write_again_ = false;
    /// Writes are numbered, so that later ones cannot keep the client waiting for its own.
    std::int64_t writes_ended_ = 0;
    std::int64_t awaited_write_ = 0;
};

}  // namespace reality
