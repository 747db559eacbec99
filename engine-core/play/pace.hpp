#pragma once

#include "reality/engine-core/play/playthrough.hpp"

namespace reality::engine {

/// Script steps and timers in one tick. Timers that are still due fire in the next.
inline constexpr std::size_t tick_inputs_max = 1000;

/// Ticks of walking routes in one tick of the engine: ten minutes. More is not made up.
inline constexpr std::size_t route_ticks_at_once_max = 12'000;

/// Turns elapsed time into script steps, timers and the ticks of routes, in the order in which they fall due.
/// A script's wait is counted here and its step is played when the wait is over, so no entry stays open while
/// the player acts.
class Pace {
public:
    Turn tick(Playthrough& playthrough, std::int64_t elapsed_ms);
    /// A script that was started afresh waits afresh.
    void forget(const IdSet& scripts);

private:
    struct ScriptClock {
        /// Time served of its `wait`. Below zero while its last step is still being shown.
        std::int64_t served_ms = 0;
        /// Time since it last began, less the pause that an idle lap was given.
        std::int64_t lap_ms = 0;
    };
    struct Due {
        Input input;
        std::int64_t in_ms = 0;
    };

    std::optional<Due> next_due(const World& world, std::int64_t within_ms) const;
    void tick_routes(World& world, Turn& all);
    void pass(World& world, std::int64_t ms);
    Turn play_step(Playthrough& playthrough, const input::Step& step);
    Turn play(Playthrough& playthrough, const Input& input);

    ById<ScriptClock> clocks_;
    std::int64_t since_route_tick_ms_ = 0;
    bool has_named_routes_ = false;
};

}  // namespace reality::engine
