#include "reality/transport/capi/hosted_game.hpp"

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/transport/capi/boundary.hpp"
#include "reality/transport/capi/game_json.hpp"

namespace reality::capi {
namespace {

class HostSavedGame final : public EngineSink {
public:
    HostSavedGame(const engine::Game& game, EngineSinkOptions options, HostSave& save)
        : EngineSink(game, std::move(options)), save_(save) {}

    void begin_save() override { save_.request(); }
    SaveProgress save_progress() override { return save_.progress(); }

private:
    HostSave& save_;
};

engine::RunOptions read_run_options(const Field& run, const std::optional<std::string>& world_seed) {
    run.allow_only({"category", "evidence", "fingerprint", "inputsUsed"});
    return {.category = run["category"].string(),
            .entropy = random_bytes(engine::run_entropy_bytes),
            .world_seed = world_seed,
            .evidence = run.json()["evidence"],
            .fingerprint = run.json()["fingerprint"],
            .inputs_used = engine::read_ids(run["inputsUsed"])};
}

}  // namespace

HostedGame::HostedGame(Json document, const Field& options)
    : document_(std::move(document)),
      layouts_(options.json()["layouts"]),
      content_(naming_source("content", [&] { return engine::read_game(document_); })) {
    options.allow_only({"savePath", "answersQuestions", "recordsSession", "seed", "layouts", "world", "run"});
    const std::string path = options["savePath"] ? options["savePath"].string(1) : "";
    if (path.find('\0') != std::string::npos) options["savePath"].expected("a path with no zero character");
    if (options["layouts"]) engine::add_layouts(content_, options["layouts"]);
    choose_world(options);
    EngineSinkOptions chosen{.game_name = "content",
                             .recorder = recorder_ ? &*recorder_ : nullptr,
                             .on_turn = [this](const engine::Turn& turn) { show(turn); },
                             .log = [this](ClientLogLevel, std::string_view line) { add_warning(line); }};
    chosen.host.answers_questions = options["answersQuestions"].boolean_or(false);
    chosen.host.records_session = options["recordsSession"].boolean_or(false);
    chosen.host.seed = options["seed"].optional_string();
    chosen.host.on_rollover = [this](const engine::Session& session) {
        add_effect(JsonObject{{"type", "session"}, {"text", engine::session_text(session, wall_clock_ms())}});
    };
    if (path.empty()) {
        sink_ = std::make_unique<HostSavedGame>(content_, std::move(chosen), host_save_);
        return;
    }
    auto file = std::make_unique<SavedGame>(content_, path, std::move(chosen), Saving::in_background);
    file_ = file.get();
    sink_ = std::move(file);
}

void HostedGame::choose_world(const Field& options) {
    const Field world = options["world"];
    if (world) world.allow_only({"seed", "mode"});
    const std::optional<std::string> seed = world ? std::optional(world["seed"].string()) : std::nullopt;
    const std::optional<std::string> mode = world["mode"].optional_string();
    Json variant;
    if (const Field run = options["run"]) {
        if (mode || options["seed"])
            run.fail("its category chooses the mode of the world, and the seed of the draws");
        const engine::RunOptions chosen = read_run_options(run, seed);
        variant =
            naming_source(run.path(), [&] { return recorder_.emplace(document_, content_, chosen).world(); });
    } else if (seed) {
        variant = naming_source(world.path(), [&] { return engine::world_of_seed(content_, *seed, mode); });
    }
    if (!variant.is_null()) {
        content_ = engine::in_world(std::move(content_), Field(variant, "variant"));
    } else if (options["savePath"]) {
        content_ = in_world_of_save(std::move(content_), options["savePath"].string());
    }
}

engine::Engine& HostedGame::playing() {
    if (!sink_->in_progress()) throw Error("no game is in progress: start or load one first");
    return sink_->engine();
}

void HostedGame::update(std::int64_t elapsed_ms, std::int64_t now_ms) {
    if (!sink_->in_progress()) return;
    const auto& failure = file_ ? file_->failure() : sink_->signal_failure();
    if (failure && *failure != failure_shown_) add_warning(failure_shown_ = *failure);

    const engine::Turn turn = playing().tick(elapsed_ms);
    if (turn.changed) sink_->note_change();
    show(turn);

    if (file_ && !file_->is_writing() && file_->changed() && now_ms >= next_autosave_ms_) {
        next_autosave_ms_ = now_ms + autosave_interval_ms;
        file_->save();
    }
}

void HostedGame::input(const Field& input) {
    const engine::Turn turn = play_input(playing(), input);
    if (turn.outcome == engine::Outcome::refused || turn.outcome == engine::Outcome::busy)
        throw Error(turn.refusal);
    if (turn.outcome == engine::Outcome::applied) sink_->note_change();
    show(turn);
}

Json HostedGame::view() {
    JsonObject view = view_json(playing());
    if (file_) view.set("saved", !file_->changed());
    return view;
}

std::optional<std::string> HostedGame::sealed_run() {
    if (!recorder_) throw Error(R"(no run is recorded: create the game with "run")");
    return recorder_->seal(playing());
}

void HostedGame::flush() {
    if (!file_) return;
    // Timers and waits run on without counting as a change.
    file_->note_change();
    file_->save();
    file_->wait_for_writes();
}

std::optional<std::string> HostedGame::take_effect() {
    if (effects_.empty()) return std::nullopt;
    std::string effect = std::move(effects_.front());
    effects_.pop_front();
    return effect;
}

void HostedGame::attach_client() {
    if (has_client_.exchange(true)) throw Error("game: already has a client; destroy that one first");
    host_save_ = {};
}

void HostedGame::show(const engine::Turn& turn) {
    for (const engine::Effect& effect : turn.effects) add_effect(effect_json(effect));
    for (const std::string& failure : turn.failures) add_warning(failure);
    if (turn.question) add_effect(question_json(*turn.question));
    if (turn.changed || turn.moved) add_effect(JsonObject{{"type", "changed"}});
}

void HostedGame::add_effect(const Json& effect) {
    if (effects_.size() == effects_max) effects_.pop_front();
    effects_.push_back(compact_json(effect));
}

void HostedGame::add_warning(std::string_view text) {
    add_effect(JsonObject{{"type", "warning"}, {"text", text}});
}

HostedGame& hosted_in(reality_game* game) {
    return *required(game, "game")->hosted;
}

const char* lend(reality_game* game, std::string text) {
    game->text = std::move(text);
    return game->text.c_str();
}

}  // namespace reality::capi
