#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

bool holds_at_start(const std::string& condition) {
    Manor manor(on_go(R"([{"if": )" + condition + R"(, "then": ["yes"]}])"));
    return !lines_of(manor.go()).empty();
}

std::string after(const std::string& commands, const std::string& pointer) {
    Manor manor(on_go(commands));
    manor.go();
    return manor.saved(pointer);
}

Strings lines_of_four(const std::string& commands, Host host = {}) {
    Manor manor(on_go(commands), std::move(host));
    Strings lines;
    for (int i = 0; i < 4; ++i) {
        for (const std::string& line : lines_of(manor.go())) lines.push_back(line);
    }
    return lines;
}

std::string game_error(std::string_view changes) {
    return error_of([&] { read_game(manor_json(changes)); });
}

}  // namespace

TEST_CASE("a broken game is refused with the path and the cause") {
    CHECK(game_error(on_go(R"([{"if": "a", "then": [{"sett": "b"}]}])")) ==
          R"(events[0].do[0].then[0]: "sett" is not a command)");
    CHECK(game_error(on_go(R"([{"set": ["a", null]}])")) ==
          "events[0].do[0].set[1]: expected true, false, a number or a string, got null");
    CHECK(game_error(on_go(R"([{"cycle": []}])")) == "events[0].do[0].cycle: needs at least one branch");
    CHECK(game_error(on_go(R"([{"prop": ["door"]}])")) ==
          "events[0].do[0].prop: expected a list of two, got 1");
    CHECK(game_error(R"({"start": {"room": "cellar"}})") == R"(start.room: unknown room "cellar")");
    CHECK(game_error(R"({"rooms": [{"id": "hall"}, {"id": "hall"}]})") ==
          R"(rooms[1].id: "hall" is declared twice)");
    CHECK_CONTAINS(game_error(R"({"reality": {"signals": [{"id": "a b"}]}})"),
                   "reality.signals[0].id: expected letters");
    CHECK_CONTAINS(game_error(R"({"reality": {"signals": [{"id": "bridge.gap"}]}})"),
                   "the bridge's own name");
    CHECK_CONTAINS(game_error(R"({"migrations": [{"from": 0, "renameFlag": {"a": 1}}]})"),
                   "migrations[0].renameFlag.a: expected a string");
    CHECK_CONTAINS(game_error(R"({"variant": {"mode": "remix"}})"), "variant.seed: expected a string");
}

TEST_CASE("the manifest lists signals in collation order and then the connectors") {
    const Game game =
        read_game(manor_json(R"({"reality": {"connectors": {"telnet": {}}, "bridge": "x", "signals": [
        {"id": "B", "source": "s"}, {"id": "a.b", "source": "s", "availability": "required", "once": false}]}})"));
    CHECK(
        compact_json(reality_manifest(game)) ==
        R"({"format":"web-scumm-reality-manifest","schema":1,"gameId":"manor","signals":[)"
        R"({"id":"a.b","source":"s","availability":"required","replay":"record"},)"
        R"({"id":"B","source":"s","availability":"optional","replay":"record"}],"connectors":{"telnet":{}}})");
    CHECK_CONTAINS(error_of([] { reality_manifest(read_game(manor_json(R"({"reality": {}})"))); }),
                   "nothing to bridge");
}

TEST_CASE("a new game runs its intro and then the entry of the room it ends in") {
    const Manor manor(R"({"start": {"room": "hall", "intro": ["Hello.", {"switchPlayer": "bob"}]}})");
    CHECK(lines_of(manor.opening) == Strings{"Hello.", "Dusty."});
    CHECK(manor.opening.record.ran == Strings{"rule:game/start", "rule:attic/enter"});
    CHECK(manor.saved("/counters") == R"({"attic:enter.0":1})");
    CHECK(manor.saved("/props") == R"({"hall.door":"shut"})");
    CHECK(manor.saved("/hero") == R"({"attic":[320,360]})");
}

