#include <rapidcheck.h>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

const std::string counting =
    R"({"events": [{"on": "go", "do": [{"inc": "count"}]}, {"on": "first", "do": [{"inc": "firsts"}]}]})";

// Changes every part of the state, so that a part which is not rolled back shows.
const std::string upheaval =
    R"({"set": "a"}, {"unset": "word"}, {"inc": "n"}, {"gain": "lamp"}, {"used": "key"},
    {"transfer": ["key", "bob"]}, {"prop": ["door", "open"]}, {"hide": "puss"}, {"unlock": "roof"},
    {"moveActor": ["cat", "attic"]}, {"goto": "attic", "at": [1, 1]}, {"switchPlayer": "bob"}, {"stopScript": "s"})";

std::string upheaval_then(const std::string& command) {
    return R"({"scripts": [{"id": "s", "do": []}], "events": [{"on": "loop", "do": [{"emit": "loop"}]},
        {"on": "first", "once": true, "do": [)" +
           upheaval + "," + command + "]}]}";
}

Game vector_game(const std::string& name) {
    return read_game_file(vector_path("engine/games/" + name + ".game.json"));
}

}  // namespace

TEST_CASE("the lighthouse door opens once for one signal") {
    const Game game = read_game_file(source_path("examples/lighthouse/game.json"));
    Engine engine(game);
    CHECK(engine.receive(numbered(1, "hook.door")).outcome == Outcome::busy);
    engine.start(0);
    CHECK(engine.receive(numbered(1, "hook.door")).outcome == Outcome::applied);
    engine.load(read_save(game, parse_json(engine.save_text(0))).state);
    CHECK(engine.receive(numbered(1, "hook.door")).outcome == Outcome::duplicate);
    engine.receive(numbered(2, "hook.bell"));
    CHECK(state_json(engine.state())["flags"] ==
          parse_json(R"({"door_open": true, "door_openings": 1, "bell_rings": 1})"));
    CHECK(engine.state().props.at("landing.door") == "open");
    engine.receive(numbered(3, "hook.door"));
    CHECK(engine.state().flags.at("door_openings") == 2);
}

TEST_CASE("a signal that is refused or skipped has no effect") {
    Manor manor(counting);
    CHECK(manor.engine.receive(numbered(1, "nope")).outcome == Outcome::unknown);
    CHECK(manor.saved("/reality") == "absent");
    CHECK(manor.engine.receive({"s-1", 1, "bridge.gap", "p-1", "signal"}).outcome == Outcome::applied);
    CHECK(manor.engine.receive({"s-2", 2, "first", "p-1", "expired"}).outcome == Outcome::applied);
    CHECK(manor.engine.receive({"s-3", 3, "go", "p-other"}).outcome == Outcome::mismatch);
    CHECK_THROWS_AS(manor.engine.receive(numbered(0)), Error);
    CHECK_THROWS_AS(manor.engine.receive({"s-3", 3, "go", ""}), Error);
    CHECK(manor.saved("/reality") == R"({"playerId":"p-1","cursor":2,"applied":{}})");
    CHECK(manor.saved("/flags/count") == "absent");
    CHECK(manor.saved("/seen") == "{}");
}

TEST_CASE("two ids that share a sequence act once") {
    Manor manor(counting);
    manor.engine.receive({"a", 2, "go"});
    CHECK(manor.engine.receive({"b", 2, "go"}).outcome == Outcome::duplicate);
    CHECK(manor.engine.receive({"a", 3, "go"}).outcome == Outcome::duplicate);
    CHECK(manor.saved("/flags/count") == "1");

    const Json stuck = parse_json(R"({"cursor": 2, "applied": {"old": 2, "a": 4, "b": 4}})");
    SignalLedger ledger = SignalLedger::read(Field(stuck));
    ledger.record("c", 3, {});
    CHECK(compact_json(ledger.to_json()) == R"({"cursor":4,"applied":{}})");
}

