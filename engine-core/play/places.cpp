// The rules of `World` for where things are in a room.
#include <algorithm>

#include "reality/engine-core/play/world.hpp"

namespace reality::engine {
namespace {

// An approach point further than this from its prop or actor was left behind by a move.
constexpr double approach_distance_max = 150;
constexpr double gap_in_front = 12;
constexpr double gap_beside = 44;
constexpr double gap_between_players = 60;
constexpr double middle_of_screen = 320;
// Sprites are the host's, so these stand in for a size that the layout does not give.
constexpr double usual_character_height = 110;
constexpr double usual_prop_height = 40;

Point towards_middle(Point at, double gap) {
    return {at.x > middle_of_screen ? at.x - gap : at.x + gap, at.y};
}

Point approach_or(const Footing& footing, Point otherwise) {
    return footing.approach && distance(*footing.approach, footing.at) <= approach_distance_max
               ? *footing.approach
               : otherwise;
}

Polygon box_over(const Footing& footing, double usual_height, double width_by_height) {
    const double height = footing.height.value_or(usual_height);
    const double half_width = footing.width.value_or(height * width_by_height) / 2;
    return Box{{footing.at.x - half_width, footing.at.y - height}, {footing.at.x + half_width, footing.at.y}}
        .corners();
}

}  // namespace

Point World::position() const {
    const Json* at = lookup(state_.positions, state_.room);
    return at ? to_point(*at) : current_room().layout.entry();
}

std::optional<Point> World::entry_point(const Room& room, const Json& at) const {
    if (at.is_array()) return to_point(at);
    return at.is_string() && game_->has_layouts ? std::optional(room.layout.entry(at.text())) : std::nullopt;
}

const Footing* World::footing_of_prop(const Room& room, const std::string& id) const {
    const PropPlace* place = lookup(room.layout.props, id);
    const std::string* prop_state = place ? lookup(state_.props, room.id + "." + id) : nullptr;
    const Footing* in_state = prop_state ? lookup(place->by_state, *prop_state) : nullptr;
    return in_state ? in_state : place;
}

std::optional<Footing> World::footing_of_actor(const Room& room, const std::string& id) const {
    const Footing* laid_out = lookup(room.layout.actors, id);
    const JsonObject* record = lookup(state_.actors, room.id + "." + id);
    const Json* x = record ? record->find("x") : nullptr;
    const Json* y = record ? record->find("y") : nullptr;
    if (laid_out == nullptr && (x == nullptr || y == nullptr)) return std::nullopt;
    Footing footing = laid_out ? *laid_out : Footing();
    footing.at = {x ? x->as_number() : footing.at.x, y ? y->as_number() : footing.at.y};
    return footing;
}

std::optional<Footing> World::footing_of_guest(const Room& room, const std::string& id) const {
    if (room.id != state_.room || !is_guest(id)) return std::nullopt;
    const Json* own = lookup(state_.players.at(id).positions, room.id);
    const Point at = own ? to_point(*own) : room.layout.entry();
    return Footing{distance(at, position()) < gap_in_front ? towards_middle(at, gap_between_players) : at};
}

std::optional<Point> World::approach_point(const Room& room, const std::string& id) const {
    const HotspotPlace* hotspot = lookup(room.layout.hotspots, id);
    const auto in_front_of = [&](double x, double y) {
        return Point{x, std::min(room.layout.floor, y + gap_in_front)};
    };
    if (hotspot != nullptr && hotspot->approach) return hotspot->approach;
    if (const Footing* prop = footing_of_prop(room, id))
        return approach_or(*prop, in_front_of(prop->at.x, prop->at.y));
    if (const auto actor = footing_of_actor(room, id))
        return approach_or(*actor, towards_middle(actor->at, gap_beside));
    if (hotspot != nullptr && !(hotspot->rectangle.empty() && hotspot->polygon.empty())) {
        const Box box = box_around(hotspot->rectangle.empty() ? hotspot->polygon : hotspot->rectangle);
        return in_front_of(box.centre().x, box.most.y);
    }
    const auto guest = footing_of_guest(room, id);
    return guest ? std::optional(towards_middle(guest->at, gap_beside)) : std::nullopt;
}

void World::locate(TargetView& target) const {
    const Room& here = current_room();
    target.approach = approach_point(here, target.id);
    const auto actor = footing_of_actor(here, target.id);
    if (const Footing* prop = footing_of_prop(here, target.id)) {
        target.at = prop->at;
        target.polygon = box_over(*prop, usual_prop_height, 1);
    } else if (const auto character = actor ? actor : footing_of_guest(here, target.id)) {
        target.at = character->at;
        target.polygon = box_over(*character, usual_character_height, 0.5);
    }
    const HotspotPlace* hotspot = lookup(here.layout.hotspots, target.id);
    if (hotspot == nullptr || (hotspot->rectangle.empty() && hotspot->polygon.empty())) return;
    target.polygon = hotspot->polygon.empty() ? hotspot->rectangle : hotspot->polygon;
    if (!target.at) target.at = box_around(target.polygon).centre();
}

std::optional<std::string> World::target_at(Point point) const {
    std::vector<TargetView> hit = targets();
    std::erase_if(hit, [&](const TargetView& target) {
        return containment(target.polygon, point) == Containment::outside;
    });
    const auto smallest =
        std::ranges::min_element(hit, {}, [](const TargetView& target) { return area_of(target.polygon); });
    return hit.empty() ? std::nullopt : std::optional(smallest->id);
}

Path World::path_in(const Room& room, Point from, Point to) const {
    Path path = find_path(room.layout, from, to, [&](const WalkLink& link) {
        const LinkGate* gate = lookup(room.link_gates, link.id);
        return gate == nullptr || holds(gate->condition, room);
    });
    if (path.blocked) path.locked = room.link_gates.at(path.blocked->id).locked;
    return path;
}

void World::move(const std::string& who, const Room& context, Point to) {
    if (who == state_.active) {
        change(&State::positions, state_.room) = point_json(to);
    } else {
        take_stance(who, context, {{"x", to.x}, {"y", to.y}});
    }
}

void World::take_stance(const std::string& who, const Room& context, const JsonObject& stance) {
    if (stance.empty() || who == state_.active || context.actor(who) == nullptr) return;
    JsonObject& record = change(&State::actors, context.id + "." + who);
    for (const auto& [key, value] : stance) record.set(key, value);
}

}  // namespace reality::engine
