#pragma once

#include "reality/engine-core/game/values.hpp"
#include "reality/engine-core/space/geometry.hpp"

// Where things are in one room.
namespace reality::engine {

inline constexpr std::size_t layout_bytes_max = std::size_t{4} << 20;
/// In one polygon, and in one zone with its holes.
inline constexpr std::size_t corners_max = 500;
inline constexpr std::size_t zones_and_links_max = 256;

/// Where a character can walk.
struct Zone {
    std::string id;
    Polygon area;
    std::vector<Polygon> holes;
    double elevation = 0;
};

struct WalkLink {
    struct End {
        /// Its place among the layout's zones.
        std::size_t zone = 0;
        Point at;
    };

    std::string id;
    End from;
    End to;
    /// `walk`, `stairs`, `ladder`, `jump` or `teleport`.
    std::string mode;
    double ms = 0;
    bool is_one_way = false;
};

/// Of a prop or an actor. `at` is the middle of its foot.
struct Footing {
    Point at;
    std::optional<Point> approach;
    std::optional<double> width;
    std::optional<double> height;
};

struct PropPlace : Footing {
    ById<Footing> by_state;
};

/// A polygon that was not given is empty.
struct HotspotPlace {
    std::optional<Point> approach;
    Polygon rectangle;
    Polygon polygon;
};

/// As it is made, that of a room without a file.
struct Layout {
    ById<Point> entries;
    /// For routes.
    ById<Point> points;
    double floor = 395;
    ById<HotspotPlace> hotspots;
    ById<PropPlace> props;
    ById<Footing> actors;
    /// Both in written order.
    std::vector<Zone> zones;
    std::vector<WalkLink> links;

    /// An unknown name stands for `default`.
    Point entry(std::string_view name = "default") const;
};

/// Throws `Error` naming the JSON path.
Layout read_layout(const Field& field);
/// `[x, y]`, within a million units of the origin.
Point read_place(const Field& field);

}  // namespace reality::engine
