// The rules of `World` for walking routes.
#include "reality/engine-core/play/routes.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/world.hpp"

namespace reality::engine {
namespace {

constexpr double stride = walking_speed * route_tick_ms / 1000;
constexpr double near_enough = 0.5;

bool is_running(const Route& route, const ScriptState* record) {
    if (!record) return !route.is_manual;
    return !record->off && !record->done && !record->paused &&
           (!route.is_manual || record->others.contains("route"));
}

}  // namespace

RouteProgress RouteProgress::of(const ScriptState& record) {
    const Json* route = record.others.find("route");
    if (!route) return {};
    const Json& wait = (*route)["wait"];
    return {(*route)["on"] == true, wait.is_number() ? std::optional(wait.as_number()) : std::nullopt,
            (*route)["blocked"] == true, std::string((*route)["pending"].text())};
}

void RouteProgress::store_in(ScriptState& record) const {
    Json* stored = record.others.find("route");
    JsonObject& route = (stored ? *stored : record.others.set("route", JsonObject())).as_object();
    for (const std::string_view key : {"on", "wait", "blocked", "pending"}) route.erase(key);
    if (has_begun) route.set("on", true);
    route.set_present("wait", wait_ms);
    if (is_blocked) route.set("blocked", true);
    if (!pending.empty()) route.set("pending", pending);
}

/// One tick of one route. It writes to the state directly, since `tick_routes` has noted how to undo that.
class World::RouteTick {
public:
    RouteTick(World& world, const Script& script, const Room& room, ScriptState& record)
        : world_(world),
          script_(script),
          route_(*script.route),
          room_(room),
          record_(record),
          progress_(RouteProgress::of(record)) {}

    void take() {
        progress_.has_begun = progress_.has_begun || room_.id == route_.steps.front().room;
        if (progress_.has_begun) advance();
        progress_.store_in(record_);
    }

private:
    JsonObject& actor_record(const Room& room, const Actor& actor) {
        return world_.state_.actors[room.id + "." + actor.id];
    }

    void advance() {
        // An edit may have taken steps away since the save was made.
        if (record_.pc >= std::ssize(route_.steps)) return go_to_step(record_.pc);
        const RouteStep& step = route_.steps[static_cast<std::size_t>(record_.pc)];
        const Actor* actor = room_.actor_of(route_.character);
        if (step.kind == RouteStep::Kind::wait && !progress_.wait_ms) {
            progress_.wait_ms = step.wait_ms;
            if (actor) {
                for (const auto& [key, value] : step.stance) actor_record(room_, *actor).set(key, value);
            }
        }
        if (progress_.wait_ms && (*progress_.wait_ms -= route_tick_ms) > 0) return;
        progress_.wait_ms.reset();
        if (step.kind == RouteStep::Kind::wait) return complete(step);

        const Exit* exit = step.kind == RouteStep::Kind::exit ? room_.exit(step.aim) : nullptr;
        const Point* point =
            step.kind == RouteStep::Kind::walk ? lookup(room_.layout.points, step.aim) : nullptr;
        const auto aim = exit    ? world_.approach_point(room_, exit->id)
                         : point ? std::optional(*point)
                                 : std::nullopt;
        if (!aim || actor == nullptr) {
            world_.warn(step.path + ": " + in_quotes(route_.character) + " finds no way to " +
                        in_quotes(step.aim) + " in room " + in_quotes(room_.id));
            return complete(step);
        }
        if (!walk(*actor, *aim)) return;
        progress_.is_blocked = exit != nullptr && !world_.holds(exit->condition, room_);
        if (progress_.is_blocked) return;
        if (exit) leave_by(*exit);
        complete(step);
    }

    /// True once the actor is there.
    bool walk(const Actor& actor, Point aim) {
        const Point start =
            world_.footing_of_actor(room_, actor.id).value_or(Footing{room_.layout.entry()}).at;
        if (distance(start, aim) <= near_enough) return true;
        const Path path = world_.path_in(room_, start, aim);
        Point at = start;
        double left = stride;
        for (const Waypoint& next : path.waypoints) {
            if (next.link) progress_.wait_ms = next.link->ms;
            const double length = next.link ? 0 : distance(at, next.at);
            at = length <= left ? next.at : between(at, next.at, left / length);
            left -= length;
            if (left < 0 || next.link != nullptr) break;
        }
        JsonObject& record = actor_record(room_, actor);
        record.set("x", at.x);
        record.set("y", at.y);
        if (at.x != start.x) record.set("facing", at.x < start.x ? "left" : "right");
        progress_.is_blocked = path.blocked != nullptr && distance(start, at) <= near_enough;
        return distance(at, aim) <= near_enough;
    }

