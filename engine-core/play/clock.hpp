#pragma once

#include "reality/engine-core/game/room.hpp"

namespace reality::engine {

/// Runs record this number, so a change to any cost needs a new one.
inline constexpr int timing_version = 1;
inline constexpr std::int64_t line_ms = 2200;

/// How long a display command takes. A walk's length is not in it.
std::int64_t cue_ms(std::string_view name, const Json& written);
/// In a straight line.
std::int64_t walk_ms(Point from, Point to);

/// Times a run by what happens in it, the same on any machine.
class LogicalClock {
public:
    void charge(std::int64_t ms, bool is_in_cutscene);

    /// Where the logic last put a character or an actor, from which its next walk is measured.
    Point anchor(const Room& room, const std::string& who, bool is_active_player) const;
    void set_anchor(const Room& room, const std::string& who, Point at) { anchors_[{room.id, who}] = at; }

    std::int64_t time_us() const { return time_us_; }
    /// Without cutscenes.
    std::int64_t active_us() const { return active_us_; }

private:
    std::int64_t time_us_ = 0;
    std::int64_t active_us_ = 0;
    std::map<std::pair<std::string, std::string>, Point> anchors_;
};

}  // namespace reality::engine