TEST_CASE("a full ledger admits the signal that closes its gap") {
    Manor manor(counting);
    for (std::int64_t sequence = 3; sequence <= 1026; ++sequence) manor.engine.receive(numbered(sequence));
    manor.reload();
    CHECK(manor.engine.receive(numbered(1027)).outcome == Outcome::overflow);
    CHECK(manor.engine.receive(numbered(2)).outcome == Outcome::overflow);
    CHECK(manor.engine.receive(numbered(1)).outcome == Outcome::applied);
    CHECK(manor.engine.receive(numbered(2)).outcome == Outcome::applied);
    CHECK(manor.saved("/reality") == R"({"playerId":"p-1","cursor":1026,"applied":{}})");
    CHECK(manor.saved("/flags/count") == "1026");
}

TEST_CASE("relinking starts the signals over and keeps what was seen") {
    Manor manor(counting);
    manor.engine.receive(numbered(1, "first"));
    manor.engine.receive(numbered(5));
    manor.engine.relink("p-2");
    CHECK(manor.saved("/reality") == R"({"playerId":"p-2","cursor":0,"applied":{}})");
    CHECK(manor.engine.receive({"t-1", 1, "first", "p-2"}).outcome == Outcome::applied);
    CHECK(manor.saved("/flags/firsts") == "1");

    manor.engine.relink("p-1", safe_integer_max - 1);
    CHECK(manor.engine.receive(numbered(40)).outcome == Outcome::duplicate);
    manor.go();
    manor.reload();
    CHECK(manor.engine.cursor() == safe_integer_max);
}

TEST_CASE("a signal whose listener fails leaves the save as it was") {
    const auto [command, message] = GENERATE(table<std::string, std::string>({
        {R"({"goto": "cellar"})", R"(events[1].do[13]: unknown room "cellar")"},
        {R"({"emit": "loop"})", "events[0].do[0]: lists and events are nested more than 1024 deep"},
        {R"({"switchPlayer": "cat"})", R"("cat" is not a playable character)"},
        {R"({"startScript": "t"})", R"(unknown script "t")"},
        {R"({"custom": "x"})", "is not in extensions.commands"},
        {R"({"play": ["door", "x"]})", R"(with animation "x")"},
        {R"({"inc": "n", "by": 1e308}, {"inc": "n", "by": 1e308})", "too large to save"},
    }));
    Manor manor(upheaval_then(command));
    const std::string before = manor.engine.save_text(0);
    CHECK_CONTAINS(error_of([&] { manor.engine.receive(numbered(1, "first")); }), message);
    CHECK(manor.engine.save_text(0) == before);
    CHECK(manor.go().outcome == Outcome::applied);
}

TEST_CASE("events that multiply hit the limit on commands") {
    Manor manor(on_go(
        R"([{"if": {"flag": "n", "lt": 60}, "then": [{"inc": "n"}, {"emit": "go"}, {"emit": "go"}, {"inc": "n", "by": -1}]}])"));
    CHECK_CONTAINS(error_of([&] { manor.go(); }), "one input ran more than 100000 commands");
    CHECK(manor.saved("/flags/n") == "2");
}

TEST_CASE("a signal that waits for an answer is in no save") {
    Manor manor(
        upheaval_then(R"({"choice": [{"text": "A", "do": []}, {"text": "B", "do": [{"goto": "cellar"}]}]})"),
        {.answers_questions = true});
    const std::string before = manor.engine.save_text(0);
    REQUIRE(manor.engine.receive(numbered(1, "first")).outcome == Outcome::asking);
    CHECK(manor.engine.state().room == "attic");
    CHECK(manor.engine.save_text(0) == before);
    CHECK(manor.engine.cursor() == 0);
    CHECK(manor.engine.receive(numbered(1, "first")).outcome == Outcome::busy);
    CHECK_THROWS_AS(manor.engine.relink("p-2"), Error);

    CHECK_THROWS_AS(manor.engine.answer({.pick = 1}), Error);
    CHECK(manor.engine.save_text(0) == before);

    manor.engine.receive(numbered(1, "first"));
    CHECK(manor.engine.answer({.pick = 0}).outcome == Outcome::applied);
    CHECK(manor.saved("/reality/cursor") == "1");
    CHECK(manor.saved("/flags/n") == "3");
}

