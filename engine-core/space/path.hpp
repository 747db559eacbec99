#pragma once

#include <functional>

#include "reality/engine-core/space/layout.hpp"

namespace reality::engine {

/// In units a second.
inline constexpr double walking_speed = 150;

struct Waypoint {
    Point at;
    /// The link that is crossed to get here; null for a walk in a straight line.
    const WalkLink* link = nullptr;
};

/// It points into the layout.
struct Path {
    Point from;
    std::vector<Waypoint> waypoints;
    /// The target's zone is reached.
    bool arrives = true;
    /// The closed link at which the path ends, if any, and the line that the game has for it.
    const WalkLink* blocked = nullptr;
    std::optional<std::string> locked;

    Point end() const { return waypoints.empty() ? from : waypoints.back().at; }
};

/// Over the fewest open links, and by the shortest way within each zone. A point outside every zone stands
/// for the nearest one inside.
Path find_path(const Layout& layout, Point from, Point to,
               const std::function<bool(const WalkLink&)>& is_open);

}  // namespace reality::engine
