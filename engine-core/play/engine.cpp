#include "reality/engine-core/play/engine.hpp"

#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/engine-core/play/run.hpp"
#include "reality/engine-core/save/save.hpp"

namespace reality::engine {
namespace {

// Whatever enters the ledger must read back from a save.
void check_ledger_entry(const std::optional<std::string>& player_id, std::int64_t sequence,
                        std::int64_t least) {
    if (player_id && (player_id->empty() || utf16_length(*player_id) > player_id_length_max))
        throw Error("a player's id has 1 to " + std::to_string(player_id_length_max) + " characters");
    if (sequence < least || sequence > safe_integer_max) {
        throw Error("sequence " + std::to_string(sequence) + " is not from " + std::to_string(least) +
                    " to " + std::to_string(safe_integer_max));
    }
}

}  // namespace

struct Engine::Playthrough {
    Playthrough(const Game& game, State state) : world(game, std::move(state)) {
        world.enter(world.current_room());
        world.commit();
    }

    World world;
    /// The input in progress, and the signal that it is, if it is one.
    std::optional<Run> run;
    std::optional<SignalInput> signal;
};

std::string_view to_string(Outcome outcome) {
    switch (outcome) {
        case Outcome::applied: return "applied";
        case Outcome::asking: return "asking";
        case Outcome::duplicate: return "duplicate";
        case Outcome::unknown: return "unknown";
        case Outcome::mismatch: return "mismatch";
        case Outcome::busy: return "busy";
        case Outcome::overflow: return "overflow";
        case Outcome::refused: return "refused";
    }
    return "";
}

Engine::Engine(const Game& game, Host host) : game_(&game), host_(std::move(host)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

Turn Engine::start(std::int64_t now_ms) {
    const GameStart& opening = game_->start;
    State fresh{.version = game_->save_version,
                .room = opening.room,
                .inventory = opening.inventory,
                .flags = opening.flags,
                .unlocked = opening.unlocked,
                .others = {{"started", now_ms}}};
    auto earlier = std::exchange(playthrough_, std::make_unique<Playthrough>(*game_, std::move(fresh)));
    try {
        playthrough_->run.emplace(playthrough_->world, host_).schedule_opening();
        return advance(nullptr);
    } catch (...) {
        playthrough_ = std::move(earlier);
        throw;
    }
}

Turn Engine::load(State state) {
    if (state.keep_playing) state.done = false;
    playthrough_ = std::make_unique<Playthrough>(*game_, std::move(state));
    return {.effects = {RoomEntered{playthrough_->world.state().room}}};
}

Turn Engine::receive(const SignalInput& input) {
    check_ledger_entry(input.player_id, input.sequence, 1);
    if (input.id.empty()) throw Error("a signal needs an id");
    const SignalDeclaration* declared = lookup(game_->signals, input.signal);
    if (!declared && !input.skipped) return {Outcome::unknown};
    if (!playthrough_) return {Outcome::busy};

    World& world = playthrough_->world;
    const auto& ledger = world.ledger();
    if (ledger && ledger->player_id() && input.player_id && ledger->player_id() != input.player_id)
        return {Outcome::mismatch};
    if (ledger && ledger->holds(input.id, input.sequence)) return {Outcome::duplicate};
    if (busy()) return {Outcome::busy};
    if (ledger && !ledger->has_room_for(input.sequence)) return {Outcome::overflow};

    playthrough_->signal = input;
    Run& run = playthrough_->run.emplace(world, host_);
    if (!input.skipped && (!declared->once || world.mark_seen("reality." + input.signal)))
        run.schedule_event(input.signal, world.current_room());
    return advance(nullptr);
}

Turn Engine::answer(const Answer& answer) {
    if (!playing().run) throw Error("no question is open");
    return advance(&answer);
}

Turn Engine::advance(const Answer* answer) {
    auto& [world, run, signal] = *playthrough_;
    Turn turn;
    try {
        turn = run->advance(answer);
    } catch (...) {
        world.roll_back();
        run.reset();
        signal.reset();
        throw;
    }
    if (turn.outcome == Outcome::asking) return turn;

    // The effect and the mark that says it happened become part of the save together.
    if (signal) {
        auto& ledger = world.ledger();
        if (!ledger) ledger.emplace();
        ledger->record(signal->id, signal->sequence, signal->player_id);
    }
    world.commit();
    run.reset();
    signal.reset();
    return turn;
}

void Engine::relink(const std::string& player_id, std::int64_t cursor) {
    check_ledger_entry(player_id, cursor, 0);
    if (playing().signal) throw Error("cannot relink while a signal waits for an answer");
    playing().world.ledger() = SignalLedger(player_id, cursor);
}

std::int64_t Engine::cursor() const {
    return playthrough_ && state().reality ? state().reality->cursor() : 0;
}

std::optional<std::string> Engine::player_id() const {
    return playthrough_ && state().reality ? state().reality->player_id() : std::nullopt;
}

bool Engine::busy() const {
    return !playthrough_ || playthrough_->run.has_value();
}

const State& Engine::state() const {
    return playing().world.state();
}

std::string Engine::save_text(std::int64_t now_ms) const {
    const World& world = playing().world;
    if (world.has_changes()) return engine::save_text(*game_, world.committed_state(), now_ms);
    return engine::save_text(*game_, world.state(), now_ms);
}

Engine::Playthrough& Engine::playing() const {
    if (!playthrough_) throw Error("no game has been started or loaded");
    return *playthrough_;
}

}  // namespace reality::engine