TEST_CASE("conditions") {
    for (const char* condition : {R"("n")",
                                  R"("word")",
                                  R"("!zero")",
                                  R"("!blank")",
                                  R"("!missing")",
                                  R"({"has": "key"})",
                                  R"({"flag": "n"})",
                                  R"({"flag": "n", "eq": 2.0})",
                                  R"({"flag": "n", "gte": 2, "lt": 0})",
                                  R"({"flag": "word", "lt": 0})",
                                  R"({"flag": "missing", "lt": 0})",
                                  R"({"all": []})",
                                  R"({"any": ["zero", "n"]})",
                                  R"({"not": {"seen": "x"}})",
                                  R"({"visited": "hall"})",
                                  R"({"room": "hall"})",
                                  R"({"prop": ["door", "shut"]})",
                                  R"({"prop": ["hall.door", "shut"]})",
                                  R"({"actorIn": ["cat", "hall"]})",
                                  R"({"player": "ann"})",
                                  R"({"room": "attic", "has": "key"})"}) {
        INFO(condition);
        CHECK(holds_at_start(condition));
    }
    for (const char* condition :
         {R"("zero")", R"("!n")", R"({"has": "rope"})", R"({"flag": "n", "eq": "2"})",
          R"({"flag": "missing", "eq": false})", R"({"flag": "word", "gte": 0})", R"({"flag": "n", "lt": 2})",
          R"({"any": []})", R"({"all": ["n", "zero"]})", R"({"visited": "attic"})", R"({"room": "attic"})",
          R"({"prop": ["door", "open"]})", R"({"unlocked": "roof"})", R"({"actorIn": ["cat", "attic"]})",
          R"({"player": "bob"})", R"({"moon": "full"})"}) {
        INFO(condition);
        CHECK_FALSE(holds_at_start(condition));
    }
}

TEST_CASE("commands change flags and items and places") {
    CHECK(
        after(
            R"([{"set": "a"}, {"set": ["zero", "x"]}, {"unset": "blank"}, {"inc": "n", "by": -0.5}, {"inc": "word"}])",
            "/flags") == R"({"a":true,"n":1.5,"word":1,"zero":"x"})");
    CHECK(after(R"([{"gain": "lamp"}, {"gain": "key"}, {"gain": "rope"}, {"lose": "lamp"}])", "/inventory") ==
          R"(["key","rope"])");
    CHECK(after(R"([{"used": ["key", "lamp", "key"]}, {"lose": "key"}, {"gain": "lamp"}])", "/used") ==
          R"(["key"])");
    CHECK(after(R"([{"unlock": "roof"}, {"unlock": "roof"}])", "/unlocked") == R"(["roof"])");
}

TEST_CASE("commands after a goto still belong to the old room") {
    Manor manor(on_go(
        R"([{"goto": "attic", "at": [1, 2]}, {"prop": ["door", "open"]}, {"hide": "puss"}, {"emit": "echo"}])"));
    CHECK(lines_of(manor.go()) == Strings{"Dusty.", "hall"});
    CHECK(manor.saved("/room") == R"("attic")");
    CHECK(manor.saved("/hero/attic") == "[1,2]");
    CHECK(manor.saved("/props") == R"({"hall.door":"open"})");
    CHECK(manor.saved("/actors") == R"({"hall.puss":{"visible":false}})");
}

TEST_CASE("commands move and pose characters") {
    CHECK(after(R"([{"moveActor": ["cat", "attic"]}])", "/where") == R"({"cat":"attic"})");
    CHECK(
        after(
            R"([{"hide": "puss"}, {"pose": ["puss", "sit"]}, {"moveActor": ["cat", "hall"], "at": [3, 4]}])",
            "/actors") == R"({"hall.puss":{"pose":"sit","x":3,"y":4}})");
    CHECK(after(R"([{"place": ["puss", [5, 6]], "face": "left"}, {"pose": ["hero", "sit"]}])", "/actors") ==
          R"({"hall.puss":{"x":5,"y":6,"facing":"left"}})");
    CHECK(after(R"([{"walk": [7, 8]}, {"walk": "door"}])", "/hero/hall") == "[7,8]");
}

