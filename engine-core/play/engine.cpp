#include "reality/engine-core/play/engine.hpp"

#include <algorithm>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/unicode.hpp"
#include "reality/engine-core/play/pace.hpp"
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

Turn refused(std::string reason) {
    return {.outcome = Outcome::refused, .refusal = std::move(reason)};
}

}  // namespace

struct Engine::Live {
    Live(const Game& game, const Host& host, State state, const SessionStart& start, const Live* earlier)
        : playthrough(game, host, std::move(state), start, earlier ? &earlier->playthrough : nullptr) {}

    Turn after(Turn turn) {
        if (turn.changed && turn.outcome == Outcome::applied)
            pace.forget(playthrough.run().restarted_scripts());
        return turn;
    }

    Playthrough playthrough;
    Pace pace;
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

Turn Engine::begin(State state, const SessionStart& start) {
    auto live = std::make_unique<Live>(*game_, host_, std::move(state), start, live_.get());
    Turn turn = start.kind == SessionStart::Kind::new_game ? live->playthrough.play(input::Start{})
                                                           : live->playthrough.arrive();
    live_ = std::move(live);
    return turn;
}

Turn Engine::start(std::int64_t now_ms) {
    return begin(first_state(*game_, {}, now_ms), {});
}

Turn Engine::start_at(const std::string& checkpoint, std::int64_t now_ms) {
    const SessionStart start{SessionStart::Kind::checkpoint, checkpoint};
    return begin(first_state(*game_, start, now_ms), start);
}

Turn Engine::load(State state) {
    if (state.guided != opening_mark()) return begin(std::move(state), {SessionStart::Kind::load});
    // Saved while the opening waited for an answer, so none of the opening is in it.
    State fresh = first_state(*game_, {}, 0);
    fresh.reality = std::move(state.reality);
    fresh.reports = std::move(state.reports);
    fresh.others = std::move(state.others);
    return begin(std::move(fresh), {});
}

std::optional<Turn> Engine::refusal_of_any_input() const {
    if (busy())
        return Turn{.outcome = Outcome::busy, .refusal = live_ ? "a question is open" : "no game is started"};
    return state().done ? std::optional(refused("the game has ended")) : std::nullopt;
}

Turn Engine::play(const Input& input) {
    if (auto refusal = refusal_of_any_input()) return std::move(*refusal);
    if (const auto* act = std::get_if<input::Act>(&input)) {
        if (auto objection = live_->playthrough.world().objection_to(act->action))
            return refused(std::move(*objection));
    }
    return live_->after(live_->playthrough.play(input));
}

Turn Engine::act(const Action& action) {
    return play(input::Act{action});
}

Turn Engine::travel(const std::string& place) {
    return play(input::Travel{place});
}

Turn Engine::open_map() {
    return play(input::OpenMap{});
}

Turn Engine::switch_player(const std::string& player) {
    return play(input::Switch{player});
}

Turn Engine::walk(Point to) {
    if (auto refusal = refusal_of_any_input()) return std::move(*refusal);
    World& world = live_->playthrough.world();
    world.move(state().active, world.current_room(), path_to(to).end());
    world.commit();
    return {.changed = true};
}

Path Engine::path_to(Point to) const {
    const World& world = playing().playthrough.world();
    return world.path_in(world.current_room(), world.position(), to);
}

Path Engine::path_to(const std::string& target) const {
    const World& world = playing().playthrough.world();
    if (!world.kind_of_target(target)) throw Error("there is no " + in_quotes(target) + " here");
    const std::optional<Point> to = world.approach_point(world.current_room(), target);
    if (!to)
        throw Error("the layout of room " + in_quotes(state().room) + " has no place for " +
                    in_quotes(target));
    return path_to(*to);
}

std::optional<std::string> Engine::target_at(Point point) const {
    return playing().playthrough.world().target_at(point);
}

Turn Engine::tick(std::int64_t elapsed_ms) {
    if (elapsed_ms < 0) throw Error("elapsed time cannot be negative");
    return live_ ? live_->pace.tick(live_->playthrough, std::min(elapsed_ms, safe_integer_max)) : Turn();
}

Turn Engine::receive(const SignalInput& input) {
    check_ledger_entry(input.player_id, input.sequence, 1);
    if (input.id.empty() || input.signal.empty()) throw Error("a signal needs an id and a name");
    if (live_) return live_->after(live_->playthrough.play(input));
    return {input.skipped || game_->signals.contains(input.signal) ? Outcome::busy : Outcome::unknown};
}

Turn Engine::answer(const Answer& answer) {
    const std::optional<Question>& open = playing().playthrough.run().question();
    if (!open) throw Error("no question is open");
    if (open->kind == Question::Kind::map && answer.value && !lists(open->options, *answer.value)) {
        Turn turn = refused("place " + in_quotes(*answer.value) + " is not on the map");
        turn.question = open;
        return turn;
    }
    return live_->after(live_->playthrough.answer(answer));
}

void Engine::relink(const std::string& player_id, std::int64_t cursor) {
    check_ledger_entry(player_id, cursor, 0);
    playing().playthrough.relink(player_id, cursor);
}

std::int64_t Engine::cursor() const {
    return live_ && state().reality ? state().reality->cursor() : 0;
}

std::optional<std::string> Engine::player_id() const {
    return live_ && state().reality ? state().reality->player_id() : std::nullopt;
}

ReportBook* Engine::report_book() {
    return live_ ? live_->playthrough.world().report_book() : nullptr;
}

bool Engine::busy() const {
    return !live_ || live_->playthrough.run().question().has_value();
}

std::optional<Question> Engine::question() const {
    return live_ ? live_->playthrough.run().question() : std::nullopt;
}

std::optional<Question> Engine::guide() const {
    const command::Guide* waiting = busy() ? nullptr : live_->playthrough.run().guide();
    if (!waiting) return std::nullopt;
    return Question{Question::Kind::guide, waiting->target, {}, waiting->verb};
}

View Engine::view() const {
    return playing().playthrough.world().view();
}

const Session* Engine::session() const {
    return live_ ? live_->playthrough.session() : nullptr;
}

const State& Engine::state() const {
    return playing().playthrough.world().state();
}

std::string Engine::save_text(std::int64_t now_ms) const {
    const World& world = playing().playthrough.world();
    if (world.has_changes()) return engine::save_text(*game_, world.committed_state(), now_ms);
    return engine::save_text(*game_, world.state(), now_ms);
}

Engine::Live& Engine::playing() const {
    if (!live_) throw Error("no game has been started or loaded");
    return *live_;
}

}  // namespace reality::engine
