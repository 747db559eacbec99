#include "reality/codec/text/ascii.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

const std::string shop = R"({
    "verbs": [{"id": "look"}, {"id": "talk"}, {"id": "give", "label": "Give", "join": "to"}, {"id": "use"}, {"id": "push"}],
    "characters": {"ann": {"name": "Ann"}, "bob": {"name": "Bob"}, "cat": {"name": "Cat", "room": "hall", "kind": ["pet"], "refuse": "Hiss."}},
    "players": {"ids": ["ann", "bob"]},
    "items": {"key": {"name": "Key", "look": ["Brass.", "Still brass."]}, "rope": {}, "lamp": {}},
    "hintItem": "rope",
    "map": {"places": {"roof": {"name": "Roof", "room": "attic"}, "home": {"room": "hall"}}},
    "rules": {"fallbacks": {"look": ["No.", "Nope."], "use2": ["Not together."]},
              "kinds": [{"verb": "push", "kind": "pet", "say": "Unkind."}, {"verb": "push", "kind": "exit", "say": "Unreached."},
                        {"verb": "use", "kind": "pet", "item": "rope", "say": "A leash?"}, {"verb": "use", "target": "puss", "item": "rope", "say": "Not Puss."}],
              "on": [{"verb": "use", "a": "lever", "do": ["Game."]}, {"id": "tie", "verb": "use", "a": "rope", "b": "key", "do": [{"gain": "lamp"}]}]},
    "objectives": {"all": {"title": "Win", "done": {"has": "lamp"}}, "tie": {"title": "Tie", "done": {"has": "lamp"}, "parent": "all"},
                   "born": {"title": "Exist", "done": {"has": "key"}}},
    "checkpoints": {"late": {"room": "attic", "inventory": ["lamp"], "active": "bob", "players": {"ann": {"room": "hall"}}}},
    "rooms": [
        {"id": "hall", "name": "Hall", "props": {"rug": {}, "vase": {"name": "Vase", "visible": "pulled"}},
         "actors": {"puss": {"char": "cat"}}, "hotspots": {"lever": {"name": "Lever"}},
         "exits": {"stairs": {"name": "Stairs", "to": "attic", "if": "pulled", "locked": "Barred.", "sfx": "creak"}},
         "look": {"lever": "Iron."}, "hints": [{"until": "pulled", "lines": ["The lever."]}],
         "on": [{"verb": "use", "a": "lever", "if": "!pulled", "do": [{"set": "pulled"}, {"unlock": "home"}]}]},
        {"id": "attic", "hotspots": {"sky": {}}, "on": [{"verb": "look", "a": "sky", "do": [{"end": true}]}]}],
    "start": {"room": "hall", "inventory": ["key", "rope"]}})";

const std::string verbs = R"("verbs": [{"id": "look"}, {"id": "talk"}])";
const std::string look_guide = R"({"guide": {"verb": "look", "target": "puss", "say": "Look."}})";

template <typename Items>
Strings ids_of(const Items& items) {
    Strings ids;
    for (const Named& item : items) ids.push_back(item.id);
    return ids;
}

Strings events_of(const Turn& turn) {
    Strings events;
    for (const JournalEvent& event : turn.events) events.push_back(event.kind + compact_json(event.fields));
    return events;
}

}  // namespace

TEST_CASE("an action is answered by the first line that applies") {
    Manor manor(shop);
    const auto says = [&](const Action& action) { return join(lines_of(manor.engine.act(action)), " "); };
    CHECK(says({"look", "lever"}) == "Iron.");
    CHECK(says({"look", "key"}) == "Brass.");
    CHECK(says({"look", "key"}) == "Still brass.");
    CHECK(manor.saved("/counters") == R"({"look.hall.key":2})");
    CHECK(says({"talk", "rope"}) == "The lever.");
    CHECK(says({"push", "puss"}) == "Unkind.");
    CHECK(says({"use", "rope", "puss"}) == "Not Puss.");
    CHECK(says({"give", "key", "puss"}) == "Hiss.");
    CHECK(says({"use", "key", "puss"}) == "Not together.");
    CHECK(says({"push", "lever"}) == "No.");
    CHECK(says({"push", "lever"}) == "Nope.");
    CHECK(says({"push", "stairs"}) == "Barred.");
    CHECK(manor.engine.act({"use", "lever"}).record.ran == Strings{"rule:hall/on[0]"});
    CHECK(says({"use", "lever"}) == "Game.");
    CHECK(manor.engine.act({"use", "key", "rope"}).record.ran == Strings{"rule:tie"});
    CHECK(events_of(manor.engine.act({"give", "key", "bob"})) ==
          Strings{R"(itemLost{"item":"key","player":"ann"})", R"(itemAcquired{"item":"key","player":"bob"})",
                  "saveMade{}"});
    const Turn upstairs = manor.engine.act({"push", "stairs"});
    CHECK(std::get<Cue>(upstairs.effects.at(0)).name == "sfx");
    CHECK(events_of(upstairs) == Strings{R"(roomEntered{"room":"attic","from":"hall"})", "saveMade{}"});
}

