#include "reality/engine-core/game/route.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/game/game.hpp"

namespace reality::engine {
namespace {

RouteStep read_route_step(const Field& field, const std::string& script_id) {
    const int kinds = (field["walk"] ? 1 : 0) + (field["wait"] ? 1 : 0) + (field["exit"] ? 1 : 0);
    if (kinds != 1) field.fail("needs one of walk, wait and exit");
    RouteStep step;
    step.path = field.path();
    step.commands = read_commands(field["do"], "game:route." + script_id + "." + read_id(field["id"]));
    if (!field["wait"]) {
        step.kind = field["walk"] ? RouteStep::Kind::walk : RouteStep::Kind::exit;
        step.aim = read_id(field[field["walk"] ? "walk" : "exit"]);
        return step;
    }
    step.kind = RouteStep::Kind::wait;
    step.wait_ms = field["wait"].number();
    if (step.wait_ms < 0) field["wait"].expected("milliseconds, at least 0");
    if (field["face"]) step.stance.set("facing", field["face"].one_of({"left", "right"}));
    if (field["pose"]) step.stance.set("pose", read_id(field["pose"]));
    return step;
}

const Room& room_on_route(const Game& game, const Route& route, const std::string& id, const Field& place) {
    const Room* room = lookup(game.rooms, id);
    if (!room) place.fail("unknown room " + in_quotes(id));
    if (!room->actor_of(route.character))
        place.fail("room " + in_quotes(id) + " has no actor of " + in_quotes(route.character));
    return *room;
}

bool takes_time(const Route& route) {
    IdSet points;
    for (const RouteStep& step : route.steps) {
        if (step.kind == RouteStep::Kind::exit || step.wait_ms > 0) return true;
        if (step.kind == RouteStep::Kind::walk) points.insert(step.aim);
    }
    return points.size() > 1;
}

}  // namespace

Route read_route(const Game& game, const Field& script) {
    const Field field = script["route"];
    Route route{read_id(field["who"]), script["manual"].boolean_or(false)};
    const Character* character = lookup(game.characters, route.character);
    if (character == nullptr || !character->home_room) field["who"].expected("a character that has a room");

    const Room* first = &room_on_route(game, route, read_id(field["from"]), field["from"]);
    const Room* room = first;
    IdSet ids;
    for (const Field& written : field["steps"].items()) {
        RouteStep& step = route.steps.emplace_back(read_route_step(written, read_id(script["id"])));
        if (!ids.insert(written["id"].string()).second)
            written["id"].fail(in_quotes(written["id"].string()) + " is declared twice");
        step.room = room->id;
        if (step.kind != RouteStep::Kind::exit) continue;
        const Exit* exit = room->exit(step.aim);
        if (!exit)
            written["exit"].fail("room " + in_quotes(room->id) + " has no exit " + in_quotes(step.aim));
        room = &room_on_route(game, route, exit->to, written["exit"]);
    }
    if (route.steps.empty()) field["steps"].fail("needs at least one step");
    if (script["loop"].boolean_or(false)) {
        if (room != first)
            field["steps"].fail("a loop must end in room " + in_quotes(first->id) + ", where it begins");
        if (!takes_time(route)) field["steps"].fail("a loop needs an exit, a wait or two different points");
    }
    return route;
}

}  // namespace reality::engine
