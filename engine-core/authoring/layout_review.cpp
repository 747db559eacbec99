#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/authoring/check.hpp"
#include "reality/engine-core/play/playthrough.hpp"

namespace reality::engine {
namespace {

std::vector<const Entity*> targets_of(const Room& room) {
    std::vector<const Entity*> targets;
    for (const auto& [id, hotspot] : room.hotspots) targets.push_back(&hotspot);
    for (const auto& [id, prop] : room.props) targets.push_back(&prop);
    for (const Actor& actor : room.actors) targets.push_back(&actor);
    return targets;
}

}  // namespace

std::vector<Finding> check_layouts(const Game& game) {
    std::vector<Finding> findings;
    const auto report = [&](Finding::Severity severity, const std::string& path, const Room& room,
                            const std::string& lack) {
        if (findings.size() < findings_max)
            findings.push_back(
                {severity, path, "the layout of room " + in_quotes(room.id) + " has no " + lack});
    };
    const World world(game, first_state(game, {}, 0));
    for (const auto& [id, room] : game.rooms) {
        for (const Entity* target : targets_of(room)) {
            if (!world.approach_point(room, target->id))
                report(Finding::Severity::warning, target->path, room, "place for " + in_quotes(target->id));
        }
        for (const auto& [link, gate] : room.link_gates) {
            if (std::ranges::count(room.layout.links, link, &WalkLink::id) == 0)
                report(Finding::Severity::error, gate.path, room, "link " + in_quotes(link));
        }
    }
    for_each_list(game, [&](const Commands& list, const Room* room) {
        for (const Command& command : list) {
            const auto* go = std::get_if<command::GoTo>(&command.action);
            const Room* next = go != nullptr && go->at.is_string() ? lookup(game.rooms, go->room) : nullptr;
            if (next != nullptr && !next->layout.entries.contains(go->at.text()))
                report(Finding::Severity::warning, command.path, *next, "entry " + in_quotes(go->at.text()));
            const auto* walk = std::get_if<command::Present>(&command.action);
            if (room != nullptr && walk != nullptr && !walk->target.empty() &&
                !game.players.contains(walk->target) && !world.approach_point(*room, walk->target))
                report(Finding::Severity::error, command.path, *room, "place for " + in_quotes(walk->target));
        }
    });
    return findings;
}

}  // namespace reality::engine