TEST_CASE("a live input that the player could not make is refused with the reason") {
    Manor manor(shop);
    Engine& engine = manor.engine;
    const std::string before = engine.save_text(0);
    CHECK(engine.act({"lick", "lever"}).refusal == R"(there is no verb "lick")");
    CHECK(engine.act({"look", "vase"}).refusal == R"(there is no "vase" here)");
    CHECK(engine.act({"look", "rug"}).outcome == Outcome::refused);
    CHECK(engine.act({"use", "lamp", "lever"}).refusal == R"("lamp" is not in the inventory)");
    CHECK(engine.travel("roof").refusal == R"(place "roof" is locked)");
    CHECK(engine.travel("moon").refusal == R"(there is no place "moon")");
    CHECK(engine.switch_player("cat").refusal == R"("cat" is not a playable character)");
    CHECK(engine.save_text(0) == before);

    engine.act({"use", "lever"});
    engine.act({"use", "stairs"});
    engine.act({"look", "sky"});
    CHECK(engine.travel("home").refusal == "the game has ended");

    Manor asking(shop, {.answers_questions = true});
    asking.engine.open_map();
    CHECK(asking.engine.act({"look", "key"}).refusal == "a question is open");
    CHECK(asking.engine.answer({.value = "roof"}).outcome == Outcome::refused);
    CHECK(asking.engine.answer({}).outcome == Outcome::applied);
}

TEST_CASE("the view shows what the player can act on") {
    Manor manor(shop);
    CHECK(ids_of(manor.engine.view().targets) == Strings{"puss", "bob", "lever", "stairs"});
    CHECK_FALSE(manor.engine.view().exits.at(0).open);
    manor.engine.act({"use", "lever"});
    const View view = manor.engine.view();
    CHECK(ids_of(view.targets) == Strings{"puss", "bob", "vase", "lever", "stairs"});
    CHECK(view.targets[0].name == "Cat");
    CHECK(view.exits.at(0).open);
    CHECK(view.exits.at(0).verb == "use");
    CHECK(view.inventory.at(0).name == "Key");
    CHECK(ids_of(view.places) == Strings{"home"});
    CHECK(view.players.at(0).active);
    CHECK_FALSE(view.objectives.at(0).done);
    CHECK(view.objectives.at(2).done);
}

TEST_CASE("objectives are journalled once with children first") {
    Manor manor(shop);
    CHECK(events_of(manor.opening) ==
          Strings{R"(sessionStarted{"session":"new"})", R"(roomEntered{"room":"hall"})", "saveMade{}"});
    CHECK(events_of(manor.engine.act({"use", "rope", "key"})) ==
          Strings{R"(itemAcquired{"item":"lamp"})", R"(objectiveCompleted{"objective":"tie"})",
                  R"(objectiveCompleted{"objective":"all"})", "saveMade{}"});
    CHECK(manor.engine.act({"use", "rope", "key"}).events.empty());
    CHECK(events_of(manor.engine.start_at("late", 0)) ==
          Strings{R"(sessionStarted{"session":"checkpoint:late"})", R"(roomEntered{"room":"attic"})"});
    CHECK(manor.saved("/inventory") == R"(["lamp"])");
    const Turn switched = manor.engine.switch_player("ann");
    CHECK(events_of(switched) ==
          Strings{R"(playerSwitched{"player":"ann"})", R"(roomEntered{"room":"hall"})", "saveMade{}"});
    CHECK(switched.events.back().sequence == 12);
    CHECK_CONTAINS(
        error_of([] {
            read_game(manor_json(R"({"objectives": {"a": {"title": "A", "done": "a", "parent": "a"}}})"));
        }),
        "objectives.a.parent: makes a circle");
}

