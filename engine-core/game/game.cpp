#include "reality/engine-core/game/game.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/game/collation.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/engine-core/ir/ir.hpp"

namespace reality::engine {
namespace {

constexpr std::size_t objective_ancestors_max = 64;

template <typename Value>
void declare(ById<Value>& table, const Field& id, Value value) {
    if (!table.emplace(read_id(id), std::move(value)).second)
        id.fail(in_quotes(id.string()) + " is declared twice");
}

const std::string& read_room_id(const Game& game, const Field& field) {
    if (!game.rooms.contains(read_id(field))) field.fail("unknown room " + in_quotes(field.string()));
    return field.string();
}

std::optional<std::string> read_optional_line(const Field& field) {
    return field ? std::optional(read_line(field)) : std::nullopt;
}

void read_scripts(Game& game, const Field& list, const std::optional<std::string>& room) {
    const std::string scope = room.value_or("game");
    for (const Field& field : list.items()) {
        if (room && field["route"]) field["route"].fail("belongs in the game's scripts, and not in a room's");
        Script script{.room = room,
                      .condition = read_condition(field["while"]),
                      .loops = field["loop"].boolean_or(false),
                      .path = field.path()};
        if (!field["route"]) {
            script.commands =
                read_commands(field["do"].required(), scope + ":script." + read_id(field["id"]));
            script.step_ids = read_ids(field["stepIds"]);
        }
        declare(game.scripts, field["id"], std::move(script));
    }
}

void read_routes(Game& game, const Field& scripts) {
    IdSet walkers;
    for (const Field& field : scripts.items()) {
        if (!field["route"]) continue;
        Script& script = game.scripts.at(game.routes.emplace_back(field["id"].string()));
        script.route = read_route(game, field);
        for (const Field& step : field["route"]["steps"].items())
            script.step_ids.push_back(step["id"].string());
        if (!script.route->is_manual && !walkers.insert(script.route->character).second)
            field["route"]["who"].fail("already has a route; all but one must be manual");
    }
}

/// Returns the verbs of an exit that names none.
std::vector<std::string> read_verbs(Game& game, const Field& list) {
    // In this order, which the fingerprint covers.
    std::vector<std::string> usual{"use", "open", "walk", "go", "enter", "push", "pull"};
    const IdSet never_for_going{"look", "talk", "give", "take"};
    std::vector<std::string> others;
    for (const Field& verb : list.items()) {
        const std::string& id = read_id(verb["id"]);
        game.verbs.push_back({id, verb["label"].string_or(id), verb["join"].string_or("")});
        if (!never_for_going.contains(id)) others.push_back(id);
    }
    std::erase_if(usual, [&](const std::string& id) { return !lists(others, id); });
    return usual.empty() ? others : usual;
}

void read_things(Game& game, const Field& root) {
    for (const Field& item : root["items"].members()) {
        game.items.emplace(item.key(),
                           Item{item["name"].string_or(item.key()), read_id_or_ids(item["kind"]),
                                item["look"] ? std::optional(read_look(item["look"])) : std::nullopt});
    }
    for (const Field& place : root["map"]["places"].members())
        game.places.emplace(place.key(),
                            Place{place["name"].string_or(place.key()), read_room_id(game, place["room"])});
    for (const Field& reaction : root["rules"]["kinds"].items()) {
        game.reactions.push_back({read_id_or_ids(reaction["verb"].required()),
                                  reaction["kind"].optional_string(), reaction["target"].optional_string(),
                                  read_id_or_ids(reaction["item"]), read_line(reaction["say"]),
                                  reaction.path()});
    }
}

void read_objectives(Game& game, const Field& table) {
    for (const Field& field : table.members()) {
        Objective objective{std::string(field.key()),
                            read_line(field["title"]),
                            read_condition(field["done"].required()),
                            field["optional"].boolean_or(false),
                            field["parent"].optional_string(),
                            0,
                            field.path()};
        for (Field parent = field["parent"]; parent; parent = table[parent.string()]["parent"]) {
            if (!table[parent.string()]) parent.fail("unknown objective " + in_quotes(parent.string()));
            if (++objective.ancestors > objective_ancestors_max)
                parent.fail("makes a circle, or a chain of more than " +
                            std::to_string(objective_ancestors_max) + " parents");
        }
        game.objectives.push_back(std::move(objective));
    }
}

Checkpoint read_checkpoint(const Game& game, const Field& field) {
    Checkpoint point{.room = read_room_id(game, field["room"]),
                     .inventory = read_ids(field["inventory"]),
                     .used = read_ids(field["used"]),
                     .flags = read_flags(field["flags"]),
                     .path = field.path()};
    for (const Field& prop : field["props"].members()) point.props.emplace(prop.key(), prop.string());
    for (const Field& room : field["where"].members())
        point.where.emplace(room.key(), read_room_id(game, room));
    if (const Field seen = field["seen"]; seen && seen.json().is_array()) {
        for (const Field& key : seen.items()) point.seen.insert(read_id(key));
    } else {
        for (const Field& mark : seen.members()) point.seen.emplace(mark.key());
    }
    if (field["unlocked"]) point.unlocked = read_ids(field["unlocked"]);
    point.active = field["active"].optional_string();
    if (point.active && !game.players.contains(*point.active))
        field["active"].expected("a playable character");
    for (const Field& player : field["players"].members()) {
        if (!game.players.contains(player.key())) player.fail("is not a playable character");
        point.players.emplace(player.key(),
                              PlayerStart{read_room_id(game, player["room"]), read_ids(player["inventory"])});
    }
    return point;
}

void read_cast(Game& game, const Field& root) {
    for (const Field& character : root["characters"].members())
        game.characters.emplace(
            character.key(),
            Character{character["room"].optional_string(), read_optional_line(character["hug"]),
                      read_optional_line(character["refuse"]), character["name"].string_or(character.key()),
                      read_id_or_ids(character["kind"])});

    std::vector<std::string> ids = read_ids(root["players"]["ids"]);
    ids.push_back(game.hero);
    for (const std::string& id : ids) {
        const Field start = root["players"]["start"][id];
        game.players[id] = {start["room"] ? read_room_id(game, start["room"]) : game.start.room,
                            read_ids(start["inventory"])};
    }
    game.shared_inventory = root["players"]["sharedInventory"].boolean_or(false);
}

void check_bridge_name(const Field& id) {
    if (!is_made_of(id.string(1, 128), "._:-")) id.expected("letters, digits and . _ : -");
}

void read_reports(Game& game, const Field& reports) {
    for (const Field& report : reports.items()) {
        check_bridge_name(report["id"]);
        declare(game.reports, report["id"], read_value_declarations(report["values"]));
    }
    if (!game.reports.empty()) game.written_reports = reports.json();
}

void read_signals(Game& game, const Field& reality) {
    for (const Field& signal : reality["signals"].items()) {
        check_bridge_name(signal["id"]);
        // The bridge sends this name in place of a signal that it has lost, for games to skip.
        if (signal["id"].string() == "bridge.gap")
            signal["id"].fail("is the bridge's own name; choose another");
        if (signal["replay"]) signal["replay"].one_of({"record"});
        const Field availability = signal["availability"];
        const bool required = availability && availability.one_of({"optional", "required"}) == "required";
        declare(game.signals, signal["id"],
                SignalDeclaration{
                    read_id(signal["source"]), required, signal["once"].boolean_or(true),
                    signal["fallback"] ? std::optional(read_action(signal["fallback"])) : std::nullopt,
                    signal.path(), signal.json()["values"]});
        if (signal["values"])
            game.signal_values.emplace(signal["id"].string(), read_value_declarations(signal["values"]));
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
    game.hint_item = root["hintItem"].optional_string();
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

    const std::vector<std::string> exit_verbs = read_verbs(game, root["verbs"]);
    read_scripts(game, root["scripts"], std::nullopt);
    for (const Field& room : root["rooms"].required().items()) {
        declare(game.rooms, room["id"], read_room(room, exit_verbs));
        read_scripts(game, room["scripts"], room["id"].string());
    }
    const Field start = root["start"];
    game.start = {read_room_id(game, start.required()["room"]), read_ids(start["inventory"]),
                  read_flags(start["flags"]), read_ids(start["unlocked"]),
                  read_commands(start["intro"], "game:intro")};
    read_cast(game, root);
    read_routes(game, root["scripts"]);
    read_things(game, root);
    for (const Field& test : root["invariants"].items()) game.invariants.push_back(read_condition(test));
    read_objectives(game, root["objectives"]);
    for (const Field& point : root["checkpoints"].members())
        game.checkpoints.emplace(point.key(), read_checkpoint(game, point));

    game.rules = read_rules(root["rules"]["on"], "game");
    game.listeners = read_listeners(root["events"], "game");
    for (const Field& custom : root["extensions"]["commands"].items()) {
        declare(game.custom_commands, custom["name"],
                read_commands(custom["effects"], "game:custom." + read_id(custom["name"])));
    }
    read_wording(game, root);
    read_signals(game, root["reality"]);
    read_reports(game, root["reality"]["reports"]);
    read_migrations(game, root["migrations"]);

    read_world(game, root);
    return game;
}

void for_each_list(const Game& game, const std::function<void(const Commands&, const Room*)>& visit) {
    const std::function<void(const Commands&, const Room*)> descend = [&](const Commands& list,
                                                                          const Room* room) {
        visit(list, room);
        for (const Command& command : list) {
            for (const Commands* inner : inner_lists(command)) descend(*inner, room);
        }
    };
    const auto descend_each = [&](const auto& handlers, const Room* room) {
        for (const Handler& handler : handlers) descend(handler.commands, room);
    };
    const auto descend_frames = [&](const auto& frames, const Room& room) {
        for (const Commands& list : frames) descend(list, &room);
    };
    descend(game.start.intro, nullptr);
    descend_each(game.rules, nullptr);
    for (const auto& [event, listeners] : game.listeners) descend_each(listeners, nullptr);
    for (const auto& [name, effects] : game.custom_commands) descend(effects, nullptr);
    for (const auto& [id, script] : game.scripts)
        descend(script.commands, script.room ? lookup(game.rooms, *script.room) : nullptr);
    for (const std::string& id : game.routes) {
        for (const RouteStep& step : game.scripts.at(id).route->steps)
            descend(step.commands, lookup(game.rooms, step.room));
    }
    for (const auto& [id, room] : game.rooms) {
        if (room.on_enter) descend(*room.on_enter, &room);
        descend_each(room.rules, &room);
        for (const auto& [actor, topics] : room.topics) descend_each(topics, &room);
        for (const auto& [event, listeners] : room.listeners) descend_each(listeners, &room);
        for (const auto& [prop_id, prop] : room.props) {
            for (const auto& [name, frames] : prop.animations) descend_frames(frames, room);
        }
    }
}

Json reality_manifest(const Game& game) {
    if (game.signals.empty() && game.reports.empty())
        throw Error("reality.signals: the game declares none, so there is nothing to bridge");
    JsonArray signals;
    for (const auto& [id, signal] : game.signals) {
        signals.emplace_back(JsonObject{{"id", id},
                                        {"source", signal.source},
                                        {"availability", signal.required ? "required" : "optional"},
                                        {"replay", "record"}});
        if (!signal.values.is_null()) signals.back().as_object().set("values", signal.values);
    }
    std::ranges::sort(signals, collates_before, [](const Json& signal) { return signal["id"].text(); });
    // The manifest's hash covers the order of its members.
    JsonObject manifest{{"format", "web-scumm-reality-manifest"},
                        {"schema", 1},
                        {"gameId", game.id},
                        {"signals", std::move(signals)}};
    if (!game.written_reports.is_null()) manifest.set("reports", game.written_reports);
    if (!game.connectors.is_null()) manifest.set("connectors", game.connectors);
    return manifest;
}

}  // namespace reality::engine
