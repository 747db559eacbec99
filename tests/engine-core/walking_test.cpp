#include <random>

#include "reality/engine-core/session/replay.hpp"
#include "reality/engine-core/space/zone.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {
namespace {

/// `x,y` for a walk, and `link:x,y` for a crossing.
Strings way_of(const Path& path) {
    Strings steps;
    for (const Waypoint& step : path.waypoints)
        steps.push_back((step.link ? step.link->id + ":" : "") + compact_json(step.at.x) + "," +
                        compact_json(step.at.y));
    return steps;
}

/// A floor with a pillar, and above it a gallery that a long way round also reaches.
constexpr std::string_view hall_layout = R"({"hall": {"entries": {"default": [10, 50]},
    "walkZones": {"floor": {"area": [[0, 0], [100, 0], [100, 100], [0, 100]], "holes": [[[40, 30], [60, 30], [60, 90], [40, 90]]]},
                  "landing": {"area": [[200, 0], [300, 0], [300, 100]]}, "gallery": {"area": [[0, 200], [100, 200], [100, 300], [0, 300]]}},
    "walkLinks": {"up": {"from": {"zone": "floor", "at": [20, 50]}, "to": {"zone": "landing", "at": [290, 10]}, "mode": "stairs"},
                  "on": {"from": {"zone": "landing", "at": [290, 10]}, "to": {"zone": "gallery", "at": [50, 250]}, "mode": "stairs", "oneWay": true},
                  "rope": {"from": {"zone": "gallery", "at": [10, 210]}, "to": {"zone": "floor", "at": [10, 95]}, "mode": "ladder"}},
    "hotspots": {"wall": {"rect": [0, 0, 100, 100]}, "crack": {"poly": [[5, 5], [25, 5], [5, 25]], "approach": [50, 250]}},
    "props": {"door": {"x": 80, "y": 40, "w": 20, "h": 30, "states": {"open": {"x": 90}}}}}})";

Manor hall(const std::string& links = "{}") {
    Json game =
        manor_json(on_go(R"([{"set": "rigged"}, {"prop": ["hall.door", "open"]}, {"hide": "crack"}])"));
    JsonObject& room = game.as_object().find("rooms")->as_array().front().as_object();
    room.set("hotspots", parse_json(R"({"wall": {}, "crack": {}})"));
    room.find("props")->as_object().find("door")->as_object().set("name", "door");
    room.set("stage", JsonObject{{"links", parse_json(links)}});
    return Manor(with_layouts(game, parse_json(hall_layout)));
}

double length_of(Point from, const std::vector<Point>& way) {
    double length = 0;
    for (const Point corner : way) length += distance(std::exchange(from, corner), corner);
    return length;
}

}  // namespace

TEST_CASE("a path takes the fewest links and the shortest way round a hole") {
    const Manor open = hall();
    CHECK(way_of(open.engine.path_to(Point{90, 50})) == Strings{"40,30", "60,30", "90,50"});
    CHECK(way_of(open.engine.path_to(Point{45, 50})) == Strings{"40,50"});
    CHECK(way_of(open.engine.path_to("crack")) == Strings{"10,95", "rope:10,210", "50,250"});
    CHECK_CONTAINS(error_of([&] { open.engine.path_to("moon"); }), "moon");

    const Manor roundabout = hall(R"({"rope": {"if": "rigged"}})");
    CHECK(way_of(roundabout.engine.path_to("crack")) == Strings{"20,50", "up:290,10", "on:50,250"});
}

TEST_CASE("a closed link is named and a walk ends before it") {
    Manor manor =
        hall(R"({"up": {"if": "never", "locked": "The stairs are gone."}, "rope": {"if": "rigged"}})");
    const Path path = manor.engine.path_to("crack");
    CHECK_FALSE(path.arrives);
    REQUIRE(path.blocked != nullptr);
    CHECK(path.blocked->id == "up");
    CHECK(path.locked == "The stairs are gone.");
    manor.engine.walk({50, 250});
    CHECK(manor.engine.view().position == Point{20, 50});
    manor.go();
    manor.engine.walk({50, 250});
    manor.reload();
    CHECK(manor.engine.view().position == Point{50, 250});
}

