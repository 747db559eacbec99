#include "reality/engine-core/session/replay.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

/// The key opens the door. `changes` replaces members of the game, and `rules` come before the room's own.
Json cell_json(const std::string& rules = "", std::string_view changes = "{}") {
    return overlaid(
        parse_json(
            R"({"id": "cell", "saveVersion": 1, "hero": "ann", "verbs": [{"id": "use"}], "items": {"key": {}},
        "rooms": [{"id": "cell", "hotspots": {"door": {}, "drain": {}, "bed": {}}, "on": [)" +
            rules + R"(
            {"verb": "use", "a": "bed", "if": "!searched", "do": [{"set": "searched"}, {"gain": "key"}]},
            {"verb": "use", "a": "key", "b": "door", "if": "!barred", "do": [{"end": true}]}]}], "start": {"room": "cell"}})"),
        changes);
}

State state_after(const Game& game, const Session& session) {
    const Replay replay = replay_session(game, read_session(parse_json(session_text(session, 0))));
    CHECK(replay.divergence.value_or(Divergence()).message.empty());
    CHECK(replay.impossible.value_or(Divergence()).message.empty());
    return replay.state;
}

std::string bell_with(const std::string& fallback) {
    return R"({"start": {"room": "cell", "flags": {"barred": true}}, "events": [{"on": "bell", "do": [{"unset": "barred"}]}],
        "reality": {"signals": [{"id": "bell", "source": "hook")" +
           fallback + "}]}}";
}

}  // namespace

TEST_CASE("a proof comes with a way through that replays") {
    const Game game = read_game(cell_json());
    const Solution solution = solve(game);
    CHECK(solution.status() == ProofStatus::solved);
    CHECK(state_after(game, solution.worlds.at(0).witness.value()).done);
}

TEST_CASE("a dead end is named with a session that leads into it") {
    const std::string commands = GENERATE(
        R"([{"lose": "key"}])", R"([{"random": [["Missed."], ["Missed again."], [{"lose": "key"}]]}])",
        R"([{"choice": [{"text": "Drop it", "do": [{"lose": "key"}]}, {"text": "Keep it", "do": []}]}])",
        R"([{"nth": [["Once."], ["Twice."], [{"lose": "key"}]]}])",
        R"([{"inc": "tries"}, {"if": {"flag": "tries", "gte": 7}, "then": [{"lose": "key"}]}])",
        R"([{"startTimer": "flood", "ms": 9000, "event": "flood"}])");
    const Game game =
        read_game(cell_json(R"({"verb": "use", "a": "key", "b": "drain", "do": )" + commands + "},",
                            R"({"events": [{"on": "flood", "do": [{"lose": "key"}]}]})"));
    INFO(commands);
    const Solution solution = solve(game);
    REQUIRE(solution.status() == ProofStatus::softlocks);
    const ProofFinding& finding = solution.worlds.at(0).findings.at(0);
    CHECK_CONTAINS(finding.message, "dead end: after ");
    const State stuck = state_after(game, finding.session);
    CHECK(stuck.inventory.empty());
    CHECK(stuck.flags.contains("searched"));
}

TEST_CASE("a signal that harms only at one moment is found by its order or by any order") {
    const Game game = read_game(cell_json(
        "", R"({"reality": {"signals": [{"id": "wind", "source": "hook"}, {"id": "rain", "source": "hook",
            "values": {"depth": {"type": "integer", "min": 0, "max": 1000}}}]},
        "events": [{"on": "wind", "do": [{"set": "draught"}]},
                   {"on": "rain", "if": {"all": ["draught", {"value": "depth", "eq": 613}]}, "do": [{"lose": "key"}]}]})"));
    SolveOptions options;
    for (const char* signals : {R"([{"signal": "rain", "values": {"depth": 613}}, "wind"])",
                                R"(["wind", {"signal": "rain", "values": {"depth": 613}}])"}) {
        const Json scenario = JsonObject{{"signals", parse_json(signals)}};
        add_scenarios(options, game, Field(scenario), "weather");
    }
    const Solution solution = solve(game, options);
    Strings statuses;
    for (const WorldProof& world : solution.worlds) statuses.emplace_back(to_string(world.status()));
    CHECK(statuses == Strings{"solved", "solved", "softlocks", "softlocks"});
    CHECK(state_after(game, solution.worlds.back().findings.at(0).session).inventory.empty());
}