    void leave_by(const Exit& exit) {
        const Room* next = lookup(world_.game_->rooms, exit.to);
        if (!next) return;
        world_.state_.where[route_.character] = next->id;
        const Actor* actor = next->actor_of(route_.character);
        if (!actor) return;
        const Point at = world_.entry_point(*next, exit.entry).value_or(next->layout.entry(room_.id));
        JsonObject& record = actor_record(*next, *actor);
        record.erase("visible");
        record.set("x", at.x);
        record.set("y", at.y);
    }

    void complete(const RouteStep& step) {
        progress_ = {.has_begun = true, .pending = step.commands.empty() ? "" : record_.step.value_or("")};
        go_to_step(record_.pc + 1);
    }

    void go_to_step(std::int64_t pc) {
        const bool is_past_end = pc >= std::ssize(route_.steps);
        record_.done = is_past_end && !script_.loops;
        move_script(record_, script_, is_past_end && script_.loops ? 0 : pc);
    }

    World& world_;
    const Script& script_;
    const Route& route_;
    const Room& room_;
    ScriptState& record_;
    RouteProgress progress_;
};

std::int64_t World::ticks() const {
    const Json* count = state_.others.find("world");
    return count ? count->integer().value_or(0) : 0;
}

void World::tick_routes(std::int64_t count, const IdSet& held, const std::function<bool()>& is_enough) {
    if (count <= 0 || game_->routes.empty()) return;
    if (!game_->has_layouts) throw Error(std::string(routes_need_layouts));
    if (count > replayed_ticks_max) throw Error(too_many_ticks());
    change(&State::scripts);
    change(&State::actors);
    change(&State::where);
    change(&State::others);
    std::int64_t taken = 0;
    for (; taken < count && !(is_enough && is_enough()); ++taken) {
        for (const std::string& id : game_->routes) tick_route(id, game_->scripts.at(id), held);
    }
    state_.others.set("world", std::min(ticks() + taken, safe_integer_max));
}

bool World::route_can_move(const std::string& id) const {
    const Script& script = game_->scripts.at(id);
    const Room* there = lookup(game_->rooms, state_.where.at(script.route->character));
    return is_running(*script.route, lookup(state_.scripts, id)) && !has_pending(id) && there != nullptr &&
           holds(script.condition, *there);
}

void World::tick_route(const std::string& id, const Script& script, const IdSet& held) {
    const std::string& character = script.route->character;
    if (held.contains(character) || !route_can_move(id)) return;
    touch(id, script);
    RouteTick(*this, script, room(state_.where.at(character)), state_.scripts.at(id)).take();
}

bool World::has_pending(const std::string& id) const {
    const ScriptState* record = lookup(state_.scripts, id);
    return record != nullptr && !record->off && !RouteProgress::of(*record).pending.empty();
}

const Commands* World::take_pending(const std::string& id, const Script& script) {
    static const Commands none;
    const ScriptState* record = lookup(state_.scripts, id);
    RouteProgress progress = record ? RouteProgress::of(*record) : RouteProgress();
    if (!script.route || progress.pending.empty()) return nullptr;
    const auto step = std::ranges::find(script.step_ids, std::exchange(progress.pending, ""));
    progress.store_in(change(&State::scripts, id));
    return step == script.step_ids.end() ? &none
                                         : &script.route->steps[step - script.step_ids.begin()].commands;
}

void World::set_off(const std::string& id, const Script& script, bool is_afresh) {
    const Route& route = *script.route;
    ScriptState& record = change(&State::scripts, id);
    if (is_afresh) record = {};
    move_script(record, script, record.pc);
    const RouteProgress progress = RouteProgress::of(record);
    progress.store_in(record);

    const auto step = std::min<std::int64_t>(record.pc, std::ssize(route.steps) - 1);
    const std::string& needed = route.steps.at(static_cast<std::size_t>(step)).room;
    record.paused =
        (is_afresh || progress.has_begun) && !record.done && state_.where.at(route.character) != needed;
    if (record.paused) {
        warn(script.path + ": route-resume-misplaced: " + in_quotes(route.character) + " is not in room " +
             in_quotes(needed) + ", so the route stays paused");
        if (!is_afresh) return;
    }
    for (const std::string& other_id : game_->routes) {
        const Script& other = game_->scripts.at(other_id);
        if (other_id == id || other.route->character != route.character ||
            !is_running(*other.route, lookup(state_.scripts, other_id)))
            continue;
        touch(other_id, other);
        change(&State::scripts, other_id).paused = true;
    }
}

}  // namespace reality::engine
