#include "reality/engine-core/play/view.hpp"

#include "reality/engine-core/play/world.hpp"

namespace reality::engine {
namespace {

std::string character_name(const Game& game, std::string_view id) {
    const Character* character = lookup(game.characters, id);
    return character ? character->name : std::string(id);
}

}  // namespace

std::string_view to_string(TargetView::Kind kind) {
    switch (kind) {
        case TargetView::Kind::actor: return "actor";
        case TargetView::Kind::guest: return "guest";
        case TargetView::Kind::prop: return "prop";
        case TargetView::Kind::hotspot: return "hotspot";
        case TargetView::Kind::exit: return "exit";
    }
    return "";
}

std::string name_of(const Game& game, std::string_view room, std::string_view id) {
    if (const Room* here = lookup(game.rooms, room)) {
        if (const Actor* actor = here->actor(id))
            return actor->name.empty() ? character_name(game, actor->character) : actor->name;
        for (const Entity* entity :
             std::initializer_list<const Entity*>{lookup(here->props, id), lookup(here->hotspots, id)}) {
            if (entity != nullptr && !entity->name.empty()) return entity->name;
        }
    }
    const Item* item = game.characters.contains(id) ? nullptr : lookup(game.items, id);
    return item ? item->name : character_name(game, id);
}

bool World::is_guest(const std::string& id) const {
    const PlayerState* player = lookup(state_.players, id);
    return player != nullptr && player->room == state_.room &&
           std::ranges::count(current_room().actors, id, &Actor::character) == 0;
}

bool World::is_visible(const Entity& entity) const {
    const JsonObject* record = lookup(state_.actors, state_.room + "." + entity.id);
    const Json* shown = record ? record->find("visible") : nullptr;
    return shown ? shown->as_bool() : holds(entity.visible, current_room());
}

std::vector<TargetView> World::targets() const {
    const Room& here = current_room();
    std::vector<TargetView> found;
    IdSet listed;
    const auto add = [&](const std::string& id, TargetView::Kind kind) {
        if (listed.insert(id).second) found.push_back({{id, name_of(*game_, here.id, id)}, kind});
    };
    for (const Actor& actor : here.actors) {
        const std::string* where = lookup(state_.where, actor.character);
        if (actor.interactive && (where == nullptr || *where == here.id) && is_visible(actor))
            add(actor.id, TargetView::Kind::actor);
    }
    for (const auto& [id, player] : state_.players) {
        if (is_guest(id)) add(id, TargetView::Kind::guest);
    }
    IdSet exits;
    for (const Exit& exit : here.exits) exits.insert(exit.id);
    for (const auto& [id, prop] : here.props) {
        if (!prop.name.empty() && !exits.contains(id) && is_visible(prop)) add(id, TargetView::Kind::prop);
    }
    for (const auto& [id, hotspot] : here.hotspots) {
        if (!exits.contains(id) && is_visible(hotspot)) add(id, TargetView::Kind::hotspot);
    }
    for (const Exit& exit : here.exits) {
        if (is_visible(here.hotspots.at(exit.id))) add(exit.id, TargetView::Kind::exit);
    }
    return found;
}

View World::view() const {
    const Room& here = current_room();
    View shown{.room = {here.id, here.name}, .targets = targets(), .done = state_.done};
    for (const std::string& id : state_.inventory) {
        const Item* item = lookup(game_->items, id);
        shown.inventory.push_back({{id, item ? item->name : id}, lists(state_.used, id)});
    }
    for (const Exit& exit : here.exits) {
        if (!is_visible(here.hotspots.at(exit.id))) continue;
        shown.exits.push_back({{exit.id, name_of(*game_, here.id, exit.id)},
                               exit.to,
                               exit.verbs.empty() ? "" : exit.verbs.front(),
                               holds(exit.condition, here)});
    }
    for (const std::string& id : state_.unlocked) {
        if (const Place* place = lookup(game_->places, id)) shown.places.push_back({id, place->name});
    }
    for (const auto& [id, start] : game_->players) {
        const PlayerState* resting = lookup(state_.players, id);
        const std::string& elsewhere = resting ? resting->room : start.room;
        shown.players.push_back({{id, character_name(*game_, id)},
                                 id == state_.active ? here.id : elsewhere,
                                 id == state_.active});
    }
    for (const Objective& objective : game_->objectives)
        shown.objectives.push_back({{objective.id, objective.title},
                                    journal_.completed().contains(objective.id),
                                    objective.optional,
                                    objective.parent});
    return shown;
}

}  // namespace reality::engine
