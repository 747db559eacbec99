// Games, saves, sessions and runs: each is read, played and written again.
#include <algorithm>
#include <array>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/words.hpp"
#include "reality/engine-core/authoring/check.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/ir/ir.hpp"
#include "reality/engine-core/play/engine.hpp"
#include "reality/engine-core/proof/chain.hpp"
#include "reality/engine-core/proof/envelope.hpp"
#include "reality/engine-core/proof/recorder.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/engine-core/session/replay.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/tests/fuzz/targets/target.hpp"
#include "reality/tools/game/sentence.hpp"
#include "reality/transport/capi/file_check.hpp"

namespace reality::fuzz {

using namespace connectors;

namespace {

constexpr std::string_view small_game = R"({"id":"hut","saveVersion":1,"hero":"ann",
"characters":{"ann":{},"cat":{"room":"hall"}},"items":{"key":{},"rope":{}},"verbs":[{"id":"look","label":"Look"}],
"map":{"places":{"roof":{"room":"loft"}}},"reality":{"signals":[{"id":"go","source":"hook","once":false}]},
"events":[{"on":"go","do":[{"inc":"n"},{"if":{"all":["n","!m"]},"then":[{"set":"m"}],"else":["No."]},
{"cycle":[["A."],["B."]]},{"prop":["hall.door","open"]},{"startTimer":"t","ms":50,"event":"late"}]}],
"rooms":[{"id":"hall","props":{"door":{"states":{"shut":"-","open":"-"}}},"actors":{"puss":{"char":"cat"}},
"exits":{"up":{"to":"loft"}},"on":[{"verb":"look","a":"door","do":[{"say":["cat","Mew."]}]}]},
{"id":"loft","actors":{"puss":{"char":"cat"}},"onEnter":[{"once":["Dusty."]}]}],"start":{"room":"hall","inventory":["key"],"flags":{"n":2}}})";

constexpr std::string_view small_ir = R"({"schema":1,"gameId":"hut","variant":{"mode":"story"},
"world":{"saveVersion":1,"hero":"ann","verbs":[{"id":"look"}],"start":{"room":"hall"},
"map":{"places":[{"id":"roof","room":"loft"}]}},"reality":{"signals":[{"id":"go","source":"hook"}]},
"rooms":[{"id":"hall","exits":[{"id":"up","to":"loft"}]},{"id":"loft"}],
"entities":[{"kind":"character","id":"ann"},{"kind":"character","id":"cat","home":"hall","kinds":["pet"]},
{"kind":"actor","room":"hall","id":"puss","char":"cat"},{"kind":"item","id":"key"},
{"kind":"prop","room":"hall","id":"door","states":["shut"],"anims":{"creak":{"3":[{"inc":"n"}]}}}],
"rules":[{"kind":"listener","id":"game/events[0]","scope":"game","on":"go","do":[{"play":["door","creak"]}]},
{"kind":"rule","id":"exit.hall.up.locked","scope":"hall","exit":"up","verb":["look"],"do":[{"say":["cat","No."]}]},
{"kind":"topic","room":"hall","actor":"puss","topic":"Hm?","do":[]},{"kind":"fallback","verb":"look","lines":["So."]},
{"kind":"reaction","verb":["look"],"of":"pet","say":"Mew."}],
"scripts":[{"id":"tick","scope":"hall","trigger":"world","do":[{"inc":"n"}]},{"trigger":"intro","do":[{"gain":"key"}]}]})";

constexpr std::string_view small_layouts =
    R"({"hall":{"entries":{"default":[10,50]},"points":{"bowl":[90,90]},
"walkZones":{"a":{"area":[[0,0],[100,0],[100,100],[0,100]],"holes":[[[40,30],[60,30],[50,90]]]},
"b":{"area":[[200,0],[300,0],[300,100]],"elevation":1}},
"walkLinks":{"l":{"from":{"zone":"a","at":[20,50]},"to":{"zone":"b","at":[290,10]},"mode":"jump","oneWay":true}},
"hotspots":{"up":{"rect":[280,0,9,9],"poly":[[1,1],[9,1],[1,9]]}},"actors":{"puss":{"x":5,"y":5,"h":9}},
"props":{"door":{"x":80,"y":40,"states":{"open":{"x":90}}}}}})";

engine::Game with_layouts(const Json& document, const Json& layouts) {
    engine::Game game = engine::read_game(document);
    engine::add_layouts(game, Field(layouts));
    return game;
}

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
    return {std::string(small_game), std::string(small_ir), compact_json(parse_json(example_game_text()))};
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

// The small game's `speedrun`, and a run of it. Its opening is sealed here, so that the replay is reached.
void fuzz_run(std::string_view input) {
    const Json document = parse_json(input);
    Json game = parse_json(small_game);
    game.as_object().set("speedrun", document["speedrun"]);
    Json run = document["run"];
    without_refusal([&] { return engine::check_run(run); });
    const Json opening = engine::opening_hash(engine::RunEnvelope(run).json(), {}, nullptr);
    run.as_object().set("h0", opening);
    run.as_object().find("chunks")->as_array().front().as_object().set("prevHash", opening);
    const engine::Judgement judgement = engine::verify_run(game, run, {}, {parse_json(small_layouts)});
    if (judgement.code != "no-keyring") throw Error(judgement.reason);
}

