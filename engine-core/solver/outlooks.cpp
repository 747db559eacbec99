#include "reality/engine-core/solver/outlooks.hpp"

namespace reality::engine {
namespace {

// Each takes a pass over the game. Later ones only merge fewer states.
constexpr std::size_t outlooks_max = 64;

}  // namespace

Outlooks::Outlooks(const Game& game, Concerns concerns) : game_(game), concerns_(std::move(concerns)) {
    for_each_list(game, [&](const Commands& list, const Room* room) {
        for (const Command& command : list) {
            if (const auto* go = std::get_if<command::GoTo>(&command.action))
                ways_[room ? room->id : ""].insert(go->room);
        }
    });
    for (const auto& [id, place] : game.places) ways_[""].insert(place.room);
    // A route's commands run in its own room, wherever the players are.
    for (const std::string& id : game.routes) {
        for (const RouteStep& step : game.scripts.at(id).route->steps) ways_[""].insert(step.room);
    }
    IdSet rooms{""};
    for (const auto& [id, room] : game.rooms) rooms.insert(id);
    by_rooms_ahead_[rooms] = &outlooks_.emplace_back(Outlook{0, find_relevance(game, concerns_, rooms)});
}

IdSet Outlooks::rooms_ahead_of(const IdSet& rooms) const {
    IdSet ahead;
    std::vector<std::string> waiting(rooms.begin(), rooms.end());
    waiting.emplace_back();
    while (!waiting.empty()) {
        const std::string room = std::move(waiting.back());
        waiting.pop_back();
        const IdSet* ways = lookup(ways_, room);
        if (ahead.insert(room).second && ways != nullptr)
            waiting.insert(waiting.end(), ways->begin(), ways->end());
    }
    return ahead;
}

const Outlooks::Outlook& Outlooks::from(const State& state) {
    IdSet rooms{state.room};
    for (const auto& [id, player] : state.players) rooms.insert(player.room);
    const auto [known, is_new] = by_rooms_of_players_.try_emplace(rooms, &whole());
    if (!is_new) return *known->second;
    const IdSet ahead = rooms_ahead_of(rooms);
    if (!by_rooms_ahead_.contains(ahead) && outlooks_.size() < outlooks_max)
        by_rooms_ahead_[ahead] =
            &outlooks_.emplace_back(Outlook{outlooks_.size(), find_relevance(game_, concerns_, ahead)});
    if (by_rooms_ahead_.contains(ahead)) known->second = by_rooms_ahead_.at(ahead);
    return *known->second;
}

}  // namespace reality::engine
