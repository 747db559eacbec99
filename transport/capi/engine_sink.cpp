#include "reality/transport/capi/engine_sink.hpp"

#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/proof/recorder.hpp"
#include "reality/engine-core/save/save.hpp"

namespace reality {
namespace {

double draw_at_random() {
    double draw = 0;
    for (const char byte : random_bytes(6)) draw = (draw + static_cast<unsigned char>(byte)) / 256;
    return draw;
}

engine::Host host_of(const EngineSinkOptions& options) {
    engine::Host host = options.recorder ? options.recorder->host(options.host) : options.host;
    if (!host.draw && !host.seed) host.draw = draw_at_random;
    return host;
}

Receipt receipt_of(engine::Outcome outcome) {
    switch (outcome) {
        case engine::Outcome::applied: return Receipt::taken;
        case engine::Outcome::duplicate: return Receipt::duplicate;
        case engine::Outcome::unknown: return Receipt::unknown;
        case engine::Outcome::mismatch: return Receipt::mismatch;
        case engine::Outcome::overflow: return Receipt::overflow;
        case engine::Outcome::asking: return Receipt::begun;
        default: return Receipt::busy;
    }
}

}  // namespace

ClientOptions client_options_for(const engine::Game& game, ClientOptions options) {
    options.game_id = game.id;
    for (const auto& [id, declaration] : game.signals) options.signals.insert(id);
    options.values = game.signal_values;
    return options;
}

engine::SignalInput signal_input(const Signal& signal) {
    return {.id = signal.id,
            .sequence = signal.sequence,
            .signal = signal.name,
            .player_id = signal.player_id,
            .source = signal.source,
            .received_at_ms = signal.received_at_ms,
            .evidence_hash = signal.evidence_hash,
            .values = signal.values};
}

EngineSink::EngineSink(const engine::Game& game, EngineSinkOptions options)
    : game_(game), options_(std::move(options)), engine_(game, host_of(options_)) {}

void EngineSink::start() {
    begin(naming_source(options_.game_name, [&] {
        const std::int64_t now_ms = wall_clock_ms();
        if (options_.recorder) options_.recorder->begin(steady_clock_ms());
        return options_.checkpoint ? engine_.start_at(*options_.checkpoint, now_ms) : engine_.start(now_ms);
    }));
}

void EngineSink::load(const Json& save, const std::string& source) {
    begin(naming_source(source, [&] {
        engine::LoadedSave loaded = engine::read_save(game_, save);
        const std::string lost = source + ": the game no longer has ";
        for (const std::string& pruned : loaded.report.pruned) warn(lost + pruned);
        return resume(std::move(loaded.state));
    }));
}

void EngineSink::load(engine::State state) {
    begin(resume(std::move(state)));
}

engine::Turn EngineSink::resume(engine::State state) {
    if (options_.recorder) options_.recorder->note_load(engine_, state);
    return engine_.load(std::move(state));
}

void EngineSink::begin(engine::Turn turn) {
    in_progress_ = true;
    asking_.reset();
    note_change();
    if (options_.on_turn) options_.on_turn(std::move(turn));
}

void EngineSink::note_change() {
    ++revision_;
    signal_failure_.reset();
    if (options_.recorder) options_.recorder->note_progress(engine_, steady_clock_ms());
}

std::string EngineSink::save_text(bool is_manual) {
    std::string text = engine_.save_text(wall_clock_ms());
    if (options_.recorder) options_.recorder->note_save(engine_, text, is_manual, steady_clock_ms());
    return text;
}

void EngineSink::warn(const std::string& line) const {
    if (options_.log) options_.log(ClientLogLevel::warning, line);
}

std::optional<SavePosition> EngineSink::position() {
    if (!in_progress_) return std::nullopt;
    if (asking_) return asking_->position_before;
    return SavePosition{.player_id = engine_.player_id(), .cursor = engine_.cursor()};
}

Receipt EngineSink::receive(const Delivery& delivery) {
    if (signal_failure_ || engine_.busy()) return Receipt::busy;
    const Signal& signal = delivery.signal;
    const bool has_asked = asking_ && asking_->sequence == signal.sequence;
    asking_.reset();
    auto position_before = position();

    engine::SignalInput input = signal_input(signal);
    if (delivery.skipped) {
        input.skipped = wire::verdict_code(*delivery.skipped);
        input.values = {};
    }
    engine::Turn turn;
    try {
        turn = engine_.receive(input);
    } catch (const Error& error) {
        signal_failure_ = options_.game_name + ": " + error.what() + "; signal " +
                          std::to_string(signal.sequence) + ", " + in_quotes(signal.name) +
                          ", stays on the bridge until the game can apply it";
        return Receipt::busy;
    }

    const engine::Outcome outcome = turn.outcome;
    if (outcome == engine::Outcome::duplicate && has_asked) {
        note_change();
        return Receipt::taken;
    }
    const bool is_taken = outcome == engine::Outcome::applied || outcome == engine::Outcome::asking;
    if (is_taken && options_.recorder != nullptr) options_.recorder->note_signal(input, delivery.jws);
    const bool is_declined = turn.is_declined;
    if (outcome == engine::Outcome::asking) asking_ = Asking{signal.sequence, std::move(position_before)};
    if (outcome == engine::Outcome::applied) note_change();
    if (is_taken && options_.on_turn) options_.on_turn(std::move(turn));
    return is_declined ? Receipt::declined : receipt_of(outcome);
}

void EngineSink::reposition(const std::string& player_id, std::int64_t cursor) {
    engine_.relink(player_id, cursor);
    asking_.reset();
    note_change();
}

}  // namespace reality
