#include "reality/tools/game/saved_game.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/tools/game/commands.hpp"

namespace reality::game {
namespace {

FileLock lock_save(const std::string& path) {
    auto lock = naming_source(path, [&] { return FileLock::try_take(path + ".lock"); });
    if (!lock) throw Error(path + ": is in use by another process; stop that one, or name another save");
    return std::move(*lock);
}

double draw_at_random() {
    double draw = 0;
    for (const char byte : random_bytes(6)) draw = (draw + static_cast<unsigned char>(byte)) / 256;
    return draw;
}

Receipt receipt_of(engine::Outcome outcome) {
    switch (outcome) {
        case engine::Outcome::applied: return Receipt::taken;
        case engine::Outcome::duplicate: return Receipt::duplicate;
        case engine::Outcome::unknown: return Receipt::unknown;
        case engine::Outcome::mismatch: return Receipt::mismatch;
        case engine::Outcome::overflow: return Receipt::overflow;
        case engine::Outcome::asking:
        case engine::Outcome::refused:
        case engine::Outcome::busy: break;
    }
    return Receipt::busy;
}

}  // namespace

SavedGame::SavedGame(const engine::Game& game, std::string game_path, std::string save_path)
    : game_path_(std::move(game_path)),
      save_path_(std::move(save_path)),
      lock_(lock_save(save_path_)),
      store_(save_path_),
      engine_(game, {.draw = draw_at_random}) {
    const auto stored = store_.read();
    is_new_ = !stored;
    changed_ = !stored || stored->warning;
    if (!stored) {
        naming_source(game_path_, [&] { engine_.start(wall_clock_ms()); });
        return;
    }
    if (stored->warning) print_note(ClientLogLevel::warning, *stored->warning);
    naming_source(stored->source, [&] {
        engine::LoadedSave loaded = engine::read_save(game, stored->document);
        for (const std::string& pruned : loaded.report.pruned)
            print_note(ClientLogLevel::warning, stored->source + ": the game no longer has " + pruned);
        engine_.load(std::move(loaded.state));
    });
}

std::optional<SavePosition> SavedGame::position() {
    return SavePosition{.player_id = engine_.player_id(), .cursor = engine_.cursor()};
}

Receipt SavedGame::receive(const Delivery& delivery) {
    if (failure_) return Receipt::busy;
    const Signal& signal = delivery.signal;
    engine::SignalInput input{
        .id = signal.id, .sequence = signal.sequence, .signal = signal.name, .player_id = signal.player_id};
    if (delivery.skipped) input.skipped = verdict_code(*delivery.skipped);
    try {
        const Receipt receipt = receipt_of(engine_.receive(input).outcome);
        if (receipt == Receipt::taken) changed_ = true;
        return receipt;
    } catch (const Error& error) {
        failure_ = game_path_ + ": " + error.what() + "; signal " + std::to_string(signal.sequence) + ", " +
                   in_quotes(signal.name) + ", stays on the bridge until the game can apply it";
        return Receipt::busy;
    }
}

void SavedGame::reposition(const std::string& player_id, std::int64_t cursor) {
    engine_.relink(player_id, cursor);
    changed_ = true;
}

void SavedGame::begin_save() {
    try {
        if (changed_) {
            store_.write(engine_.save_text(wall_clock_ms()));
        } else {
            // The process that wrote the save may have died between its rename and this step.
            native_file_system().sync_folder_of(save_path_);
        }
        is_new_ = changed_ = false;
        progress_ = SaveProgress::durable;
    } catch (const Error& error) {
        failure_ = error.what();
        progress_ = SaveProgress::failed;
    }
}

SaveProgress SavedGame::save_progress() {
    return progress_;
}

}  // namespace reality::game
