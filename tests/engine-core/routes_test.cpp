#include "reality/engine-core/play/routes.hpp"

#include "reality/engine-core/session/replay.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

Json prowling_manor() {
    Json game = manor_json(
        on_go(R"([{"inc": "heard"}])",
              R"("scripts": [{"id": "prowl", "loop": true, "route": {"who": "cat", "from": "hall", "steps": [
        {"id": "bowl", "walk": "bowl", "do": [{"inc": "meals"}]}, {"id": "up", "exit": "up"}, {"id": "nap", "wait": 300}, {"id": "down", "exit": "down"}]}}])"));
    JsonArray& rooms = game.as_object().find("rooms")->as_array();
    rooms[0].as_object().set("exits", parse_json(R"({"up": {"to": "attic", "verbs": ["use"]}})"));
    rooms[1].as_object().set("exits", parse_json(R"({"down": {"to": "hall", "verbs": ["use"]}})"));
    return game;
}

Json prowling_layouts() {
    return parse_json(
        R"({"hall": {"points": {"bowl": [150, 0]}, "actors": {"puss": {"x": 0, "y": 0}}, "hotspots": {"up": {"approach": [150, 75]}}},
        "attic": {"hotspots": {"down": {"approach": [300, 360]}}}})");
}

}  // namespace

TEST_CASE("the public routes are where the spec says") {
    NEEDS_VECTORS();
    const auto [ticks, step, digest] =
        GENERATE(table<int, std::string, std::string>({{40, "watch", "52216af0"},
                                                       {60, "in", "f7059039"},
                                                       {86, "crate", "ce5e7856"},
                                                       {126, "out", "341c9f51"}}));
    const std::vector<SessionEntry> entries{{input::Start{}}, {input::Ticks{ticks}}};
    const Replay replay = replay_entries(public_game("routes-fixture", "routes-fixture"), entries);
    CHECK(replay.state.scripts.at("rounds").step == step);
    CHECK(state_digest(replay.state) == digest);
}

TEST_CASE("a route waits at a closed exit until it opens") {
    NEEDS_VECTORS();
    Manor yard(public_game("routes-fixture", "routes-fixture"));
    const auto lock_door = [&](bool is_locked) {
        State state = yard.engine.state();
        state.flags["door_locked"] = is_locked;
        yard.engine.load(std::move(state));
    };
    lock_door(true);
    for (int tick = 0; tick < 400; ++tick) yard.engine.tick(route_tick_ms);
    CHECK(yard.saved("/scripts/rounds/route/blocked") == "true");
    CHECK(yard.engine.view().actors.at(0).at == Point{590, 300});
    lock_door(false);
    yard.engine.tick(route_tick_ms);
    CHECK(yard.saved("/where/guard") == R"("shed")");
}

TEST_CASE("a route goes as far at any frame rate and through a save") {
    const auto after = [](std::int64_t frame_ms, bool reloads) {
        Manor manor(with_layouts(prowling_manor(), prowling_layouts()));
        for (std::int64_t passed_ms = 0; passed_ms < 20'000; passed_ms += frame_ms) {
            manor.engine.tick(frame_ms);
            if (reloads) manor.reload();
        }
        return manor.saved("/flags/meals") + manor.saved("/actors") + manor.saved("/scripts") +
               manor.saved("/where");
    };
    CHECK(after(route_tick_ms, false).starts_with("6{"));
    CHECK(after(16, false) == after(route_tick_ms, false));
    CHECK(after(200, true) == after(route_tick_ms, false));
}

TEST_CASE("a session with a route replays to the same state") {
    Manor manor(with_layouts(prowling_manor(), prowling_layouts()), {.records_session = true});
    const Turn first_step = manor.engine.tick(route_tick_ms * 2);
    CHECK(first_step.moved);
    CHECK(manor.engine.view().actors.at(0).at == Point{15, 0});
    for (int round = 0; round < 60; ++round) {
        manor.engine.tick(170);
        if (round % 7 == 3) manor.go();
    }
    const Replay replay =
        replay_session(manor.game, read_session(parse_json(session_text(*manor.engine.session(), 0))));
    CHECK(replay.divergence.value_or(Divergence()).message.empty());
    CHECK(replay.journal_difference.value_or("").empty());
    CHECK(replay.state.flags.at("meals") == manor.engine.state().flags.at("meals"));
}

TEST_CASE("a route that cannot be walked is refused with its path") {
    const auto [pointer, value, message] = GENERATE(table<std::string, std::string, std::string>({
        {"/who", R"("bob")", "scripts[0].route.who: "},
        {"/steps", "[]", "scripts[0].route.steps: "},
        {"/steps/1/exit", R"("out")", "scripts[0].route.steps[1].exit: "},
        {"/steps/1/id", R"("bowl")", "scripts[0].route.steps[1].id: "},
        {"/steps/3", R"({"id": "stay", "wait": 1})", "scripts[0].route"},
        {"/steps/0/walk", R"("moon")",
         R"(scripts[0].route.steps[0].walk: the layout of room "hall" has no point "moon")"},
    }));
    const Json game = replaced_at(prowling_manor(), "/scripts/0/route" + pointer, parse_json(value));
    CHECK_CONTAINS(error_of([&] { with_layouts(game, prowling_layouts()); }), message);
}

}  // namespace reality::test
