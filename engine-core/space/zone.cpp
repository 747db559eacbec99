#include "reality/engine-core/space/zone.hpp"

#include <algorithm>
#include <cmath>

namespace reality::engine {
namespace {

template <typename Visit>
void for_each_border(const Zone& zone, Visit visit) {
    for_each_edge(zone.area, visit);
    for (const Polygon& hole : zone.holes) for_each_edge(hole, visit);
}

// Between two places where it meets a border, a segment is wholly inside or wholly outside.
bool stays_in_zone(const Zone& zone, Point from, Point to) {
    constexpr double slack = 1e-9;
    std::vector<double> meetings{0, 1};
    for_each_border(zone, [&](Point start, Point end) {
        const double before = side_of(start, end, from);
        const double after = side_of(start, end, to);
        const double first = side_of(from, to, start);
        const double second = side_of(from, to, end);
        if (before == after || first == second) return;
        const double along_segment = before / (before - after);
        const double along_border = first / (first - second);
        if (along_segment > 0 && along_segment < 1 && along_border > -slack && along_border < 1 + slack)
            meetings.push_back(along_segment);
    });
    std::ranges::sort(meetings);
    const auto leaves = [&](double first, double second) {
        return !is_in_zone(zone, between(from, to, (first + second) / 2));
    };
    return std::ranges::adjacent_find(meetings, leaves) == meetings.end();
}

struct Corner {
    Point at;
    double walked = HUGE_VAL;
    const Corner* previous = nullptr;
    bool is_settled = false;
};

}  // namespace

bool is_in_zone(const Zone& zone, Point point) {
    return containment(zone.area, point) != Containment::outside &&
           std::ranges::none_of(zone.holes, [&](const Polygon& hole) {
               return containment(hole, point) == Containment::inside;
           });
}

Point clamp_to_zone(const Zone& zone, Point point) {
    if (is_in_zone(zone, point)) return point;
    Point nearest = zone.area.front();
    double least = HUGE_VAL;
    for_each_border(zone, [&](Point from, Point to) {
        // A hole may reach out of the area, or over another hole.
        for (const Point candidate : {nearest_on_segment(from, to, point), from}) {
            if (distance(point, candidate) >= least || !is_in_zone(zone, candidate)) continue;
            nearest = candidate;
            least = distance(point, candidate);
        }
    });
    return nearest;
}

// A shortest way bends only at corners of the borders, so this is A* over those.
std::vector<Point> shortest_way(const Zone& zone, Point from, Point to) {
    if (stays_in_zone(zone, from, to)) return {to};
    std::vector<Corner> corners{{.at = to}, {.at = from, .walked = 0}};
    for_each_border(zone, [&](Point corner, Point) { corners.push_back({corner}); });
    const auto promise = [&](const Corner& corner) {
        return corner.is_settled ? HUGE_VAL : corner.walked + distance(corner.at, to);
    };
    while (!corners.front().is_settled) {
        Corner& here = *std::ranges::min_element(corners, {}, promise);
        if (promise(here) == HUGE_VAL) return {to};
        here.is_settled = true;
        for (Corner& next : corners) {
            const double walked = here.walked + distance(here.at, next.at);
            if (next.is_settled || walked >= next.walked || !stays_in_zone(zone, here.at, next.at)) continue;
            next.walked = walked;
            next.previous = &here;
        }
    }
    std::vector<Point> way;
    for (const Corner* corner = &corners.front(); corner->previous != nullptr; corner = corner->previous)
        way.push_back(corner->at);
    std::ranges::reverse(way);
    return way;
}

}  // namespace reality::engine