TEST_CASE("players keep their own rooms and items unless the inventory is shared") {
    const std::string commands =
        R"([{"used": "key"}, {"transfer": ["key", "bob"]}, {"switchPlayer": "bob"}])";
    Manor apart(on_go(commands));
    apart.go();
    CHECK(apart.saved("/inventory") == R"(["rope","key"])");
    CHECK(apart.saved("/used") == R"(["key"])");
    CHECK(apart.saved("/players") == R"({"ann":{"room":"hall","inventory":[],"hero":{"hall":[320,360]}}})");
    CHECK(apart.saved("/visited") == R"({"attic":1,"hall":1})");

    Manor shared(on_go(commands, R"("players": {"ids": ["ann", "bob"], "sharedInventory": true})"));
    shared.go();
    CHECK(shared.saved("/active") == R"("bob")");
    CHECK(shared.saved("/inventory") == R"(["key"])");
}

TEST_CASE("blocks pick their branch by a counter") {
    CHECK(lines_of_four(R"([{"once": ["a"]}])") == Strings{"a"});
    CHECK(lines_of_four(R"([{"nth": [["a"], ["b"]]}])") == Strings{"a", "b", "b", "b"});
    CHECK(lines_of_four(R"([{"cycle": [["a"], ["b"], ["c"]]}])") == Strings{"a", "b", "c", "a"});
    CHECK(lines_of_four(R"([{"random": [["a"], ["b"], ["c"]]}])", {.draw = [] { return 0.9; }}) ==
          Strings{"c", "a", "c", "a"});
    CHECK(
        lines_of_four(
            R"([{"hint": true}, {"if": {"flag": "n", "gte": 4}, "then": [{"set": "solved"}]}, {"inc": "n"}])") ==
        Strings{"Look up.", "The attic.", "Look up.", "Nothing."});
    CHECK(after(R"([{"once": [], "id": "i", "key": "k"}, {"once": [], "id": "j"},
                    {"if": "zero", "then": [], "else": [{"cutscene": [{"parallel": [[], [{"nth": [[{"once": []}]]}]]}]}]}])",
                "/counters") ==
          R"({"game:event0.2e.0c.0.p1.0":1,"game:event0.2e.0c.0.p1.0.0.0":1,"j":1,"k":1})");
}

TEST_CASE("display commands reach the host and their lists run") {
    Manor manor(on_go(
        R"([{"sfx": "bang"}, {"play": ["door", "slam"]}, {"anim": ["hero", "jump"], "at": {"10": ["b"], "9": ["a"]}},
                          {"phone": "bob", "do": [{"say": ["bob", {"id": "l1", "text": "c"}]}]}, {"custom": "spark"}])",
        R"("extensions": {"commands": [{"name": "spark", "effects": ["d"]}]})"));
    const Turn turn = manor.go();
    CHECK(std::get<Cue>(turn.effects.at(0)).command == parse_json(R"({"sfx": "bang"})"));
    CHECK(lines_of(turn) == Strings{"a", "b", "c", "d"});
    CHECK(manor.saved("/flags/slams") == "1");
    CHECK(manor.saved("/flags/never") == "absent");
}

TEST_CASE("listeners run depth first with those of the room before those of the game") {
    Manor manor(R"({"events": [
        {"on": "echo", "once": true, "do": ["game", {"set": "heard"}]},
        {"on": "go", "id": "outer", "do": [{"emit": "echo"}, "back"]},
        {"on": "go", "if": "heard", "do": ["late"]},
        {"on": "go", "if": "!heard", "do": ["never"]}]})");
    const Turn turn = manor.go();
    CHECK(lines_of(turn) == Strings{"hall", "game", "back", "late"});
    CHECK(turn.record.ran == Strings{"listener:outer", "listener:hall/events[0]", "listener:game/events[0]",
                                     "listener:game/events[2]"});
    CHECK(manor.saved("/seen") == R"({"event.game.0":1})");
    CHECK(lines_of(manor.go()) == Strings{"hall", "back", "late"});
}

