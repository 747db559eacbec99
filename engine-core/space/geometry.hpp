#pragma once

#include <vector>

#include "reality/codec/json/json.hpp"

// Points and polygons in a room's units, with y growing downwards.
namespace reality::engine {

struct Point {
    double x = 0;
    double y = 0;

    bool operator==(const Point&) const = default;
};

using Polygon = std::vector<Point>;

struct Box {
    Point least;
    Point most;

    Point centre() const { return {(least.x + most.x) / 2, (least.y + most.y) / 2}; }
    Polygon corners() const { return {least, {most.x, least.y}, most, {least.x, most.y}}; }
};

/// Of a value that is known to be `[x, y]`.
Point to_point(const Json& pair);
Json point_json(Point point);
Json polygon_json(const Polygon& polygon);

double distance(Point from, Point to);
/// The point that lies `share` of the way along.
Point between(Point from, Point to, double share);
/// Positive when `point` is on one side of the line from `tail` to `head`, negative on the other.
double side_of(Point tail, Point head, Point point);
Point nearest_on_segment(Point from, Point to, Point point);

/// Calls `visit` with the two ends of each edge.
template <typename Visit>
void for_each_edge(const Polygon& polygon, Visit visit) {
    for (std::size_t index = 0; index < polygon.size(); ++index)
        visit(polygon[index], polygon[(index + 1) % polygon.size()]);
}

enum class Containment { outside, on_edge, inside };
/// By the even-odd rule.
Containment containment(const Polygon& polygon, Point point);
double area_of(const Polygon& polygon);
/// The polygon must have a point.
Box box_around(const Polygon& polygon);
/// False when all its points lie on one line.
bool closes_surface(const Polygon& polygon);

}  // namespace reality::engine
