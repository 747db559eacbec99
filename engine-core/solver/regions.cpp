#include "reality/engine-core/solver/regions.hpp"

#include <algorithm>

namespace reality::engine {
namespace {

IdSet ever_shown_or_hidden(const Game& game) {
    IdSet ids;
    for_each_list(game, [&](const Commands& list, const Room*) {
        for (const Command& command : list) {
            if (const auto* set = std::get_if<command::SetVisible>(&command.action)) ids.insert(set->id);
        }
    });
    return ids;
}

/// The action that takes the exit in any state, and does nothing else that matters.
std::optional<Action> free_way_out(const Game& game, const Relevance& relevance, const Room& room,
                                   const Exit& exit) {
    const Room* next = lookup(game.rooms, exit.to);
    if (next == nullptr || relevance.visited.contains(exit.to) ||
        (next->on_enter && relevance.covers(*next->on_enter)))
        return std::nullopt;
    if (!room.hotspots.at(exit.id).visible.always_holds()) return std::nullopt;
    const auto only_goes = [&](const Command& command) {
        const auto* go = std::get_if<command::GoTo>(&command.action);
        return go ? go->room == exit.to : !relevance.commands.contains(&command);
    };
    for (const Verb& verb : game.verbs) {
        const Action action{verb.id, exit.id};
        const auto rule =
            std::ranges::find_if(room.rules, [&](const Rule& each) { return each.fits(action, false); });
        if (rule != room.rules.end() && rule->condition.always_holds() && relevance.covers(rule->commands) &&
            std::ranges::all_of(rule->commands, only_goes))
            return action;
    }
    return std::nullopt;
}

// In these games a player who is not playing can be caught in one particular room.
bool minds_exact_rooms(const Game& game, const Relevance& relevance) {
    return game.players.size() > 1 &&
           (relevance.has_guides || (relevance.switches_player && relevance.reads_room));
}

}  // namespace

Regions::Regions(const Game& game, const Relevance& relevance) {
    const IdSet unsteady = ever_shown_or_hidden(game);
    for (const auto& [id, room] : game.rooms) {
        ById<Action>& ways = free_exits_[id];
        for (const Exit& exit : room.exits) {
            const auto action = free_way_out(game, relevance, room, exit);
            if (action && !unsteady.contains(exit.id) && !minds_exact_rooms(game, relevance))
                ways.emplace(exit.to, *action);
        }
    }
    for (const auto& [id, room] : game.rooms) {
        if (!numbers_.emplace(id, rooms_.size()).second) continue;
        std::vector<const Room*>& region = rooms_.emplace_back(1, &room);
        for (std::size_t next = 0; next < region.size(); ++next) {
            const std::string& here = region[next]->id;
            for (const auto& [there, action] : free_exits_.at(here)) {
                if (free_exits_.at(there).contains(here) && numbers_.emplace(there, rooms_.size() - 1).second)
                    region.push_back(&game.rooms.at(there));
            }
        }
    }
}

std::vector<Action> Regions::way(const std::string& from, const std::string& to) const {
    ById<std::string> came_from{{from, ""}};
    std::vector<std::string> reached{from};
    for (std::size_t next = 0; !came_from.contains(to); ++next) {
        const std::string here = reached.at(next);
        for (const auto& [there, action] : free_exits_.at(here)) {
            if (came_from.emplace(there, here).second) reached.push_back(there);
        }
    }
    std::vector<Action> actions;
    for (std::string room = to; room != from; room = came_from.at(room))
        actions.push_back(free_exits_.at(came_from.at(room)).at(room));
    std::ranges::reverse(actions);
    return actions;
}

}  // namespace reality::engine
