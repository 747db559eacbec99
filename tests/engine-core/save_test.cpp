#include "reality/engine-core/game/collation.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

Json bare_state(std::string_view changes = "{}") {
    return overlaid(
        parse_json(
            R"({"v": 1, "room": "hall", "inventory": [], "flags": {}, "props": {}, "actors": {}, "hero": {},
                                   "unlocked": [], "visited": {"hall": 1}, "counters": {}, "seen": {}, "started": 0})"),
        changes);
}

Json envelope_with(std::string_view changes) {
    return overlaid(parse_json(Manor("{}").engine.save_text(0)), changes);
}

std::string save_error(const Json& save, std::string_view game_changes = "{}") {
    return error_of([&] { read_save(read_game(manor_json(game_changes)), save); });
}

}  // namespace

TEST_CASE("the digest orders keys by collation") {
    const Json state =
        bare_state(R"({"active": "hero", "flags": {"B": 4, "a.b": 3, "a-b": 1, "a_b": 2, "a": 5}})");
    CHECK(state_digest(read_state(Field(state))) == "30754705");

    const Strings rising{" ",  "_",  "a",  "A",  "a b", "a_b", "a1", "a10",
                         "a2", "aa", "aA", "Aa", "ab",  "B",   "z"};
    for (std::size_t i = 0; i < rising.size(); ++i) {
        for (std::size_t j = 0; j < rising.size(); ++j)
            CHECK(collates_before(rising[i], rising[j]) == (i < j));
    }
}

TEST_CASE("the logical state leaves out positions and the ledger") {
    const Json state = bare_state(R"({"inventory": ["b", "B", "a"], "hero": {"hall": [1, 2]}, "done": true,
        "actors": {"hall.a": {"x": 1}, "hall.b": {"visible": false}}, "reality": {"cursor": 3, "applied": {}},
        "scripts": {"s": {"pc": 1, "step": "two", "off": true}, "t": {"pc": 2, "paused": true}},
        "players": {"bob": {"room": "attic", "inventory": ["z", "y"], "hero": {}}}})");
    CHECK(
        logical_state_text(read_state(Field(state))) ==
        R"({"room":"hall","inventory":["B","a","b"],"flags":[],"props":[],"visible":[["hall.b",false]],"unlocked":[],)"
        R"("visited":[["hall",1]],"counters":[],"seen":[],"used":[],"where":[],)"
        R"("scripts":[["s","two",false,true],["t",2,false,false]],"active":"","players":[["bob","attic",["y","z"],[]]],"done":true})");
}

TEST_CASE("a game with no remix has the plain story variant") {
    CHECK(read_game(manor_json()).variant["hash"] ==
          "72baf2e7f8b460835b327da4fc39af0dd31d4d0855a4e95a8411880dca746d92");
}

TEST_CASE("values that a signal does not touch keep their exact digits") {
    Manor manor(on_go(
        R"([{"inc": "n"}, {"hide": "puss"}])",
        R"("scripts": [{"id": "s", "route": {"who": "cat", "from": "hall", "steps": [{"id": "nap", "wait": 100}]}}])"));
    const LoadedSave save =
        read_save(manor.game, bare_state(R"({"id": 9007199254740993, "flags": {"price": 1.10},
        "actors": {"hall.puss": {"x": 2.50, "mood": 12345678901234567890}}, "camera": {"x": 3.0e0, "follow": false, "zoom": 4.40},
        "players": {"bob": {"room": "attic", "inventory": [], "hero": {"attic": [5.50, 0]}, "age": 6.60}},
        "scripts": {"s": {"pc": 9, "route": {"wait": 7.70}}}, "music": {"id": "m", "at": 8.80}})"));
    CHECK_FALSE(save.report.schema);
    manor.engine.load(save.state);
    manor.go();
    const std::string text = manor.engine.save_text(0);
    for (const char* digits : {"\"id\": 9007199254740993", "1.10", "2.50", "12345678901234567890", "3.0e0",
                               "4.40", "5.50", "6.60", "7.70", "8.80"})
        CHECK_CONTAINS(text, digits);
}

