#include <rapidcheck.h>

#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/play/random.hpp"
#include "reality/engine-core/session/replay.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

Game public_game(const std::string& name) {
    return read_game_file(vector_path("engine/games/" + name + ".game.json"));
}

Session through_a_file(const Session& session) {
    return read_session(parse_json(session_text(session, 0)));
}

std::string differences(const Replay& replay) {
    return replay.divergence ? replay.divergence->message : replay.journal_difference.value_or("");
}

void check_ran_lists(const Replay& replay, const std::vector<SessionEntry>& recorded) {
    REQUIRE(replay.entries.size() == recorded.size());
    for (std::size_t i = 0; i < recorded.size(); ++i)
        CHECK(replay.entries[i].record.ran == recorded[i].record.ran);
}

/// Makes a game from a seed, and plays it at random.
class Dice {
public:
    explicit Dice(std::uint32_t seed) : generator_(std::to_string(seed), "test") {}

    std::size_t below(std::size_t count) { return generator_.next() % count; }
    template <typename Item>
    Item one_of(const std::vector<Item>& items) {
        return items[below(items.size())];
    }

    Game game() {
        return read_game(manor_json(filled(R"({
            "verbs": [{"id": "look"}, {"id": "talk"}, {"id": "use"}, {"id": "give"}],
            "objectives": {"a": {"title": "A", "done": "a"}, "b": {"title": "B", "done": {"prop": ["hall.door", "open"]}, "parent": "a"}},
            "events": [{"on": "go", "do": [{"inc": "goes"}, $]}, {"on": "first", "do": [{"inc": "firsts"}, $]},
                       {"on": "ring", "do": [$]}, {"on": "echo", "do": [{"inc": "echoes"}]}],
            "scripts": [{"id": "s", "loop": true, "while": "!b", "stepIds": ["1", "2", "3"], "do": [{"wait": 700}, #, #]},
                        {"id": "w", "do": [{"waitEvent": "go"}, {"waitUntil": "a"}, #]}],
            "rooms": [
                {"id": "hall", "props": {"door": {"states": {"shut": "-", "open": "-"}}}, "hotspots": {"pot": {}}, "actors": {"puss": {"char": "cat"}},
                 "exits": {"up": {"to": "attic"}}, "on": [{"verb": "use", "a": ["pot", "puss"], "do": [$]}],
                 "talk": {"puss": [{"topic": "A", "mode": "tempOnce", "do": [$]}, {"topic": "B", "mode": "showOnce", "do": [$]}]},
                 "scripts": [{"id": "r", "loop": true, "do": [{"wait": 1500}, #]}]},
                {"id": "attic", "exits": {"down": {"to": "hall"}}, "onEnter": [{"once": [$]}]}],
            "start": {"room": "hall", "inventory": ["key"], "intro": [$]}})",
                                           0)));
    }

    void play_once(Engine& engine) {
        if (const auto question = engine.question()) {
            const Strings values = question->kind == Question::Kind::map ? question->options : Strings{"won"};
            engine.answer(
                {below(4), values.empty() || below(2) == 0 ? std::nullopt : std::optional(one_of(values))});
            return;
        }
        const View view = engine.view();
        switch (below(8)) {
            case 0: engine.travel("roof"); break;
            case 1: engine.switch_player(one_of(view.players).id); break;
            case 2: engine.act({"give", "key", one_of(view.targets).id}); break;
            case 3: engine.act({"look", "lamp"}); break;
            case 4: engine.tick(static_cast<std::int64_t>(below(3000))); break;
            case 5: engine.act({"look", one_of(view.targets).id}); break;
            default: engine.act({one_of<std::string>({"use", "talk"}), one_of(view.targets).id});
        }
    }

private:
    /// `#` becomes a command and `$` a few.
    std::string filled(std::string_view pattern, int depth) {
        std::string text;
        for (const char c : pattern) {
            if (c == '$') {
                text += filled(one_of<std::string>({"#", "#, #", "#, #, #"}), depth);
            } else if (c == '#') {
                text += filled(one_of(depth < 2 && below(3) == 0 ? blocks_ : simple_), depth + 1);
            } else {
                text += c;
            }
        }
        return text;
    }

    Strings simple_{R"({"set": "a"})",
                    R"({"unset": "a"})",
                    R"({"set": "b"})",
                    R"({"unset": "b"})",
                    R"({"gain": "lamp"})",
                    R"({"lose": "lamp"})",
                    R"({"hide": "pot"})",
                    R"({"prop": ["hall.door", "open"]})",
                    R"({"goto": "attic"})",
                    R"({"goto": "hall"})",
                    R"({"unlock": "roof"})",
                    R"({"switchPlayer": "bob"})",
                    R"({"emit": "echo"})",
                    R"({"startScript": "w"})",
                    R"({"suspendScript": "s"})",
                    R"({"resumeScript": "s"})",
                    R"({"startTimer": "t", "ms": 900, "event": "ring"})",
                    R"({"cancelTimer": "t"})",
                    R"({"map": true})",
                    R"({"minigame": "m"})",
                    R"({"hint": true})",
                    R"({"guide": {"verb": "look", "target": "puss", "say": "Look."}})"};
    Strings blocks_{R"({"if": "a", "then": [$], "else": [$]})",
                    R"({"random": [[$], [$], []]})",
                    R"({"cycle": [[$], [$]]})",
                    R"({"cutscene": [$]})",
                    R"({"parallel": [[$], [$]]})",
                    R"({"choice": [{"text": "X", "mode": "once", "do": [$]}, {"text": "Y", "do": [$]}]})"};
    Generator generator_;
};

}  // namespace

TEST_CASE("the generator gives the public numbers") {
    NEEDS_VECTORS();
    const Json vectors = vector_json("engine/prng-vectors.json");
    const auto check = [](Generator generator, const Json& numbers) {
        for (const Json& number : numbers.as_array()) CHECK(Json(generator.next()) == number);
    };
    CHECK(vectors["prngVersion"] == generator_version);
    check(Generator(std::array<std::uint32_t, 4>{1, 2, 3, 4}), vectors["reference"]["u32"]);
    for (const Json& each : vectors["vectors"].as_array())
        check(Generator(each["seed"].text(), each["stream"].text()), each["u32"]);
}

TEST_CASE("the public sessions replay and the older ending is named") {
    NEEDS_VECTORS();
    const Session signals = read_session_file(vector_path("engine/sessions/session.json"));
    const Replay hall = replay_session(public_game("signals-hall"), signals);
    CHECK(differences(hall).empty());
    check_ran_lists(hall, signals.log);
    CHECK(parse_json(session_text(signals, 1791329746159)) == vector_json("engine/sessions/session.json"));

    const Session playtest =
        read_session_file(vector_path("engine/sessions/walkthrough-hesitant.session.json"));
    const Replay demo = replay_session(public_game("demo"), playtest);
    CHECK(differences(demo) ==
          R"(entry 23 (use "key" "pantry"): the digest is c4d50a7b, recorded as 68eaaa5e)");
    check_ran_lists(demo, playtest.log);
    for (std::size_t i = 0; i < 23; ++i) CHECK(demo.entries[i].digest == playtest.log[i].digest);
}

TEST_CASE("the public run gives its 49 digests") {
    NEEDS_VECTORS();
    const Json run = vector_json("engine/speedrun/reference-any.wsrun");
    const auto entries = read_entries(Field(run["chunks"].as_array().at(0)["entries"]));
    const Replay replay = replay_entries(public_game("reference"), entries);
    REQUIRE(entries.size() == 49);
    check_ran_lists(replay, entries);
    for (std::size_t i = 0; i < entries.size(); ++i) CHECK(replay.entries[i].digest == entries[i].digest);
}

TEST_CASE("the public saves finish with their remaining entries") {
    NEEDS_VECTORS();
    const auto [file, name, digest, cursor] = GENERATE(table<std::string, std::string, std::string, int>(
        {{"demo-3.0.0", "demo", "23325ca7", 0},
         {"demo-4.7.4", "demo", "23325ca7", 0},
         {"signals-4.1.2", "signals-gate", "725744c0", 3}}));
    const Game game = public_game(name);
    const Json save = vector_json("engine/saves/" + file + ".json");
    const Replay replay = replay_entries(game, read_entries(Field(save["remaining"])),
                                         {read_save(game, save["envelope"]).state});
    CHECK(differences(replay).empty());
    CHECK(state_digest(replay.state) == digest);
    CHECK(replay.state.done);
    CHECK(replay.state.reality.value_or(SignalLedger()).to_json()["applied"] == JsonObject());
    CHECK(replay.state.reality.value_or(SignalLedger()).cursor() == cursor);
}

TEST_CASE("a session rolls over at 500 entries and at a relink into sessions that replay") {
    std::vector<Session> sessions;
    Manor manor(
        on_go(R"([{"inc": "n"}])"),
        {.records_session = true, .on_rollover = [&](const Session& full) { sessions.push_back(full); }});
    for (int i = 0; i < 510; ++i) manor.go();
    manor.engine.relink("p-2");
    manor.engine.receive({"t-1", 1, "go", "p-2"});
    sessions.push_back(*manor.engine.session());
    REQUIRE(sessions.size() == 3);
    CHECK(sessions[0].log.size() == 500);
    CHECK(sessions[1].log.size() == 11);
    for (Session& session : sessions) {
        CHECK(differences(replay_session(manor.game, through_a_file(session))).empty());
        // To an engine that does not know `continued`, it is a plain load.
        session.start.continued = false;
        CHECK_FALSE(replay_session(manor.game, session).divergence);
    }
    CHECK(Manor("{}").engine.session() == nullptr);
}

TEST_CASE("a session with too many events drops its journal and still replays") {
    const std::vector<std::string> steps(4000, R"({"inc": "n"})");
    Manor manor(on_go("[" + join(steps, ",") + "]"), {.records_session = true});
    manor.go();
    manor.go();
    CHECK(manor.engine.session()->journal.has_value());
    CHECK(manor.go().events.size() >= steps.size());
    const Session session = through_a_file(*manor.engine.session());
    CHECK(session.journal_truncated);
    CHECK_FALSE(session.journal.has_value());
    CHECK(differences(replay_session(manor.game, session)).empty());
}

TEST_CASE("a replay says what differs") {
    const Game game = read_game(manor_json(
        R"({"scripts": [{"id": "walker", "route": {"who": "cat", "from": "hall", "steps": [{"id": "nap", "wait": 100}]}}]})"));
    const auto replayed = [&](const std::string& entries, const std::string& others = "") {
        return differences(replay_session(
            game,
            read_session(parse_json(R"({"session": {"start": {"kind": "new"}, "log": [{"start": "new"})" +
                                    entries + "]}" + others + "}"))));
    };
    CHECK(replayed(R"(, {"act": {"verb": "kick", "a": "ghost"}}, {"enter": "attic"})").empty());
    CHECK(replayed(R"(, {"travel": "roof"})") == R"(entry 1 (travel "roof"): place "roof" is locked)");
    CHECK(replayed(R"(, {"script": [{"goto": "x"}]})") == R"(entry 1 (script): script[0]: unknown room "x")");
    CHECK_CONTAINS(replayed(R"(, {"world": 3})"), "walking routes need the rooms' layouts");
    CHECK_CONTAINS(replayed(R"(, {"start": "new"})"), "only the first entry");
    CHECK_CONTAINS(replayed(R"(, {"external": {"id": "a", "sequence": 1, "signal": "x"}})"),
                   "outcome is unknown");
    CHECK_CONTAINS(replayed("", R"(, "journal": [{"kind": "novel"}, {"kind": "saveMade"}])"),
                   "journal[0] is sessionStarted");

    const std::string cutscene =
        R"(, {"script": [{"cutscene": ["a", {"guide": {"verb": "v", "target": "t", "say": "-"}}]}])";
    CHECK_CONTAINS(replayed(cutscene + R"(}, {"act": {"verb": "look", "a": "key"}})"), "the game waits for");
    CHECK(replayed(cutscene + R"(, "skipAt": 2}, {"act": {"verb": "look", "a": "key"}})").empty());

    const auto error = [&](const std::string& entries, const std::string& others = "") {
        return error_of([&] { replayed(entries, others); });
    };
    CHECK(error(R"(, {"map": true, "rnd": [1]})") ==
          "session.log[1].rnd[0]: expected a number in [0, 1), got 1");
    CHECK_CONTAINS(error(R"(, {"act": {"verb": "look"}})"), "session.log[1].act.a: expected");
    CHECK_CONTAINS(error(", {}"), "session.log[1]: names no input");
    CHECK_CONTAINS(error("", R"(, "game": "other")"), R"(belongs to game "other")");
    CHECK_CONTAINS(error_of([] { read_session(parse_json("{}")); }), "not a session file");
    CHECK_CONTAINS(error_of([] { read_session(parse_json(R"({"start": {"kind": "load"}, "log": []})")); }),
                   "base: ");
}

TEST_CASE("bare entries replay with a seed and with reloads") {
    const Game game = read_game(manor_json());
    const Json log = parse_json(
        R"([{"start": "new"}, {"script": [{"inc": "n"}, {"random": [[], []]}]}, {"script": [{"inc": "zero"}]}])");
    const Replay replay =
        replay_entries(game, read_entries(Field(log)), {.seed = "web-scumm", .loads = {{2, 0}}});
    CHECK(replay.entries.at(1).record.draws == std::vector{902922803 / 0x1p32});
    CHECK(replay.state.flags.at("n") == 2);
    CHECK(replay.state.flags.at("zero") == 1);
    CHECK(replay.state.visited.at("hall") == 2);
}

TEST_CASE("generated games replay to the same digests and journal") {
    std::size_t rollovers = 0;
    CHECK(rc::check([&] {
        Dice dice(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()));
        const Game game = dice.game();
        const auto check = [&](const Session& session) {
            const Replay replay = replay_session(game, through_a_file(session));
            RC_ASSERT(differences(replay) == "");
            for (std::size_t i = 0; i < session.log.size(); ++i) {
                RC_ASSERT(replay.entries.at(i).digest == session.log[i].digest);
                RC_ASSERT(replay.entries.at(i).record.ran == session.log[i].record.ran);
            }
        };
        std::vector<Session> full;
        Engine engine(game, {.answers_questions = dice.below(4) > 0,
                             .seed = "seed",
                             .records_session = true,
                             .on_rollover = [&](const Session& session) { full.push_back(session); }});
        engine.start(0);
        const int turns = dice.below(5) == 0 ? 1200 : 100;
        for (int turn = 0; turn < turns || engine.busy(); ++turn) {
            if (dice.below(10) == 0) engine.receive(numbered(engine.cursor() + 1));
            dice.play_once(engine);
            if (turn == 50 && !engine.busy()) {
                full.push_back(*engine.session());
                engine.load(read_save(game, parse_json(engine.save_text(0))).state);
            }
        }
        full.push_back(*engine.session());
        for (const Session& session : full) {
            check(session);
            rollovers += session.start.continued ? 1 : 0;
        }
    }));
    CHECK(rollovers > 0);
}

TEST_CASE("in generated games each signal acts once through repeats and reloads and crashes") {
    CHECK(rc::check([] {
        constexpr std::int64_t signals = 12;
        Dice dice(*rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()));
        const Game game = dice.game();
        Engine engine(game, {.answers_questions = true, .seed = "seed"});
        engine.start(0);
        std::string disk = engine.save_text(0);
        std::int64_t acknowledged = 0;
        const auto deliver = [&](std::int64_t sequence) {
            engine.receive(numbered(sequence, sequence % 4 == 0 ? "first" : "go"));
        };
        for (int turn = 0; turn < 120; ++turn) {
            const std::size_t happening = dice.below(10);
            if (happening == 0) {
                disk = engine.save_text(0);
                acknowledged = engine.cursor();
            } else if (happening == 1) {
                const LoadedSave save = read_save(game, parse_json(disk));
                engine.load(save.state);
                RC_ASSERT(engine.cursor() == acknowledged);
                RC_ASSERT(save.state.guided == parse_json(disk)["state"]["guided"]);
            } else if (happening < 5) {
                deliver(static_cast<std::int64_t>(dice.below(signals)) + 1);
            } else {
                dice.play_once(engine);
            }
        }
        while (engine.busy() || engine.cursor() < signals) {
            if (engine.busy()) dice.play_once(engine);
            if (engine.cursor() < signals && !engine.busy()) deliver(engine.cursor() + 1);
        }
        RC_ASSERT(engine.state().flags.at("goes").as_number() == 9);
        RC_ASSERT(engine.state().flags.at("firsts").as_number() == 1);
    }));
}

}  // namespace reality::test
