#pragma once

#include "reality/engine-core/save/state.hpp"

namespace reality::engine {

inline constexpr std::int64_t route_tick_ms = 50;
/// In one replay: more than a day of play.
inline constexpr std::int64_t replayed_ticks_max = 2'000'000;

inline std::string too_many_ticks() {
    return "a replay takes at most " + std::to_string(replayed_ticks_max) + " ticks of walking routes";
}

inline constexpr std::string_view routes_need_layouts = "walking routes need the rooms' layouts";

/// The `route` member of a script's record.
struct RouteProgress {
    bool has_begun = false;
    /// What is left of a wait or a link.
    std::optional<double> wait_ms;
    /// It stands before a closed exit or link.
    bool is_blocked = false;
    /// The step whose commands have yet to run; empty for none.
    std::string pending;

    static RouteProgress of(const ScriptState& record);
    void store_in(ScriptState& record) const;
};

}  // namespace reality::engine
