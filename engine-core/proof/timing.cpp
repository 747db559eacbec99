#include "reality/engine-core/proof/timing.hpp"

#include <algorithm>

namespace reality::engine {
namespace {

bool fires(const Json& trigger, const JournalEvent& event) {
    return std::ranges::all_of(trigger.as_object(), [&](const JsonMember& wanted) {
        if (wanted.key == "event") return wanted.value.text() == event.kind;
        const Json* value = event.fields.find(wanted.key);
        return value != nullptr && *value == wanted.value;
    });
}

void set_times(JsonObject& object, const ReplayLink& link, const ReplayLink& origin) {
    object.set("logicalTime", std::to_string(link.time_us - origin.time_us));
    object.set("activeTime", std::to_string(link.active_us - origin.active_us));
}

}  // namespace

RunTimes time_run(const Replay& replay, const Json& start, const JsonArray& splits, const Json& finish) {
    RunTimes times;
    for (const Json& split : splits)
        times.splits.emplace_back(JsonObject{
            {"id", split["id"]}, {"entry", nullptr}, {"logicalTime", nullptr}, {"activeTime", nullptr}});
    ReplayLink origin;
    auto unpassed = splits.begin();
    for (std::size_t index = 0; index < replay.links.size(); ++index) {
        const ReplayLink& link = replay.links[index];
        for (const JournalEvent& event : link.events) {
            if (!times.has_started) {
                times.has_started = fires(start, event);
                continue;
            }
            const auto passed = std::find_if(unpassed, splits.end(),
                                             [&](const Json& split) { return fires(split["at"], event); });
            if (passed != splits.end()) {
                JsonObject& split = times.splits[passed - splits.begin()].as_object();
                split.set("entry", index);
                set_times(split, link, origin);
                unpassed = passed + 1;
            }
            if (!fires(finish, event)) continue;
            times.finish = index;
            times.timing.set("logicalSteps", std::to_string(index + 1));
            set_times(times.timing, link, origin);
            return times;
        }
        if (!times.has_started) origin = {.time_us = link.time_us, .active_us = link.active_us};
    }
    return times;
}

}  // namespace reality::engine