TEST_CASE("a malformed save is refused with the path and the cause") {
    CHECK(save_error(JsonArray()) == "expected an object, got a list");
    CHECK(save_error(bare_state(R"({"flags": {"a": null}})")) ==
          "flags.a: expected true, false, a number or a string, got null");
    CHECK(save_error(bare_state(R"({"seen": {"a": true}})")) == "seen.a: expected 1, got true");
    CHECK(save_error(bare_state(R"({"hero": {"hall": [1]}})")) == "hero.hall: expected a list of two, got 1");
    CHECK_CONTAINS(save_error(bare_state(R"({"reality": {"cursor": 0, "applied": {}, "x": 1}})")),
                   "reality.x: is not known");
    CHECK_CONTAINS(save_error(bare_state(R"({"reality": {"cursor": -1, "applied": {}}})")),
                   "reality.cursor: expected an integer");
    CHECK_CONTAINS(save_error(envelope_with(R"({"note": 1})")), "note: is not known");
    CHECK_CONTAINS(save_error(envelope_with(R"({"schema": 5})")), "schema: expected an integer from 3 to 4");
    CHECK(save_error(envelope_with(R"({"schema": 3})")) == "variant: belongs to schema 4, not 3");
    CHECK(save_error(envelope_with(R"({"state": {"v": 1}})")) ==
          "state.room: expected a string, got nothing");
}

TEST_CASE("a save that does not fit the game is refused") {
    CHECK(save_error(envelope_with(R"({"gameId": "other"})")) ==
          R"(gameId: save belongs to game "other", not "manor")");
    CHECK_CONTAINS(save_error(envelope_with(R"({"gameSaveVersion": 2})")), "versions disagree");
    CHECK(save_error(bare_state(R"({"v": 2})")) ==
          "save version 2 cannot be migrated to 1: the save is newer than the game");
    CHECK(save_error(bare_state(), R"({"saveVersion": 3, "migrations": [{"from": 1}]})") ==
          "save version 1 cannot be migrated to 3: the game has no migration from 2");
    CHECK_CONTAINS(save_error(bare_state(), R"({"saveVersion": 1002})"), "the limit is 1000 steps");
    CHECK(save_error(bare_state(R"({"room": "cellar"})")) == R"(room: unknown current room "cellar")");
    CHECK(save_error(bare_state(R"({"active": "cat"})")) == R"(active: unknown active player "cat")");

    Json save = envelope_with("{}");
    JsonObject& variant = save.as_object().find("variant")->as_object();
    variant.set("hash", std::string(64, '0'));
    CHECK(save_error(save) == "(no error)");
    variant.set("mode", "daily");
    CHECK_CONTAINS(save_error(save), R"(variant: save belongs to the world of mode "daily")");
}

