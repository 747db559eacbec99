#include "reality/engine-core/space/geometry.hpp"

#include <algorithm>
#include <cmath>

namespace reality::engine {
namespace {

// Far below what a screen shows, and far above the error of a computed point.
constexpr double edge_width = 1e-6;

}  // namespace

Point to_point(const Json& pair) {
    return {pair.as_array()[0].as_number(), pair.as_array()[1].as_number()};
}

Json point_json(Point point) {
    return JsonArray{point.x, point.y};
}

Json polygon_json(const Polygon& polygon) {
    JsonArray points;
    for (const Point point : polygon) points.push_back(point_json(point));
    return points;
}

// Unlike `hypot`, a square root gives the same bits on every system, and runs are timed by it.
double distance(Point from, Point to) {
    return std::sqrt((to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y));
}

Point between(Point from, Point to, double share) {
    return {from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share};
}

double side_of(Point tail, Point head, Point point) {
    return (head.x - tail.x) * (point.y - tail.y) - (head.y - tail.y) * (point.x - tail.x);
}

Point nearest_on_segment(Point from, Point to, Point point) {
    const Point along{to.x - from.x, to.y - from.y};
    const double length_squared = along.x * along.x + along.y * along.y;
    if (length_squared == 0) return from;
    const double share = ((point.x - from.x) * along.x + (point.y - from.y) * along.y) / length_squared;
    return between(from, to, std::clamp(share, 0.0, 1.0));
}

Containment containment(const Polygon& polygon, Point point) {
    bool is_inside = false;
    bool is_on_edge = false;
    for_each_edge(polygon, [&](Point from, Point to) {
        if (std::min(from.y, to.y) - edge_width > point.y || std::max(from.y, to.y) + edge_width < point.y)
            return;
        is_on_edge = is_on_edge || distance(nearest_on_segment(from, to, point), point) <= edge_width;
        if ((from.y > point.y) != (to.y > point.y) && (side_of(from, to, point) > 0) == (to.y > from.y))
            is_inside = !is_inside;
    });
    if (is_on_edge) return Containment::on_edge;
    return is_inside ? Containment::inside : Containment::outside;
}

double area_of(const Polygon& polygon) {
    double twice = 0;
    for_each_edge(polygon, [&](Point from, Point to) { twice += side_of({}, from, to); });
    return std::abs(twice) / 2;
}

Box box_around(const Polygon& polygon) {
    Box box{polygon.front(), polygon.front()};
    for (const Point point : polygon) {
        box.least = {std::min(box.least.x, point.x), std::min(box.least.y, point.y)};
        box.most = {std::max(box.most.x, point.x), std::max(box.most.y, point.y)};
    }
    return box;
}

bool closes_surface(const Polygon& polygon) {
    bool closes = false;
    for_each_edge(polygon, [&](Point from, Point to) {
        closes = closes || std::abs(side_of(from, to, polygon.front())) > edge_width;
    });
    return closes;
}

}  // namespace reality::engine