TEST_CASE("a fallback that does not work is named") {
    const auto [rule, fallback, message] = GENERATE(table<std::string, std::string, std::string>({
        {R"({"verb": "use", "a": "drain", "do": [{"unset": "barred"}]},)",
         R"(, "fallback": {"verb": "use", "a": "drain"})", ""},
        {"", "",
         R"(reality.signals[0]: the game cannot be finished without signal "bell", which has no fallback)"},
        {R"({"verb": "use", "a": "drain", "do": [{"unset": "bared"}]},)",
         R"(, "fallback": {"verb": "use", "a": "drain"})",
         "can be made, but the game still cannot be finished"},
        {R"({"verb": "use", "a": "drain", "if": "!barred", "do": [{"unset": "barred"}]},)",
         R"(, "fallback": {"verb": "use", "a": "drain"})", "can never be made without"},
    }));
    const Game game = read_game(cell_json(rule, bell_with(fallback)));
    const Solution solution = solve(game);
    CHECK(solution.status() == (message.empty() ? ProofStatus::solved : ProofStatus::unsolved));
    REQUIRE(solution.fallbacks.size() == (message.empty() ? 0 : 1));
    for (const ProofFinding& finding : solution.fallbacks) {
        CHECK_CONTAINS(finding.message, message);
        CHECK(state_after(game, finding.session).flags.at("barred") == true);
    }
}

TEST_CASE("chapters add to a search and do not multiply it") {
    // Each chapter may be left with its lamp lit or not, and has a signal that may come long before.
    const auto chapters = [](int count, const std::string& last_condition) {
        JsonArray rooms;
        JsonArray events;
        JsonArray signals;
        for (int chapter = 0; chapter < count; ++chapter) {
            const std::string id = "c" + std::to_string(chapter);
            const bool is_last = chapter + 1 == count;
            const Json way_on =
                is_last ? JsonObject{{"end", true}} : JsonObject{{"goto", "c" + std::to_string(chapter + 1)}};
            const JsonObject can_see{{"any", JsonArray{"lit_" + id, "dawn_" + id}}};
            const Json may_leave =
                is_last ? JsonObject{{"all", JsonArray{can_see, last_condition}}} : can_see;
            const JsonArray rules{
                JsonObject{
                    {"verb", "use"}, {"a", "lamp"}, {"do", JsonArray(1, JsonObject{{"set", "lit_" + id}})}},
                JsonObject{{"verb", "use"}, {"a", "door"}, {"if", may_leave}, {"do", JsonArray(1, way_on)}}};
            rooms.emplace_back(JsonObject{
                {"id", id}, {"hotspots", parse_json(R"({"lamp": {}, "door": {}})")}, {"on", rules}});
            events.emplace_back(
                JsonObject{{"on", id}, {"do", JsonArray(1, JsonObject{{"set", "dawn_" + id}})}});
            signals.emplace_back(JsonObject{{"id", id}, {"source", "hook"}});
        }
        Json game = replaced_at(replaced_at(cell_json(), "/rooms", rooms), "/start/room", "c0");
        game.as_object().set("events", events);
        game.as_object().set("reality", JsonObject{{"signals", signals}});
        return solve(read_game(game), {.states_max = 300});
    };
    CHECK(chapters(30, "!never").status() == ProofStatus::solved);
    // What a later chapter does read is neither forgotten nor put off for good.
    CHECK(chapters(10, "lit_c2").status() == ProofStatus::softlocks);
    CHECK(chapters(10, "!dawn_c9").status() == ProofStatus::softlocks);
    CHECK(chapters(10, "!dawn_c2").status() == ProofStatus::softlocks);
}

TEST_CASE("a failing command and a broken invariant are findings") {
    const Solution failing =
        solve(read_game(cell_json(R"({"verb": "use", "a": "drain", "do": [{"goto": "sewer"}]},)")));
    REQUIRE(failing.status() == ProofStatus::error);
    CHECK_CONTAINS(failing.worlds.at(0).findings.at(0).message, R"(unknown room "sewer")");
    CHECK(solve(read_game(cell_json("", R"({"invariants": [{"has": "key"}]})"))).status() ==
          ProofStatus::broken);
    CHECK_CONTAINS(error_of([] { solve(read_game(cell_json()), {.goal = SolveOptions::Goal::objectives}); }),
                   "no objective");
}

TEST_CASE("a search that meets its bound proves nothing") {
    const Game game = read_game(cell_json(
        R"({"verb": "use", "a": "drain", "do": [{"inc": "tries"}, {"if": {"flag": "tries", "gte": 500}, "then": [{"set": "barred"}]}]},)"));
    const Solution bounded = solve(game, {.states_max = 100});
    CHECK(bounded.status() == ProofStatus::truncated);
    CHECK(bounded.worlds.at(0).unproved == "the search stopped at its bound of 100 states");
    CHECK(solve(game).status() == ProofStatus::softlocks);
}

TEST_CASE("the public games are proved") {
    NEEDS_VECTORS();
    const auto [name, layouts] = GENERATE(table<std::string, std::string>(
        {{"reference-full", "reference"}, {"routes-fixture", "routes-fixture"}}));
    const Game game = public_game(name, layouts);
    const Solution solution = solve(game);
    CHECK(solution.status() == ProofStatus::solved);
    CHECK(state_after(game, solution.worlds.at(0).witness.value()).done);
}

}  // namespace reality::test
