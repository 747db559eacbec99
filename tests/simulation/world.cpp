#include "reality/tests/simulation/world.hpp"

#include <algorithm>

namespace reality::simulation {

void World::after(std::int64_t delay_ms, std::function<void()> action) {
    agenda_.emplace(now_ms_ + delay_ms, std::move(action));
}

void World::step() {
    const auto next = agenda_.extract(agenda_.begin());
    now_ms_ = std::max(now_ms_, next.key());
    next.mapped()();
}

// The standard's distributions differ between libraries, and a seed must mean the same everywhere.
std::int64_t World::between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(dice_() % static_cast<std::uint64_t>(high - low + 1));
}

bool World::strikes(std::string_view fault, std::int64_t percent) {
    if (between(1, 100) > percent * roughness_) return false;
    note(fault);
    return true;
}

void World::note(std::string_view what, std::string_view detail) {
    ++tally[std::string(what)];
    trace.append(std::to_string(now_ms_ - start_ms)).append(" ").append(what);
    trace.append(detail.empty() ? "" : ": ").append(detail).append("\n");
}

}  // namespace reality::simulation
