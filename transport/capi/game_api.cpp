#include "reality/codec/json/write.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/engine-core/session/replay.hpp"
#include "reality/transport/capi/boundary.hpp"
#include "reality/transport/capi/game_json.hpp"
#include "reality/transport/capi/hosted_game.hpp"

using namespace reality;
using namespace reality::capi;

constexpr std::size_t input_bytes_max = 65'536;

reality_game* reality_game_create(const char* content, const char* options) {
    return guarded_pointer([&] {
        Json document = parse_argument(content, "content", engine::game_bytes_max);
        const Json chosen = parse_options(options, engine::game_bytes_max);
        return new reality_game{
            .hosted = std::make_shared<HostedGame>(std::move(document), Field(chosen, "options"))};
    });
}

void reality_game_destroy(reality_game* game) {
    if (game) guarded([&] { game->hosted->flush(); });
    delete game;
}

int32_t reality_game_start(reality_game* game) {
    return guarded([&] { hosted_in(game).sink().start(); });
}

int32_t reality_game_load(reality_game* game, const char* save) {
    return guarded([&] {
        EngineSink& sink = hosted_in(game).sink();
        sink.load(parse_argument(save, "save", engine::save_bytes_max), "save");
    });
}

int32_t reality_game_update(reality_game* game, int32_t elapsed_ms) {
    return guarded([&] {
        if (elapsed_ms < 0) throw Error("elapsed_ms: expected 0 or more, got " + std::to_string(elapsed_ms));
        hosted_in(game).update(elapsed_ms, steady_clock_ms());
    });
}

int32_t reality_game_input(reality_game* game, const char* input) {
    return guarded([&] {
        HostedGame& hosted = hosted_in(game);
        const Json document = parse_argument(input, "input", input_bytes_max);
        hosted.input(Field(document, "input"));
    });
}

const char* reality_game_next_effect(reality_game* game) {
    return guarded_pointer([&] {
        auto effect = hosted_in(game).take_effect();
        return effect ? lend(game, std::move(*effect)) : nullptr;
    });
}

const char* reality_game_view(reality_game* game) {
    return guarded_pointer([&] { return lend(game, compact_json(hosted_in(game).view())); });
}

const char* reality_game_path(reality_game* game, const char* to) {
    return guarded_pointer([&] {
        const engine::Engine& playing = hosted_in(game).playing();
        const Json aim = parse_argument(to, "to", input_bytes_max);
        const engine::Path path = aim.is_string() ? playing.path_to(aim.as_string())
                                                  : playing.path_to(engine::read_place(Field(aim, "to")));
        return lend(game, compact_json(path_json(path)));
    });
}

const char* reality_game_target_at(reality_game* game, double x, double y) {
    return guarded_pointer([&] {
        return lend(game, hosted_in(game).playing().target_at({x, y}).value_or(""));
    });
}

const char* reality_game_save(reality_game* game) {
    return guarded_pointer([&] {
        hosted_in(game).playing();
        return lend(game, hosted_in(game).sink().save_text());
    });
}

const char* reality_game_player_id(reality_game* game) {
    return guarded_pointer([&] { return lend(game, hosted_in(game).playing().player_id().value_or("")); });
}

const char* reality_game_session(reality_game* game) {
    return guarded_pointer([&] {
        const engine::Session* session = hosted_in(game).playing().session();
        if (!session) throw Error(R"(no session is recorded: create the game with "recordsSession": true)");
        return lend(game, engine::session_text(*session, wall_clock_ms()));
    });
}

const char* reality_game_run(reality_game* game) {
    return guarded_pointer([&] { return lend(game, hosted_in(game).sealed_run().value_or("")); });
}

const char* reality_game_replay(reality_game* game, const char* session) {
    return guarded_pointer([&] {
        const engine::Game& content = hosted_in(game).content();
        const Json document = parse_argument(session, "session", engine::session_bytes_max);
        const engine::Replay replay = naming_source(
            "session", [&] { return engine::replay_session(content, engine::read_session(document)); });
        JsonObject result{{"digest", engine::state_digest(replay.state)}};
        result.set_present("difference",
                           replay.divergence ? replay.divergence->message : replay.journal_difference);
        return lend(game, compact_json(result));
    });
}