Inputs run_seeds() {
    const Json speedrun = parse_json(R"({"rulesVersion":1,"splits":[{"id":"up","at":{"event":"roomEntered"}}],
        "categories":[{"id":"any","realityPolicy":"recorded","allowHints":false,"reload":"allowed","inputs":{"gamepad":false},
        "start":{"event":"sessionStarted"},"finish":{"event":"flagChanged","flag":"m"}}]})");
    Json document = parse_json(small_game);
    document.as_object().set("speedrun", speedrun);
    const engine::Game game = with_layouts(document, parse_json(small_layouts));
    engine::RunRecorder recorder(document, game,
                                 {.category = "any", .entropy = std::string(engine::run_entropy_bytes, 'e')});
    engine::Engine playing(game, recorder.host({}));
    recorder.begin(0);
    playing.start(0);
    playing.act({"look", "puss"});
    const engine::SignalInput signal{.id = "s-1", .sequence = 1, .signal = "go", .source = "hook"};
    playing.receive(signal);
    recorder.note_signal(signal, "a.b.c");
    return {compact_json(
        JsonObject{{"speedrun", speedrun}, {"run", parse_json(recorder.seal(playing).value())}})};
}

// A game with its layouts: walked, searched, and put in a world.
void fuzz_world(std::string_view input) {
    const Json document = parse_json(input);
    const engine::Game game = with_layouts(document["game"], document["layouts"]);
    engine::check_layouts(game);
    engine::ir_of(document["game"]);
    engine::Engine playing(game, {.records_session = true});
    playing.start(fixed_now_ms);
    for (const engine::Point point : {engine::Point{90, 50}, engine::Point{250, 20}}) {
        playing.target_at(point);
        playing.walk(point);
    }
    playing.tick(3000);
    play_a_little(playing);
    engine::replay_session(game, *playing.session());
    engine::solve(game, {.states_max = 40});
    if (!game.remix.is_null()) engine::world_of_seed(game, "WS-2F3F-AFA8");
}

Inputs world_seeds() {
    JsonObject game = parse_json(small_game).as_object();
    const Json more =
        parse_json(R"({"objectives":{"o":{"title":"O","done":{"all":["m",{"actorIn":["cat","loft"]}]}}},
        "scripts":[{"id":"prowl","route":{"who":"cat","from":"hall","steps":[{"id":"a","walk":"bowl","do":[{"inc":"n"}]},
        {"id":"b","wait":100,"face":"left"},{"id":"c","exit":"up"}]}}],
        "remix":{"schema":1,"algorithm":"web-scumm-remix-1","modes":[{"id":"remix","strategy":"catalogue","dimensions":["o"]}],"constraints":[],
        "dimensions":[{"id":"o","kind":"puzzle-order","logical":true,"groups":["a","b","c"],"graph":[["a","b"]],"story":["a","b","c"]}]}})");
    for (const JsonMember& member : more.as_object()) game.set(member.key, member.value);
    return {compact_json(JsonObject{{"game", std::move(game)}, {"layouts", parse_json(small_layouts)}})};
}

// The files beside a game.
void fuzz_companion(std::string_view input) {
    static const FileContext context{.game = parse_json(small_game),
                                     .find_asset = [](const std::string& path) {
                                         return engine::AssetFile{sha256_hex(path), 1};
                                     }};
    check_file(parse_json(input), context);
}

Inputs companion_seeds() {
    return {
        R"({"boards":[{"id":1,"room":"hall","arrival":["a",["b","c"],{"text":"d"}],"panels":[{"id":"p","lines":[]}],"talks":{"puss":[{"answer":"e"}]}}]})",
        R"({"groupings":[{"id":"a","kind":"puzzle","title":"A","refs":["hall.door","item:key"]}]})",
        R"({"entries":[{"id":"n","about":"hall","author":"you","text":"x","at":"2026-10-23T09:00:00.000Z"}]})",
        R"({"title":"Hut","engine":"4.7.2","trustedExtensions":""})",
        R"({"game":"hut","assets":[{"key":"k","path":"a","bytes":1,"sha256":")" + sha256_hex("a") +
            R"("}]})"};
}

// What a player types to `reality-game play`.
void fuzz_sentence(std::string_view input) {
    static const engine::View view = played_example().view();
    game::read_sentence(example_game(), view, fold_words(input));
}

Inputs sentence_seeds() {
    const std::string thing = played_example().view().targets.at(0).name;
    return {"Look at the " + thing + "!", "use " + thing + " on " + thing};
}

}  // namespace

std::span<const Target> game_targets() {
    static constexpr auto targets = std::to_array<Target>({
        {"game", fuzz_game, game_seeds},
        {"save", fuzz_save, save_seeds},
        {"session", fuzz_session, session_seeds},
        {"run", fuzz_run, run_seeds},
        {"world", fuzz_world, world_seeds},
        {"companion", fuzz_companion, companion_seeds},
        {"sentence", fuzz_sentence, sentence_seeds},
    });
    return targets;
}

}  // namespace reality::fuzz
