#include "reality/engine-core/play/clock.hpp"

#include <algorithm>
#include <cmath>

#include "reality/engine-core/space/path.hpp"

namespace reality::engine {
namespace {

std::int64_t whole_ms(double ms) {
    constexpr double longest = 1e12;  // Decades, and far from overflow in a sum.
    return ms > 0 ? static_cast<std::int64_t>(std::floor(std::min(ms, longest) + 0.5)) : 0;
}

}  // namespace

std::int64_t cue_ms(std::string_view name, const Json& written) {
    static const ById<std::int64_t> usual_ms{{"wait", 0},     {"anim", 800},    {"camera", 600},
                                             {"launch", 900}, {"spring", 1200}, {"path", 1500},
                                             {"follow", 0}};
    const std::int64_t* usual = lookup(usual_ms, name);
    const Json& value = written[name];
    if (usual == nullptr || (name == "camera" && !value.is_object())) return 0;
    const Json& ms = name == "wait" ? value : value.find("ms") ? value["ms"] : written["ms"];
    return ms.is_number() ? whole_ms(ms.as_number()) : *usual;
}

std::int64_t walk_ms(Point from, Point to) {
    return whole_ms(distance(from, to) / walking_speed * 1000);
}

void LogicalClock::charge(std::int64_t ms, bool is_in_cutscene) {
    time_us_ = std::min(time_us_ + ms * 1000, safe_integer_max);
    if (!is_in_cutscene) active_us_ = std::min(active_us_ + ms * 1000, safe_integer_max);
}

Point LogicalClock::anchor(const Room& room, const std::string& who, bool is_active_player) const {
    if (const auto found = anchors_.find({room.id, who}); found != anchors_.end()) return found->second;
    const Footing* footing = is_active_player ? nullptr : lookup(room.layout.actors, who);
    return footing ? footing->at : room.layout.entry();
}

}  // namespace reality::engine
