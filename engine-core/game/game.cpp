#include "reality/engine-core/game/game.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/game/collation.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/ir/ir.hpp"

namespace reality::engine {
namespace {

template <typename Value>
void declare(ById<Value>& table, const Field& id, Value value) {
    if (!table.emplace(read_id(id), std::move(value)).second)
        id.fail(in_quotes(id.string()) + " is declared twice");
}

const std::string& read_room_id(const Game& game, const Field& field) {
    if (!game.rooms.contains(read_id(field))) field.fail("unknown room " + in_quotes(field.string()));
    return field.string();
}

std::vector<std::string> read_lines(const Field& field) {
    std::vector<std::string> lines;
    for (const Field& line : field.items()) lines.push_back(read_line(line));
    return lines;
}

std::optional<std::string> read_optional_line(const Field& field) {
    return field ? std::optional(read_line(field)) : std::nullopt;
}

/// The three names that its position gives a handler; an `id` replaces the first two.
struct HandlerPosition {
    std::string ran_name;
    std::string seen_key;
    std::string prefix;
};

Handler read_handler(const Field& field, std::string_view ran_kind, std::string_view seen_kind,
                     const HandlerPosition& position) {
    const Field id = field["id"];
    return {std::string(ran_kind) + (id ? read_id(id) : position.ran_name),
            id ? std::string(seen_kind) + read_id(id) : position.seen_key, read_condition(field["if"]),
            read_commands(field["do"].required(), position.prefix)};
}

Listener read_listener(const Field& field, const std::string& scope, const std::string& index) {
    const HandlerPosition position{scope + "/events[" + index + "]", "event." + scope + "." + index,
                                   scope + ":event" + index};
    return {read_handler(field, "listener:", "event.", position), field["once"].boolean_or(false)};
}

Listeners read_listeners(const Field& list, const std::string& scope) {
    Listeners listeners;
    std::size_t index = 0;
    for (const Field& field : list.items())
        listeners[read_id(field["on"])].push_back(read_listener(field, scope, std::to_string(index++)));
    return listeners;
}

Topic read_topic(const Field& field, const std::string& room, const std::string& actor,
                 const std::string& index) {
    const HandlerPosition position{room + "/" + actor + "[" + index + "]", room + "." + actor + "." + index,
                                   room + ":talk." + actor + "." + index};
    return {read_handler(field, "topic:", "topic.", position), read_line(field["topic"])};
}

void read_scripts(Game& game, const Field& list, const std::string& scope) {
    for (const Field& field : list.items()) {
        Script script{.is_route = static_cast<bool>(field["route"])};
        if (!script.is_route) {
            script.commands =
                read_commands(field["do"].required(), scope + ":script." + read_id(field["id"]));
            script.step_ids = read_ids(field["stepIds"]);
        }
        declare(game.scripts, field["id"], std::move(script));
    }
}

Prop read_prop(const Field& field, const std::string& room) {
    Prop prop;
    for (const Field& state : field["states"].members()) {
        if (!prop.initial) prop.initial = field["initial"].string_or(state.key());
        prop.states.emplace(state.key());
    }
    if (prop.initial && !prop.states.contains(*prop.initial)) field["initial"].expected("one of its states");

    for (const Field& animation : field["anims"].members()) {
        const std::string name(animation.key());
        const std::string prefix = join(std::vector<std::string_view>{field.key(), name, ""}, ".");
        const auto frames = animation["loop"].boolean_or(false) ? 0 : std::ssize(animation["frames"].items());
        prop.animations[name] = read_frame_lists(animation["at"], (room + ":prop.").append(prefix), frames);
    }
    return prop;
}

Room read_room(const Field& field) {
    Room room{.id = read_id(field["id"])};
    for (const Field& prop : field["props"].members())
        room.props.emplace(prop.key(), read_prop(prop, room.id));
    for (const Field& actor : field["actors"].members())
        room.actors.push_back({std::string(actor.key()), read_id(actor["char"])});
    if (room.id.find('.') != std::string::npos && (!room.props.empty() || !room.actors.empty()))
        field["id"].fail("must have no dot, because saves name its props and actors as <room>.<id>");

    for (const Field& list : field["talk"].members()) {
        const std::string actor(list.key());
        auto& topics = room.topics[actor];
        for (const Field& topic : list.items())
            topics.push_back(read_topic(topic, room.id, actor, std::to_string(topics.size())));
    }
    for (const Field& hint : field["hints"].items())
        room.hints.push_back(
            {read_condition(hint["until"].required()), read_lines(hint["lines"].required())});
    if (field["onEnter"]) room.on_enter = read_commands(field["onEnter"], room.id + ":enter");
    room.listeners = read_listeners(field["events"], room.id);
    return room;
}

void read_cast(Game& game, const Field& root) {
    for (const Field& character : root["characters"].members())
        game.characters.emplace(character.key(), Character{character["room"].optional_string(),
                                                           read_optional_line(character["hug"])});

    std::vector<std::string> ids = read_ids(root["players"]["ids"]);
    ids.push_back(game.hero);
    for (const std::string& id : ids) {
        const Field start = root["players"]["start"][id];
        game.players[id] = {start["room"] ? read_room_id(game, start["room"]) : game.start.room,
                            read_ids(start["inventory"])};
    }
    game.shared_inventory = root["players"]["sharedInventory"].boolean_or(false);
}

void read_signals(Game& game, const Field& reality) {
    for (const Field& signal : reality["signals"].items()) {
        if (!is_made_of(signal["id"].string(1, 128), "._:-"))
            signal["id"].expected("letters, digits and . _ : -");
        // The bridge sends this name in place of a signal that it has lost, for games to skip.
        if (signal["id"].string() == "bridge.gap")
            signal["id"].fail("is the bridge's own name; choose another");
        if (signal["replay"]) signal["replay"].one_of({"record"});
        const Field availability = signal["availability"];
        const bool required = availability && availability.one_of({"optional", "required"}) == "required";
        declare(game.signals, signal["id"],
                SignalDeclaration{read_id(signal["source"]), required, signal["once"].boolean_or(true)});
    }
    if (reality["connectors"]) game.connectors = reality["connectors"].object();
}

void check_renames(const Field& renames) {
    for (const Field& new_name : renames.members()) read_id(new_name);
}

void read_migrations(Game& game, const Field& list) {
    for (const Field& step : list.items()) {
        for (const Field& member : step.members()) {
            if (member.key() == "renameScriptStep") {
                std::ranges::for_each(member.members(), check_renames);
            } else if (member.key().starts_with("rename")) {
                check_renames(member);
            } else if (member.key().starts_with("drop")) {
                read_ids(member);
            }
        }
        game.migrations.emplace(step["from"].integer(0), step.json());
    }
}

void read_wording(Game& game, const Field& root) {
    for (const Field& lines : root["rules"]["fallbacks"].members())
        game.fallbacks.emplace(lines.key(), read_lines(lines));
    const Field talk = root["globalTalk"];
    game.global_talk = {read_optional_line(talk["hug"]), read_optional_line(talk["bye"]).value_or("Goodbye"),
                        read_optional_line(talk["byeLine"])};
    game.hint_voice = root["hintVoice"].optional_string();
}

}  // namespace

Game read_game(const Json& document) {
    if (is_ir(document)) return read_ir(document);
    const Field root(document);
    if (!root["id"] && root["format"])
        root.fail("is a " + in_quotes(root["format"].string()) + " file, not a game");
    Game game{.id = read_id(root["id"]),
              .save_version = root["saveVersion"].integer(0),
              .hero = read_id(root["hero"])};
    root["schemaVersion"].optional_integer(2, 3);

    read_scripts(game, root["scripts"], "game");
    for (const Field& room : root["rooms"].required().items()) {
        declare(game.rooms, room["id"], read_room(room));
        read_scripts(game, room["scripts"], room["id"].string());
    }
    const Field start = root["start"];
    game.start = {read_room_id(game, start.required()["room"]), read_ids(start["inventory"]),
                  read_flags(start["flags"]), read_ids(start["unlocked"]),
                  read_commands(start["intro"], "game:intro")};
    read_cast(game, root);
    for (const Field& item : root["items"].members()) game.items.emplace(item.key());
    for (const Field& place : root["map"]["places"].members())
        game.places.emplace(place.key(), read_room_id(game, place["room"]));

    game.listeners = read_listeners(root["events"], "game");
    for (const Field& custom : root["extensions"]["commands"].items()) {
        declare(game.custom_commands, custom["name"],
                read_commands(custom["effects"], "game:custom." + read_id(custom["name"])));
    }
    read_wording(game, root);
    read_signals(game, root["reality"]);
    read_migrations(game, root["migrations"]);

    read_world(game, root);
    return game;
}

Game read_game_file(const std::string& path) {
    const Json document = read_json_file(path, game_bytes_max);
    return naming_source(path, [&] { return read_game(document); });
}

Json reality_manifest(const Game& game) {
    if (game.signals.empty())
        throw Error("reality.signals: the game declares none, so there is nothing to bridge");
    JsonArray signals;
    for (const auto& [id, signal] : game.signals) {
        signals.emplace_back(JsonObject{{"id", id},
                                        {"source", signal.source},
                                        {"availability", signal.required ? "required" : "optional"},
                                        {"replay", "record"}});
    }
    std::ranges::sort(signals, collates_before, [](const Json& signal) { return signal["id"].text(); });
    // The manifest's hash covers the order of its members.
    JsonObject manifest{{"format", "web-scumm-reality-manifest"},
                        {"schema", 1},
                        {"gameId", game.id},
                        {"signals", std::move(signals)}};
    if (!game.connectors.is_null()) manifest.set("connectors", game.connectors);
    return manifest;
}

}  // namespace reality::engine
