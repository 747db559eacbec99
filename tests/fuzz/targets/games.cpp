// Games, saves and sessions: each is read, played and written again.
#include <algorithm>
#include <array>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/authoring/check.hpp"
#include "reality/engine-core/play/engine.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/engine-core/session/replay.hpp"
#include "reality/tests/fuzz/targets/target.hpp"

namespace reality::fuzz {
namespace {

constexpr std::string_view small_game = R"({"id":"hut","saveVersion":1,"hero":"ann",
"characters":{"ann":{},"cat":{"room":"hall"}},"items":{"key":{},"rope":{}},"verbs":[{"id":"look","label":"Look"}],
"map":{"places":{"roof":{"room":"loft"}}},"reality":{"signals":[{"id":"go","source":"hook","once":false}]},
"events":[{"on":"go","do":[{"inc":"n"},{"if":{"all":["n","!m"]},"then":[{"set":"m"}],"else":["No."]},
{"cycle":[["A."],["B."]]},{"prop":["hall.door","open"]},{"startTimer":"t","ms":50,"event":"late"}]}],
"rooms":[{"id":"hall","props":{"door":{"states":{"shut":"-","open":"-"}}},"actors":{"puss":{"char":"cat"}},
"exits":{"up":{"to":"loft"}},"on":[{"verb":"look","a":"door","do":[{"say":["cat","Mew."]}]}]},
{"id":"loft","onEnter":[{"once":["Dusty."]}]}],"start":{"room":"hall","inventory":["key"],"flags":{"n":2}}})";

const engine::Game& example_game() {
    static const engine::Game game = engine::read_game(parse_json(example_game_text()));
    return game;
}

void play_a_little(engine::Engine& playing) {
    const engine::Game& game = playing.game();
    for (const auto& [name, declaration] : game.signals) {
        const std::int64_t sequence = std::min(playing.cursor() + 1, safe_integer_max);
        playing.receive({"s-" + std::to_string(sequence), sequence, name, "p-1"});
    }
    playing.tick(100);
    for (const engine::TargetView& target : playing.view().targets) {
        if (!game.verbs.empty()) playing.act({game.verbs.front().id, target.id});
    }
    const std::string saved = playing.save_text(fixed_now_ms);
    without_refusal([&] { return engine::read_save(game, parse_json(saved)); });
}

void fuzz_game(std::string_view input) {
    const Json document = parse_json(input);
    engine::check_game(document);
    const engine::Game game = engine::read_game(document);
    engine::Engine playing(game);
    playing.start(fixed_now_ms);
    play_a_little(playing);
}

Inputs game_seeds() {
    return {std::string(small_game), compact_json(parse_json(example_game_text()))};
}

engine::Engine played_example() {
    engine::Engine playing(example_game(), {.records_session = true});
    playing.start(fixed_now_ms);
    play_a_little(playing);
    return playing;
}

void fuzz_save(std::string_view input) {
    engine::LoadedSave save = engine::read_save(example_game(), parse_json(input));
    engine::Engine playing(example_game());
    playing.load(std::move(save.state));
    play_a_little(playing);
}

Inputs save_seeds() {
    const Json save = parse_json(played_example().save_text(fixed_now_ms));
    return {compact_json(save), compact_json(save["state"])};
}

void fuzz_session(std::string_view input) {
    const engine::Session session = engine::read_session(parse_json(input));
    engine::session_text(session, fixed_now_ms);
    engine::replay_session(example_game(), session);
}

Inputs session_seeds() {
    return {compact_json(parse_json(engine::session_text(*played_example().session(), fixed_now_ms)))};
}

}  // namespace

std::span<const Target> game_targets() {
    static constexpr auto targets = std::to_array<Target>({
        {"game", fuzz_game, game_seeds},
        {"save", fuzz_save, save_seeds},
        {"session", fuzz_session, session_seeds},
    });
    return targets;
}

}  // namespace reality::fuzz