TEST_CASE("any order with repeats and crashes applies each signal once") {
    const Game game = read_game(manor_json(counting));
    constexpr int signals = 12;
    CHECK(rc::check([&](const std::vector<std::uint8_t>& happenings) {
        Engine engine(game);
        engine.start(0);
        std::string disk = engine.save_text(0);
        const auto deliver = [&](std::int64_t sequence) {
            engine.receive(numbered(sequence, sequence % 4 == 0 ? "first" : "go"));
        };
        for (const int happening : happenings) {
            const int kind = happening % (signals + 4);
            if (kind < signals) {
                deliver(kind + 1);
            } else if (kind % 2 == 0) {
                disk = engine.save_text(0);
            } else {
                engine.load(read_save(game, parse_json(disk)).state);
            }
        }
        for (auto sequence = engine.cursor() + 1; sequence <= signals; ++sequence) deliver(sequence);
        RC_ASSERT(engine.cursor() == signals);
        RC_ASSERT(engine.state().flags.at("count").as_number() == 9);
        RC_ASSERT(engine.state().flags.at("firsts").as_number() == 1);
    }));
}

TEST_CASE("the recorded session gives its digests and the manifest its hash") {
    NEEDS_VECTORS();
    const Game game = vector_game("signals-hall");
    const Json log = vector_json("engine/sessions/session.json")["session"]["log"];
    Engine engine(game);
    CHECK(Json::array_of(engine.start(0).record.ran) == log.as_array()[0]["ran"]);
    CHECK(state_digest(engine.state()) == log.as_array()[0]["digest"].text());
    CHECK(Json::array_of(engine.receive(numbered(1, "mail.answer.correct")).record.ran) ==
          log.as_array()[1]["ran"]);
    CHECK(state_digest(engine.state()) == log.as_array()[1]["digest"].text());
    CHECK(sha256_hex(compact_json(reality_manifest(game))) ==
          "f318bd1ed708ebeae46200a5f5ee0c0451288b2888303a06d463b71501a9ada4");
}

TEST_CASE("the public saves give their digests as stored and after a load") {
    NEEDS_VECTORS();
    const auto [file, name, stored, loaded] =
        GENERATE(table<std::string, std::string, std::string, std::string>({
            {"demo-3.0.0", "demo", "e9f5da7f", "425c8e4f"},
            {"demo-4.7.4", "demo", "a77ec8b0", "425c8e4f"},
            {"signals-4.1.2", "signals-gate", "fa611619", "4fd5ea74"},
        }));
    const Game game = vector_game(name);
    const LoadedSave save = read_save(game, vector_json("engine/saves/" + file + ".json")["envelope"]);
    CHECK(save.report.stored_digest == stored);
    CHECK(save.report.pruned.empty());
    Engine engine(game);
    engine.load(save.state);
    CHECK(state_digest(engine.state()) == loaded);
}

TEST_CASE("the public story variants have their hashes") {
    NEEDS_VECTORS();
    const Json envelope = vector_json("engine/saves/demo-4.7.4.json")["envelope"];
    const Game demo = vector_game("demo");
    CHECK(parse_json(save_text(demo, read_save(demo, envelope).state, 1795651200000)) == envelope);
    CHECK(vector_game("reference").variant == vector_json("engine/speedrun/reference-any.wsrun")["variant"]);
}

TEST_CASE("a public save with a gap catches up") {
    NEEDS_VECTORS();
    const Game game = vector_game("signals-gate");
    Engine engine(game);
    engine.load(read_save(game, vector_json("engine/saves/signals-4.1.2.json")["envelope"]).state);
    CHECK(engine.receive({"s-3", 3, "hook.bell"}).outcome == Outcome::duplicate);
    CHECK(engine.receive({"s-2", 2, "hook.bell", "p-other"}).outcome == Outcome::mismatch);
    CHECK(engine.receive({"s-5", 5, "nope"}).outcome == Outcome::unknown);
    CHECK(engine.receive({"s-5", 5, "nope", {}, "signal"}).outcome == Outcome::applied);
    CHECK(engine.cursor() == 1);
    CHECK(engine.receive({"s-2", 2, "mail.answer.wrong"}).effects.empty());
    CHECK(engine.cursor() == 3);
    engine.receive({"s-4", 4, "hook.bell"});
    CHECK(engine.state().counters.at("start.bell-lines") == 2);
    CHECK(compact_json(state_json(engine.state())["reality"]) ==
          R"({"playerId":"p-golden","cursor":5,"applied":{}})");
}

}  // namespace reality::test
