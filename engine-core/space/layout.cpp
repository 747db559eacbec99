#include "reality/engine-core/space/layout.hpp"

#include <algorithm>
#include <cmath>

#include "reality/codec/json/write.hpp"

namespace reality::engine {
namespace {

constexpr double coordinate_max = 1e6;

double read_coordinate(const Field& field) {
    if (std::abs(field.number()) > coordinate_max) field.expected("a number from -1000000 to 1000000");
    return field.number();
}

double read_extent(const Field& field) {
    if (read_coordinate(field) < 0) field.expected("a number of at least 0");
    return field.number();
}

Polygon read_polygon(const Field& field) {
    Polygon polygon;
    for (const Field& point : field.required().items()) polygon.push_back(read_place(point));
    if (polygon.size() > corners_max) field.fail("has more than " + std::to_string(corners_max) + " points");
    if (!closes_surface(polygon))
        field.fail("closes no surface: it needs three points that are not on one line");
    return polygon;
}

Polygon read_rectangle(const Field& field) {
    const std::vector<Field> numbers = field.items();
    if (numbers.size() != 4) field.expected("[x, y, width, height]");
    const Point corner{read_coordinate(numbers[0]), read_coordinate(numbers[1])};
    Polygon corners =
        Box{corner, {corner.x + read_extent(numbers[2]), corner.y + read_extent(numbers[3])}}.corners();
    if (!closes_surface(corners)) field.fail("closes no surface: it needs a width and a height");
    return corners;
}

ById<Point> read_named_points(const Field& table) {
    ById<Point> points;
    for (const Field& point : table.members()) points.emplace(point.key(), read_place(point));
    return points;
}

Footing overridden(Footing footing, const Field& field) {
    if (field["x"]) footing.at.x = read_coordinate(field["x"]);
    if (field["y"]) footing.at.y = read_coordinate(field["y"]);
    if (field["approach"]) footing.approach = read_place(field["approach"]);
    if (field["w"]) footing.width = read_extent(field["w"]);
    if (field["h"]) footing.height = read_extent(field["h"]);
    return footing;
}

Footing read_footing(const Field& field) {
    for (const char* axis : {"x", "y"}) field[axis].required();
    return overridden({}, field);
}

void read_targets(Layout& layout, const Field& root) {
    for (const Field& field : root["hotspots"].members()) {
        HotspotPlace& place = layout.hotspots[std::string(field.key())];
        if (field["approach"]) place.approach = read_place(field["approach"]);
        if (field["rect"]) place.rectangle = read_rectangle(field["rect"]);
        if (field["poly"]) place.polygon = read_polygon(field["poly"]);
    }
    for (const Field& field : root["props"].members()) {
        PropPlace place{read_footing(field)};
        for (const Field& state : field["states"].members())
            place.by_state.emplace(state.key(), overridden(place, state));
        layout.props.emplace(field.key(), std::move(place));
    }
    for (const Field& field : root["actors"].members())
        layout.actors.emplace(field.key(), read_footing(field));
}

Zone read_zone(const Field& field, std::string_view id) {
    Zone zone{std::string(id), read_polygon(field["area"])};
    std::size_t corners = zone.area.size();
    for (const Field& hole : field["holes"].items())
        corners += zone.holes.emplace_back(read_polygon(hole)).size();
    if (corners > corners_max)
        field.fail("has more than " + std::to_string(corners_max) + " points, with its holes");
    if (field["elevation"]) zone.elevation = field["elevation"].number();
    return zone;
}

WalkLink::End read_link_end(const Field& field, const std::vector<Zone>& zones) {
    const auto zone = std::ranges::find(zones, read_id(field.required()["zone"]), &Zone::id);
    if (zone == zones.end()) field["zone"].fail("unknown zone " + in_quotes(field["zone"].string()));
    return {static_cast<std::size_t>(zone - zones.begin()), read_place(field["at"])};
}

WalkLink read_walk_link(const Field& field, const std::vector<Zone>& zones) {
    static const ById<double> usual_ms{
        {"walk", 0}, {"stairs", 900}, {"ladder", 1200}, {"jump", 600}, {"teleport", 300}};
    const std::string& mode = field["mode"].one_of({"walk", "stairs", "ladder", "jump", "teleport"});
    return {.id = std::string(field.key()),
            .from = read_link_end(field["from"], zones),
            .to = read_link_end(field["to"], zones),
            .mode = mode,
            .ms = field["ms"] ? read_extent(field["ms"]) : usual_ms.at(mode),
            .is_one_way = field["oneWay"].boolean_or(false)};
}

void read_ground(Layout& layout, const Field& root) {
    const std::vector<Field> zones = root["walkZones"].members();
    const std::vector<Field> links = root["walkLinks"].members();
    if (zones.size() + links.size() > zones_and_links_max)
        root["walkZones"].fail("has more than " + std::to_string(zones_and_links_max) + " zones and links");
    for (const Field& zone : zones) layout.zones.push_back(read_zone(zone, zone.key()));
    if (zones.empty() && root["walk"]) layout.zones.push_back(read_zone(root["walk"], "main"));
    for (const Field& link : links) layout.links.push_back(read_walk_link(link, layout.zones));

    for (std::size_t zone = 0; zones.size() > 1 && zone < zones.size(); ++zone) {
        const auto joins = [&](const WalkLink& link) {
            return (link.from.zone == zone) != (link.to.zone == zone);
        };
        if (std::ranges::none_of(layout.links, joins)) zones[zone].fail("no link joins this zone to another");
    }
}

}  // namespace

Point Layout::entry(std::string_view name) const {
    const Point* found = lookup(entries, entries.contains(name) ? name : "default");
    return found ? *found : Point{320, 360};
}

Point read_place(const Field& field) {
    const auto [x, y] = read_pair(field);
    return {read_coordinate(x), read_coordinate(y)};
}

Layout read_layout(const Field& field) {
    field.object();
    Layout layout;
    layout.entries = read_named_points(field["entries"]);
    layout.points = read_named_points(field["points"]);
    if (field["floor"]) layout.floor = read_coordinate(field["floor"]);
    read_targets(layout, field);
    read_ground(layout, field);
    for (const Field& mask : field["occluders"].members()) {
        if (mask["polygon"]) read_polygon(mask["polygon"]);
    }
    return layout;
}

}  // namespace reality::engine
