#include "reality/transport/capi/game_json.hpp"

#include "reality/engine-core/game/variant.hpp"

namespace reality::capi {
namespace {

struct EffectWriter {
    Json operator()(const engine::Line& line) const {
        return JsonObject{{"type", "line"}, {"who", line.who}, {"text", line.text}};
    }
    Json operator()(const engine::RoomEntered& entered) const {
        return JsonObject{{"type", "room"}, {"room", entered.room}};
    }
    Json operator()(const engine::Cue& cue) const {
        return JsonObject{{"type", "cue"}, {"name", cue.name}, {"command", cue.command}};
    }
    Json operator()(const engine::Ending& ending) const {
        return JsonObject{{"type", "ending"}, {"sealed", ending.sealed}};
    }
};

std::string_view kind_name(engine::Question::Kind kind) {
    switch (kind) {
        case engine::Question::Kind::choice: return "choice";
        case engine::Question::Kind::talk: return "talk";
        case engine::Question::Kind::map: return "map";
        case engine::Question::Kind::minigame: return "minigame";
        case engine::Question::Kind::guide: break;
    }
    return "guide";
}

JsonObject named_json(const engine::Named& named, const JsonObject& more = {}) {
    JsonObject object{{"id", named.id}, {"name", named.name}};
    for (const JsonMember& member : more) object.set(member.key, member.value);
    return object;
}

Json part_json(const engine::Named& place) {
    return named_json(place);
}
Json part_json(const engine::TargetView& target) {
    JsonObject object = named_json(target, {{"kind", to_string(target.kind)}});
    if (target.at) object.set("at", point_json(*target.at));
    if (target.approach) object.set("approach", point_json(*target.approach));
    if (!target.polygon.empty()) object.set("polygon", polygon_json(target.polygon));
    return object;
}
Json part_json(const engine::ActorView& actor) {
    JsonObject object = named_json(actor, {{"character", actor.character}});
    if (actor.at) object.set("at", point_json(*actor.at));
    if (!actor.facing.empty()) object.set("facing", actor.facing);
    if (!actor.pose.empty()) object.set("pose", actor.pose);
    return object;
}
Json part_json(const engine::Waypoint& waypoint) {
    JsonObject object{{"at", point_json(waypoint.at)}};
    if (const engine::WalkLink* link = waypoint.link) {
        object.set("link", link->id);
        object.set("mode", link->mode);
        object.set("ms", link->ms);
    }
    return object;
}
Json part_json(const engine::ItemView& item) {
    return named_json(item, {{"used", item.used}});
}
Json part_json(const engine::ExitView& way) {
    return named_json(way, {{"to", way.to}, {"verb", way.verb}, {"open", way.open}});
}
Json part_json(const engine::PlayerView& player) {
    return named_json(player, {{"room", player.room}, {"active", player.active}});
}
Json part_json(const engine::ObjectiveView& objective) {
    JsonObject object = named_json(objective, {{"done", objective.done}, {"optional", objective.optional}});
    object.set_present("parent", objective.parent);
    return object;
}

template <typename Part>
Json list_json(const std::vector<Part>& parts) {
    JsonArray list;
    for (const Part& part : parts) list.push_back(part_json(part));
    return list;
}

}  // namespace

engine::Turn play_input(engine::Engine& game, const Field& input) {
    const std::string& type = input["type"].one_of({"act", "answer", "travel", "map", "switch", "walk"});
    if (type == "act") {
        input.allow_only({"type", "verb", "a", "b"});
        return game.act(
            {.verb = input["verb"].string(), .a = input["a"].string(), .b = input["b"].optional_string()});
    }
    if (type == "answer") {
        input.allow_only({"type", "pick", "value"});
        return game.answer({.pick = input["pick"].optional_integer(0, INT32_MAX),
                            .value = input["value"].optional_string()});
    }
    if (type == "travel") {
        input.allow_only({"type", "place"});
        return game.travel(input["place"].string());
    }
    if (type == "switch") {
        input.allow_only({"type", "player"});
        return game.switch_player(input["player"].string());
    }
    if (type == "walk") {
        input.allow_only({"type", "to"});
        return game.walk(engine::read_place(input["to"]));
    }
    input.allow_only({"type"});
    return game.open_map();
}

Json effect_json(const engine::Effect& effect) {
    return std::visit(EffectWriter{}, effect);
}

Json question_json(const engine::Question& question) {
    return JsonObject{{"type", "question"},
                      {"kind", kind_name(question.kind)},
                      {"subject", question.subject},
                      {"options", Json::array_of(question.options)},
                      {"detail", question.detail}};
}

Json path_json(const engine::Path& path) {
    JsonObject object{
        {"from", point_json(path.from)}, {"waypoints", list_json(path.waypoints)}, {"arrives", path.arrives}};
    if (path.blocked) object.set("blocked", path.blocked->id);
    object.set_present("locked", path.locked);
    return object;
}

JsonObject view_json(const engine::Engine& game) {
    const engine::View view = game.view();
    const engine::State& state = game.state();
    JsonObject flags;
    for (const auto& [id, value] : state.flags) flags.set(id, value);
    JsonObject props;
    for (const auto& [id, value] : state.props) props.set(id, value);
    JsonObject object{{"room", named_json(view.room)},
                      {"targets", list_json(view.targets)},
                      {"inventory", list_json(view.inventory)},
                      {"exits", list_json(view.exits)},
                      {"places", list_json(view.places)},
                      {"players", list_json(view.players)},
                      {"objectives", list_json(view.objectives)},
                      {"flags", std::move(flags)},
                      {"props", std::move(props)},
                      {"position", point_json(view.position)},
                      {"actors", list_json(view.actors)},
                      {"done", view.done}};
    if (const Json& world = game.game().variant; !engine::is_story(world))
        object.set("world", JsonObject{{"seed", world["seed"]}, {"mode", world["mode"]}});
    if (const auto question = game.question() ? game.question() : game.guide())
        object.set("question", question_json(*question));
    return object;
}

}  // namespace reality::capi
