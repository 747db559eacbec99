#include "reality/engine-core/game/layouts.hpp"

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::engine {
namespace {

void check_points_of(const Game& game, const Script& script) {
    std::set<std::pair<double, double>> points;
    bool only_walks = true;
    for (const RouteStep& step : script.route->steps) {
        only_walks = only_walks && step.kind != RouteStep::Kind::exit && step.wait_ms == 0;
        if (step.kind != RouteStep::Kind::walk) continue;
        const Point* point = lookup(game.rooms.at(step.room).layout.points, step.aim);
        if (!point)
            throw Error(step.path + ".walk: the layout of room " + in_quotes(step.room) + " has no point " +
                        in_quotes(step.aim));
        points.emplace(point->x, point->y);
    }
    if (script.loops && only_walks && points.size() < 2)
        throw Error(script.path + ".route.steps: the points of this loop are all in one place");
}

}  // namespace

void add_layouts(Game& game, const Field& table) {
    for (const Field& layout : table.members()) {
        const auto room = game.rooms.find(layout.key());
        if (room == game.rooms.end()) layout.fail("the game has no such room");
        room->second.layout = read_layout(layout);
    }
    for (const std::string& id : game.routes) check_points_of(game, game.scripts.at(id));
    game.has_layouts = true;
}

}  // namespace reality::engine
