#include "reality/engine-core/play/view.hpp"

#include "reality/codec/json/write.hpp"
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

bool World::is_present(const Actor& actor) const {
    const std::string* where = lookup(state_.where, actor.character);
    return (where == nullptr || *where == state_.room) && is_visible(actor);
}

std::optional<TargetView::Kind> World::kind_of_target(const std::string& id) const {
    using enum TargetView::Kind;
    const Room& here = current_room();
    if (const Actor* found = here.actor(id); found != nullptr && found->interactive && is_present(*found))
        return actor;
    if (is_guest(id)) return guest;
    const bool is_exit = here.exit(id) != nullptr;
    if (const Prop* found = lookup(here.props, id);
        found != nullptr && !found->name.empty() && !is_exit && is_visible(*found))
        return prop;
    if (const Entity* found = lookup(here.hotspots, id); found != nullptr && is_visible(*found))
        return is_exit ? exit : hotspot;
    return std::nullopt;
}

std::vector<TargetView> World::targets() const {
    using enum TargetView::Kind;
    const Room& here = current_room();
    std::vector<TargetView> found;
    const auto add = [&](const std::string& id, TargetView::Kind kind) {
        if (kind_of_target(id) != kind) return;
        found.push_back({Named{id, name_of(*game_, here.id, id)}, kind});
        if (game_->has_layouts) locate(found.back());
    };
    for (const Actor& each : here.actors) add(each.id, actor);
    for (const auto& [id, player] : state_.players) add(id, guest);
    for (const auto& [id, each] : here.props) add(id, prop);
    for (const auto& [id, each] : here.hotspots) add(id, hotspot);
    for (const Exit& each : here.exits) add(each.id, exit);
    return found;
}

bool World::can_act(const Action& action) const {
    const std::string& target = action.b ? *action.b : action.a;
    return (!action.b || (is_held(action.a) && action.b != action.a)) &&
           (is_held(target) || kind_of_target(target)) &&
           std::ranges::count(game_->verbs, action.verb, &Verb::id) > 0;
}

std::optional<std::string> World::objection_to(const Action& action) const {
    if (can_act(action)) return std::nullopt;
    if (std::ranges::count(game_->verbs, action.verb, &Verb::id) == 0)
        return "there is no verb " + in_quotes(action.verb);
    if (action.b && !is_held(action.a)) return in_quotes(action.a) + " is not in the inventory";
    if (action.b == action.a) return "an action needs two different objects";
    return "there is no " + in_quotes(action.b.value_or(action.a)) + " here";
}

std::vector<ActorView> World::actors_in_view() const {
    const Room& here = current_room();
    std::vector<ActorView> actors;
    for (const Actor& actor : here.actors) {
        if (!is_present(actor)) continue;
        const JsonObject* stored = lookup(state_.actors, here.id + "." + actor.id);
        const Json record = stored ? *stored : JsonObject();
        const std::optional<Footing> footing = footing_of_actor(here, actor.id);
        actors.push_back({Named{actor.id, name_of(*game_, here.id, actor.id)}, actor.character,
                          footing ? std::optional(footing->at) : std::nullopt,
                          std::string(record["facing"].text()), std::string(record["pose"].text())});
    }
    return actors;
}

View World::view() const {
    const Room& here = current_room();
    View shown{.room = {here.id, here.name},
               .targets = targets(),
               .done = state_.done,
               .position = position(),
               .actors = actors_in_view()};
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
