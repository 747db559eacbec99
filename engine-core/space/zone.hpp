#pragma once

#include "reality/engine-core/space/layout.hpp"

// Walking within one zone. Its edges, and those of its holes, belong to it.
namespace reality::engine {

bool is_in_zone(const Zone& zone, Point point);
/// The point itself, or else the nearest one of the zone.
Point clamp_to_zone(const Zone& zone, Point point);

/// The corners of the shortest way between two points of the zone, and then `to`. Straight when holes cut
/// them off from each other.
std::vector<Point> shortest_way(const Zone& zone, Point from, Point to);

}  // namespace reality::engine