TEST_CASE("migration goes one version at a time and reports each step") {
    const Game game = read_game(manor_json(R"({"saveVersion": 3,
        "scripts": [{"id": "new", "stepIds": ["two"], "do": ["x"]}],
        "migrations": [
        {"from": 2, "renameRoom": {"foyer": "hall"}, "renameProp": {"hall.gate": "hall.door"}, "renameActor": {"hall.tom": "hall.puss"},
         "renameItem": {"cord": "rope", "junk": "lamp"}, "dropItem": ["junk"], "renamePlace": {"top": "roof"},
         "renameCounter": {"c": "d"}, "dropSeen": ["s"], "renameScript": {"old": "new"}, "renameScriptStep": {"new": {"one": "two"}},
         "renameCharacter": {"tom": "cat"}, "renamePlayer": {"anna": "ann", "rob": "bob"}},
        {"from": 1, "renameFlag": {"a": "b", "b": "a", "z": "m", "x": "gone"}, "dropFlag": ["gone"]},
        {"from": 1, "dropFlag": ["a"]}]})"));
    const LoadedSave save =
        read_save(game, bare_state(R"({"flags": {"a": 1, "b": 2, "z": "early", "m": "late", "x": 3},
        "room": "foyer", "visited": {"foyer": 2}, "hero": {"foyer": [1, 2]}, "inventory": ["junk", "cord"], "unlocked": ["top"],
        "props": {"foyer.gate": "open"}, "actors": {"foyer.tom": {"x": 1}}, "counters": {"c": 1, "foyer:enter.0": 1}, "seen": {"s": 1},
        "where": {"tom": "foyer"}, "scripts": {"old": {"pc": 0, "step": "one"}}, "active": "anna",
        "players": {"rob": {"room": "foyer", "inventory": ["cord"], "used": ["junk"], "hero": {"foyer": [3, 4]}}}})"));
    CHECK(state_json(save.state) == bare_state(R"({"v": 3, "flags": {"a": 2, "b": 1, "m": "late"},
        "visited": {"hall": 2}, "hero": {"hall": [1, 2]}, "inventory": ["rope"], "unlocked": ["roof"],
        "props": {"hall.door": "open"}, "actors": {"hall.puss": {"x": 1}}, "counters": {"d": 1, "foyer:enter.0": 1},
        "where": {"cat": "hall"}, "scripts": {"new": {"pc": 0, "step": "two"}}, "active": "ann",
        "players": {"bob": {"room": "hall", "inventory": ["rope"], "hero": {"hall": [3, 4]}}}})"));
    CHECK(save.report.pruned.empty());
    REQUIRE(save.report.migrations.size() == 2);
    CHECK(save.report.migrations[0].changes ==
          Strings{R"(dropped flag "gone")", R"(renamed flag "a" to "b")", R"(renamed flag "b" to "a")",
                  R"(renamed flag "x" to "gone")", R"(renamed flag "z" to "m")"});
}

TEST_CASE("what the game no longer has is pruned and listed") {
    const Game game = read_game(
        manor_json(R"({"scripts": [{"id": "a", "do": []}, {"id": "b", "stepIds": ["x"], "do": ["x"]}]})"));
    const LoadedSave save =
        read_save(game, bare_state(R"({"inventory": ["key", "i"], "used": ["u"], "unlocked": ["p"],
        "hero": {"h": [0, 0]}, "visited": {"v": 1}, "where": {"dog": "hall", "cat": "r1", "bob": "r2"}, "flags": {"kept": 1},
        "players": {"eve": {"room": "hall", "inventory": [], "hero": {}}, "bob": {"room": "r3", "inventory": ["j"], "hero": {}}},
        "props": {"hall.door": "ajar", "nodot": "x"}, "actors": {"hall.door": {}, "hall.spot": {}},
        "scripts": {"a": {"pc": 1}, "b": {"pc": 0, "step": "y"}, "c": {"pc": 0}}})"));
    CHECK(save.report.pruned ==
          Strings{R"(state.inventory "i")", R"(state.used "u")", R"(state.unlocked "p")", R"(state.hero "h")",
                  R"(state.visited "v")", R"(state.where character "dog")", R"(state.where room "r2")",
                  R"(state.where room "r1")", R"(state.players "eve")", R"(state.players.bob.room "r3")",
                  R"(state.players.bob.inventory "j")", R"(state.props "hall.door")",
                  R"(state.props "nodot")", R"(state.actors "hall.spot")", R"(state.scripts "a")",
                  R"(state.scripts "b")", R"(state.scripts "c")"});
    CHECK(state_json(save.state) ==
          bare_state(R"({"inventory": ["key"], "visited": {}, "where": {"cat": "hall"}, "flags": {"kept": 1},
        "players": {"bob": {"room": "attic", "inventory": [], "hero": {}}}, "actors": {"hall.door": {}}, "scripts": {}})"));
}

TEST_CASE("a script resumes at its named step after the script is edited") {
    Manor manor(R"({"scripts": [{"id": "s", "stepIds": ["added", "nap"], "do": ["x", "y"]}]})");
    manor.engine.load(
        read_save(manor.game, bare_state(R"({"scripts": {"s": {"pc": 0, "step": "nap"}}})")).state);
    manor.go();
    CHECK(manor.saved("/scripts/s") == R"({"pc":1,"step":"nap"})");
}

}  // namespace reality::test