TEST_CASE("a guided list and the signals that arrive meanwhile survive a save") {
    Manor manor("{" + verbs + R"(, "events": [{"on": "go", "do": [{"inc": "heard"}]},
        {"on": "first", "do": [{"inc": "before"}, {"if": "n", "then": [)" +
                    look_guide + R"(, {"inc": "inner"}]}, {"inc": "after"}]},
        {"on": "first", "do": [{"inc": "later"}]}]})",
                {.answers_questions = true});
    CHECK(manor.engine.receive(numbered(1, "first")).outcome == Outcome::applied);
    CHECK_FALSE(manor.engine.busy());
    CHECK(manor.go().outcome == Outcome::applied);
    CHECK(manor.saved("/reality/cursor") == "2");
    CHECK(manor.saved("/flags/after") == "absent");

    const Game edited = read_game(manor_json(on_go("[]")));
    CHECK(read_save(edited, parse_json(manor.engine.save_text(0))).report.pruned ==
          Strings{R"(state.guided "puss")"});

    if (GENERATE(false, true)) manor.reload();
    CHECK(manor.engine.guide().value().subject == "puss");
    CHECK(manor.engine.act({"talk", "puss"}).refusal == R"(the game waits for "look" on "puss")");
    CHECK(manor.engine.act({"look", "puss"}).outcome == Outcome::applied);
    for (const std::string flag : {"before", "inner", "after", "later", "heard"})
        CHECK(manor.saved("/flags/" + flag) == "1");
    CHECK(manor.saved("/guided") == "absent");
}

TEST_CASE("signals whose guides pile up are busy until the player catches up") {
    Manor manor(on_go("[" + look_guide + R"(, {"inc": "looks"}])", verbs), {.answers_questions = true});
    int held = 0;
    while (held < 2000 && manor.engine.receive(numbered(held + 1, "go")).outcome == Outcome::applied) ++held;
    REQUIRE(held <= 513);
    CHECK(manor.engine.receive(numbered(held + 1, "go")).outcome == Outcome::busy);

    manor.reload();
    while (manor.engine.guide()) manor.engine.act({"look", "puss"});
    CHECK(manor.saved("/flags/looks") == std::to_string(held));
    CHECK(manor.engine.receive(numbered(held + 1, "go")).outcome == Outcome::applied);
}

TEST_CASE("a failure after a guide leaves the guide waiting") {
    Manor manor(on_go("[" + look_guide + R"(, {"set": "a"}, {"goto": "cellar"}])", verbs),
                {.answers_questions = true});
    manor.go();
    const std::string before = manor.engine.save_text(0);
    CHECK_THROWS_AS(manor.engine.act({"look", "puss"}), Error);
    CHECK(manor.engine.save_text(0) == before);
    CHECK(manor.engine.guide());
}

TEST_CASE("a save made while the opening asks begins the opening again") {
    Manor manor(
        R"({"start": {"room": "hall", "intro": [{"inc": "n"}, {"choice": [{"text": "A", "do": []}]}]}})",
        {.answers_questions = true});
    manor.reload();
    CHECK(manor.engine.answer({}).outcome == Outcome::applied);
    CHECK(manor.saved("/flags") == R"({"n":1})");
    CHECK(manor.saved("/guided") == "absent");
}

