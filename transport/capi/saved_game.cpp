#include "reality/transport/capi/saved_game.hpp"

#include <atomic>
#include <thread>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/platform/files.hpp"

namespace reality {
namespace {

FileLock lock_save(const std::string& path) {
    auto lock = naming_source(path, [&] { return FileLock::try_take(path + ".lock"); });
    if (!lock) throw Error(path + ": is in use by another process; stop that one, or name another save");
    return std::move(*lock);
}

}  // namespace

engine::Game in_world_of_save(engine::Game game, const std::string& save_path) {
    try {
        if (!game.remix.is_null()) engine::read_save(game, read_json_file(save_path, engine::save_bytes_max));
    } catch (const engine::WorldMismatch& mismatch) {
        return naming_source(
            save_path, [&] { return engine::in_world(game, Field(mismatch.saved_world(), "variant")); });
    } catch (const Error&) {
        // A save that is absent or damaged is for its store to deal with, under its lock.
    }
    return game;
}

struct SavedGame::Write {
    std::int64_t revision = 0;
    /// Absent when the file already holds the game.
    std::optional<std::string> text;
    std::optional<std::string> failure;
    std::atomic<bool> ended = false;
    std::thread thread;

    void run(engine::SaveStore& store, const std::string& path) {
        try {
            if (text) {
                store.write(*text);
            } else {
                // The process that wrote the save may have died between its rename and this step.
                native_file_system().sync_folder_of(path);
            }
        } catch (const std::exception& error) {
            failure = error.what();
        }
        ended = true;
    }
};

SavedGame::SavedGame(const engine::Game& game, std::string save_path, EngineSinkOptions options,
                     Saving saving)
    : EngineSink(game, std::move(options)),
      save_path_(std::move(save_path)),
      saving_(saving),
      lock_(lock_save(save_path_)),
      store_(save_path_) {
    const auto stored = store_.read();
    is_new_ = !stored;
    if (!stored) {
        start();
        return;
    }
    if (stored->warning) warn(*stored->warning);
    load(stored->document, stored->source);
    if (!stored->warning) saved_revision_ = revision();
}

SavedGame::~SavedGame() {
    wait_for_writes();
}

void SavedGame::save() {
    if (is_writing()) {
        write_again_ = true;
        return;
    }
    start_write();
}

void SavedGame::start_write() {
    write_ = std::make_unique<Write>();
    write_->revision = revision();
    try {
        if (changed()) write_->text = save_text();
        if (saving_ == Saving::in_background) {
            write_->thread = std::thread([this, write = write_.get()] { write->run(store_, save_path_); });
            return;
        }
        write_->run(store_, save_path_);
    } catch (const std::exception& error) {
        write_->failure = save_path_ + ": " + error.what();
    }
    end_write();
}

void SavedGame::end_write() {
    if (write_->thread.joinable()) write_->thread.join();
    save_failure_ = std::move(write_->failure);
    if (!save_failure_) {
        saved_revision_ = write_->revision;
        is_new_ = false;
    }
    write_.reset();
    ++writes_ended_;
    if (std::exchange(write_again_, false)) start_write();
}

bool SavedGame::is_writing() {
    if (write_ && write_->ended) end_write();
    return write_ != nullptr;
}

void SavedGame::wait_for_writes() {
    while (write_) end_write();
}

void SavedGame::begin_save() {
    // A write that is already under way may lack what the client wants saved.
    const bool follows_another = is_writing();
    awaited_write_ = writes_ended_ + (follows_another ? 2 : 1);
    if (follows_another) {
        write_again_ = true;
    } else {
        start_write();
    }
}

SaveProgress SavedGame::save_progress() {
    is_writing();
    if (writes_ended_ < awaited_write_) return SaveProgress::pending;
    return save_failure_ ? SaveProgress::failed : SaveProgress::durable;
}

}  // namespace reality