TEST_CASE("an event touches every script and moves on those that wait for it") {
    Manor manor(
        on_go(R"([{"emit": "other"}, {"stopScript": "plain"}, {"suspendScript": "waiter"}])", R"("scripts": [
        {"id": "plain", "do": [{"wait": 1}]}, {"id": "walker", "route": {"who": "cat", "from": "hall", "steps": [{"id": "nap", "wait": 100}]}},
        {"id": "waiter", "stepIds": ["listen", "react"], "do": [{"waitEvent": "go"}, "x"]}])"));
    CHECK(manor.saved("/scripts") == "{}");
    manor.go();
    CHECK(manor.saved("/scripts") ==
          R"({"plain":{"pc":0,"off":true},"waiter":{"pc":1,"step":"react","paused":true}})");

    Manor restarted(on_go(R"([{"stopScript": "s"}, {"startScript": "s"}])",
                          R"("scripts": [{"id": "s", "do": [{"waitEvent": "go"}]}])"));
    restarted.go();
    CHECK(restarted.saved("/scripts") == R"({"s":{"pc":0}})");
}

TEST_CASE("an ending stops its lists and a later signal still applies whole") {
    Manor manor(on_go(R"(["a", {"once": [{"ending": true, "after": ["b"], "keepPlaying": true}]}, "c"])"));
    const Turn turn = manor.go();
    CHECK(lines_of(turn) == Strings{"a", "b"});
    CHECK(std::get<Ending>(turn.effects.back()).sealed);
    CHECK(lines_of(manor.go()) == Strings{"a", "c"});
    CHECK(manor.saved("/done") == "true");
    manor.reload();
    CHECK(manor.saved("/done") == "absent");
}

TEST_CASE("with no host for questions the defaults are taken and recorded") {
    Manor manor(on_go(
        R"([{"choice": [{"text": "A", "do": []}, {"text": "B", "once": true, "do": []}, {"text": "C", "if": "zero", "do": []}]},
        {"talk": "puss"}, {"map": true}, {"minigame": "pipes", "then": ["then"]}, {"guide": {"verb": "look", "target": "door", "say": "Look."}}])"));
    const Turn turn = manor.go();
    CHECK(turn.outcome == Outcome::applied);
    CHECK(lines_of(turn) == Strings{"B", "Later.", "then", "Look."});
    CHECK(turn.record.picks == std::vector<std::size_t>{1, 2});
    CHECK(turn.record.maps.size() == 1);
    CHECK(manor.saved("/seen") == R"({"choice.hall.B":1})");
    CHECK(lines_of(manor.go()).front() == "A");
}

TEST_CASE("a run stops at each question and goes on with the answer") {
    Manor manor(on_go(R"([{"talk": "puss"}, {"minigame": "pipes"}, {"unlock": "roof"}, {"map": true}])"),
                {.answers_questions = true});
    CHECK(manor.go().question.value().options == Strings{"Fish?", "Hug", "Bye"});
    CHECK(lines_of(manor.engine.answer({.pick = 0})) == Strings{"Fish?"});
    CHECK(lines_of(manor.engine.answer({.pick = 1})) == Strings{"Hug", "Prrr."});
    CHECK(manor.engine.answer({.pick = 99}).question.value().subject == "pipes");
    CHECK(manor.engine.answer({.value = "won"}).question.value().options == Strings{"roof"});
    const Turn last = manor.engine.answer({.value = "roof"});
    CHECK(last.outcome == Outcome::applied);
    CHECK(last.record.picks == std::vector<std::size_t>{0, 1, 2});
    CHECK(last.record.ran ==
          Strings{"listener:game/events[0]", "topic:hall/puss[1]", "minigame:pipes", "rule:attic/enter"});
    CHECK(manor.saved("/flags/minigame.pipes") == R"("won")");
    CHECK(manor.saved("/seen") == R"({"hall.puss.1":1})");
    CHECK(error_of([&] { manor.engine.answer({}); }) == "no question is open");
}

}  // namespace reality::test