TEST_CASE("scripts move with the time that passes") {
    Manor manor(on_go(R"([{"set": "ready"}])", R"("scripts": [
        {"id": "clock", "loop": true, "while": "!ready", "do": [{"wait": 1000}, {"inc": "ticks"}]},
        {"id": "spin", "loop": true, "while": "!ready", "do": [{"inc": "spins"}]},
        {"id": "late", "stepIds": ["a", "b", "c"], "do": [{"waitUntil": "ready"}, {"wait": 500}, {"set": "fired"}]}])"));
    manor.engine.tick(999);
    CHECK(manor.saved("/flags/ticks") == "absent");
    manor.engine.tick(2001);
    CHECK(manor.saved("/flags/ticks") == "3");
    CHECK(manor.saved("/flags/spins") == "13");
    manor.go();
    manor.engine.tick(499);
    CHECK(manor.saved("/flags/fired") == "absent");
    manor.engine.tick(1);
    CHECK(manor.saved("/scripts/late") == R"({"pc":3,"done":true})");
    CHECK_FALSE(manor.engine.tick(60'000).changed);
}

TEST_CASE("a script or timer that fails is stopped and a route is named") {
    Manor manor(R"({"start": {"room": "hall", "intro": [{"startTimer": "t", "ms": 5, "event": "loop"}]},
        "events": [{"on": "loop", "do": [{"inc": "n"}, {"emit": "loop"}]}],
        "scripts": [{"id": "bad", "do": [{"goto": "cellar"}]}, {"id": "walker", "route": {"who": "cat", "from": "hall", "steps": [{"id": "nap", "wait": 100}]}}]})");
    const Strings failures = manor.engine.tick(5).failures;
    REQUIRE(failures.size() == 3);
    CHECK_CONTAINS(failures[0], "walking routes need the rooms' layouts");
    CHECK(failures[1] == R"(step "bad" failed and was stopped: scripts[0].do[0]: unknown room "cellar")");
    CHECK_CONTAINS(failures[2], "nested more than 1024 deep");
    CHECK(manor.saved("/flags") == "{}");
    CHECK(manor.engine.tick(1000).failures.empty());
}

TEST_CASE("timers survive a save and can be cancelled") {
    Manor manor(R"({"events": [{"on": "go", "do": [{"startTimer": "fuse", "ms": 1000, "event": "boom"}]},
        {"on": "first", "if": {"timer": "fuse"}, "do": [{"cancelTimer": "fuse"}]}, {"on": "boom", "do": ["Boom."]}]})");
    const std::string without_timers = state_digest(manor.engine.state());
    manor.go();
    CHECK(state_digest(manor.engine.state()) != without_timers);
    manor.engine.tick(400);
    CHECK(manor.saved("/timers") == R"({"fuse":{"leftMs":600,"event":"boom"}})");
    manor.reload();
    CHECK(lines_of(manor.engine.tick(599)).empty());
    CHECK(lines_of(manor.engine.tick(1)) == Strings{"Boom."});
    manor.go();
    manor.engine.receive(numbered(3, "first"));
    CHECK(manor.saved("/timers") == "absent");
    CHECK_FALSE(manor.engine.tick(5000).changed);
}

TEST_CASE("a timer that restarts itself cannot hold up a frame") {
    Manor manor(on_go(R"([{"inc": "laps"}, {"startTimer": "t", "ms": 1, "event": "go"}])"));
    manor.go();
    manor.engine.tick(safe_integer_max);
    CHECK(manor.saved("/flags/laps") == "1001");
}

TEST_CASE("the five dialogue modes") {
    std::vector<std::string> topics;
    for (const char* mode : {"once", "showOnce", "onceEver", "showOnceEver", "tempOnce"})
        topics.push_back(
            compact_json(JsonObject{{"id", mode}, {"topic", mode}, {"mode", mode}, {"do", JsonArray()}}));
    const std::string members = R"("globalTalk": {}, "players": {"ids": ["ann", "bob"]}, "map": {},
        "rooms": [{"id": "hall", "talk": {"puss": [)" +
                                join(topics, ",") + "]}}]";
    Manor manor(on_go(R"([{"talk": "puss"}])", members), {.answers_questions = true});
    const auto menu = [](const Turn& turn) { return join(turn.question.value().options, " "); };
    CHECK(menu(manor.go()) == "once showOnce onceEver showOnceEver tempOnce Goodbye");
    CHECK(menu(manor.engine.answer({.pick = 4})) == "once onceEver Goodbye");
    CHECK(menu(manor.engine.answer({.pick = 0})) == "onceEver Goodbye");
    CHECK(menu(manor.engine.answer({.pick = 0})) == "Goodbye");
    manor.engine.answer({});
    manor.reload();
    CHECK(menu(manor.go()) == "tempOnce Goodbye");
    manor.engine.answer({});

    const Game renamed = read_game(overlaid(
        manor_json("{" + members + "}"),
        R"({"saveVersion": 2, "hero": "eve", "migrations": [{"from": 1, "renamePlayer": {"ann": "eve"}}]})"));
    CHECK(read_save(renamed, parse_json(manor.engine.save_text(0)))
              .state.seen.contains("dialogue.once.topic.once@eve"));
    manor.engine.switch_player("bob");
    CHECK(menu(manor.go()) == "once showOnce tempOnce Goodbye");
}

}  // namespace reality::test