TEST_CASE("the smallest visible target is hit") {
    Manor manor = hall();
    CHECK(manor.engine.target_at({8, 8}) == "crack");
    CHECK(manor.engine.target_at({24, 24}) == "wall");
    CHECK(manor.engine.target_at({72, 20}) == "door");
    CHECK_FALSE(manor.engine.target_at({150, 8}).has_value());
    manor.go();
    CHECK(manor.engine.target_at({8, 8}) == "wall");
    CHECK(manor.engine.target_at({72, 20}) == "wall");
    const std::vector<TargetView> targets = manor.engine.view().targets;
    const auto door = std::ranges::find(targets, "door", &TargetView::id);
    REQUIRE(door != targets.end());
    CHECK(door->at == Point{90, 40});
    CHECK(door->polygon == Polygon{{80, 10}, {100, 10}, {100, 40}, {80, 40}});
}

TEST_CASE("a way stays in its zone and no detour is shorter") {
    std::mt19937 random(GENERATE(range(0, 20)));
    const auto below = [&](unsigned limit) { return static_cast<double>(random() % limit); };
    // A bay makes the area concave, and each hole keeps to a cell of its own.
    Zone zone{"z", {{0, 0}, {300, 0}, {300, 300}, {160, 300}, {150, 210}, {140, 300}, {0, 300}}};
    for (const double x : {0, 100, 200}) {
        for (const double y : {0, 100})
            zone.holes.push_back({{x + 5 + below(30), y + 5 + below(30)},
                                  {x + 95 - below(30), y + 5 + below(30)},
                                  {x + 5 + below(90), y + 95}});
    }
    const auto somewhere = [&] { return clamp_to_zone(zone, {below(340) - 20, below(340) - 20}); };
    for (int trial = 0; trial < 20; ++trial) {
        const std::array<Point, 3> points{somewhere(), somewhere(), somewhere()};
        const auto [from, to, detour] = points;
        const std::vector<Point> way = shortest_way(zone, from, to);
        REQUIRE(way.back() == to);
        Point last = from;
        bool stays_inside = true;
        for (const Point corner : way) {
            for (int share = 0; share <= 50; ++share)
                stays_inside = stays_inside && is_in_zone(zone, between(last, corner, share / 50.0));
            last = corner;
        }
        CHECK(stays_inside);
        CHECK(length_of(from, way) <= length_of(from, shortest_way(zone, from, detour)) +
                                          length_of(detour, shortest_way(zone, detour, to)) + 1e-6);
    }
}

TEST_CASE("a broken layout is refused with its path and cause") {
    const auto [pointer, value, message] = GENERATE(table<std::string, std::string, std::string>({
        {"/walkZones/floor/area", "[[0, 0], [5, 5], [9, 9]]", "hall.walkZones.floor.area: closes no surface"},
        {"/walkZones/floor/holes/0", "[[0, 0], [5, 5]]", "hall.walkZones.floor.holes[0]: closes no surface"},
        {"/hotspots/wall/rect/2", "0", "hall.hotspots.wall.rect: closes no surface"},
        {"/walkLinks", "{}", "hall.walkZones.floor: no link joins"},
        {"/walkLinks/up/to/zone", R"("roof")", R"(hall.walkLinks.up.to.zone: unknown zone "roof")"},
        {"/walkLinks/up/mode", R"("fly")", "hall.walkLinks.up.mode: expected one of"},
        {"/entries/default", "[1e300, 0]", "hall.entries.default[0]: expected a number from"},
        {"/props/door", "{}", "hall.props.door.x: "},
    }));
    const Json layouts = replaced_at(parse_json(hall_layout), "/hall" + pointer, parse_json(value));
    CHECK_CONTAINS(error_of([&] { with_layouts(manor_json(), layouts); }), message);
}

TEST_CASE("the public yard is crossed as the spec says") {
    NEEDS_VECTORS();
    const Game game = public_game("reference-full", "reference");
    const auto way_to_lamp = [&](const std::string& player, const std::string& more) {
        std::vector<SessionEntry> entries{{input::Start{}}};
        if (player != game.hero) entries.push_back({input::Switch{player}});
        entries.push_back(
            {input::Script{parse_json(R"([{"goto": "yard", "at": "from_street"})" + more + "]")}});
        Engine engine(game);
        engine.load(replay_entries(game, entries).state);
        return way_of(engine.path_to(Point{466, 222}));
    };
    CHECK(way_to_lamp("hero", "").back() == "345,248");
    CHECK(lists(way_to_lamp("biscuit", ""), "tree:492,222"));
    for (const char* player : {"hero", "biscuit"})
        CHECK(lists(way_to_lamp(player, R"(, {"set": "ladder_down"})"), "ladder:345,222"));
}

}  // namespace reality::test
