#include "reality/engine-core/space/path.hpp"

#include <algorithm>

#include "reality/engine-core/space/zone.hpp"

namespace reality::engine {
namespace {

// The highest zone that holds the point, or else the nearest. The first wins a tie.
std::size_t zone_at(const Layout& layout, Point point) {
    const auto rank = [&](const Zone& zone) {
        return is_in_zone(zone, point) ? std::pair(0.0, -zone.elevation)
                                       : std::pair(distance(point, clamp_to_zone(zone, point)), 0.0);
    };
    return std::ranges::min_element(layout.zones, {}, rank) - layout.zones.begin();
}

struct Crossing {
    const WalkLink* link = nullptr;
    const WalkLink::End* entrance = nullptr;
    const WalkLink::End* exit = nullptr;
};

/// Breadth first from one zone, through the links in written order.
class ZoneSearch {
public:
    ZoneSearch(const Layout& layout, std::size_t start, const std::function<bool(const WalkLink&)>& is_open)
        : arrivals_(layout.zones.size()) {
        arrivals_[start].emplace();
        std::vector<std::size_t> found{start};
        for (std::size_t next = 0; next < found.size(); ++next) {
            for (const WalkLink& link : layout.links) {
                const bool goes_back = link.from.zone != found[next] && !link.is_one_way;
                const Crossing crossing{&link, goes_back ? &link.to : &link.from,
                                        goes_back ? &link.from : &link.to};
                if (crossing.entrance->zone != found[next] || reaches(crossing.exit->zone)) continue;
                if (is_open(link)) {
                    arrivals_[found.emplace_back(crossing.exit->zone)] = crossing;
                } else if (!first_closed_) {
                    first_closed_ = &link;
                }
            }
        }
    }

    bool reaches(std::size_t zone) const { return arrivals_[zone].has_value(); }
    const WalkLink* first_closed() const { return first_closed_; }

    std::vector<Crossing> crossings_to(std::size_t zone) const {
        std::vector<Crossing> crossings;
        for (; arrivals_[zone]->link != nullptr; zone = crossings.back().entrance->zone)
            crossings.push_back(*arrivals_[zone]);
        std::ranges::reverse(crossings);
        return crossings;
    }

private:
    /// By zone. That of the start has no link.
    std::vector<std::optional<Crossing>> arrivals_;
    const WalkLink* first_closed_ = nullptr;
};

void walk_within(Path& path, const Zone& zone, Point to) {
    const Point start = clamp_to_zone(zone, path.end());
    if (start != path.end()) path.waypoints.push_back({start});
    for (const Point corner : shortest_way(zone, start, clamp_to_zone(zone, to))) {
        if (corner != path.end()) path.waypoints.push_back({corner});
    }
}

}  // namespace

Path find_path(const Layout& layout, Point from, Point to,
               const std::function<bool(const WalkLink&)>& is_open) {
    Path path{from};
    if (layout.zones.empty()) {
        path.waypoints.push_back({to});
        return path;
    }
    const std::size_t start = zone_at(layout, from);
    const ZoneSearch search(layout, start, is_open);
    WalkLink::End end{zone_at(layout, to), to};
    path.arrives = search.reaches(end.zone);
    if (!path.arrives) {
        path.blocked = search.first_closed();
        end.zone = start;
        if (path.blocked)
            end = search.reaches(path.blocked->from.zone) ? path.blocked->from : path.blocked->to;
    }
    for (const Crossing& crossing : search.crossings_to(end.zone)) {
        walk_within(path, layout.zones[crossing.entrance->zone], crossing.entrance->at);
        path.waypoints.push_back({crossing.exit->at, crossing.link});
    }
    walk_within(path, layout.zones[end.zone], end.at);
    return path;
}

}  // namespace reality::engine
