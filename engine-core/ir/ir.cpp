#include "reality/engine-core/ir/ir.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::engine {
namespace {

/// An object of the game that is being built, and its path. It lasts until its parent grows.
struct Target {
    Json* value;
    std::string path;

    JsonObject& object() const { return value->as_object(); }
    std::string path_of(std::string_view key) const { return Field(*value, path)[key].path(); }

    /// The member, which starts as `empty` when it is absent.
    Target member(std::string_view key, Json empty = JsonObject()) const {
        Json* found = object().find(key);
        return {found ? found : &object().set(std::string(key), std::move(empty)), path_of(key)};
    }
    Target append_to(std::string_view key) const {
        const Target list = member(key, JsonArray());
        JsonArray& items = list.value->as_array();
        const std::string index = std::to_string(items.size());
        return {&items.emplace_back(JsonObject()), list.path + "[" + index + "]"};
    }
};

/// An id such as `hall/on[2]` stands for a position, and is not one that the author wrote.
bool is_positional(std::string_view id) {
    const auto open = id.rfind('[');
    return open != std::string_view::npos && id.ends_with(']') &&
           parse_integer(id.substr(open + 1, id.size() - open - 2)).has_value();
}

void collect_played(const Json& value, ById<IdSet>& animations_by_prop) {
    if (value.is_array()) {
        for (const Json& item : value.as_array()) collect_played(item, animations_by_prop);
    }
    if (!value.is_object()) return;
    if (const Json& play = value["play"]; play.is_array() && play.as_array().size() == 2)
        animations_by_prop[std::string(play.as_array()[0].text())].emplace(play.as_array()[1].text());
    for (const JsonMember& member : value.as_object()) collect_played(member.value, animations_by_prop);
}

class IrConverter {
public:
    explicit IrConverter(const Json& ir) : ir_(ir) { collect_played(ir, played_); }

    ConvertedIr run() && {
        if (ir_["schema"].integer() != 1) ir_["schema"].expected("1, the IR schema that this version reads");
        add_world(ir_["world"].required());
        game().member("rooms", JsonArray());
        for (const Field& room : ir_["rooms"].required().items()) add_room(room);
        for (const Field& entity : ir_["entities"].items()) add_entity(entity);
        for (const Field& rule : ir_["rules"].items()) add_rule(rule);
        for (const Field& script : ir_["scripts"].items()) add_script(script);
        add_by_id(game(), "objectives", ir_["objectives"]);
        copy(game(), ir_, {"reality", "extensions"});
        const Field variant = ir_["variant"];
        if (variant && variant["mode"].one_of({"story", "variant"}) == "variant")
            put(game(), "variant", variant["variant"].required());
        return std::move(result_);
    }

private:
    using Keys = std::initializer_list<std::string_view>;

    Target game() { return {&result_.game, ""}; }

    Target from(const Field& origin, Target target) {
        result_.origins[target.path] = origin.path();
        return target;
    }

    /// The origin of an absent member is noted too, for the message that says it is missing.
    void put(const Target& target, std::string_view key, const Field& value) {
        result_.origins[target.path_of(key)] = value.path();
        if (value) target.object().set(std::string(key), value.json());
    }

    void copy(const Target& target, const Field& source, Keys keys) {
        for (const std::string_view key : keys) put(target, key, source[key]);
    }

    static void copy_except(const Target& target, const Field& source, Keys keys) {
        for (const auto& [key, value] : source.object()) {
            if (std::ranges::count(keys, key) == 0) target.object().set(key, value);
        }
    }

    Target declare_in(const Target& table, const Field& entry) {
        const std::string& id = read_id(entry["id"]);
        if (table.object().contains(id)) entry["id"].fail(in_quotes(id) + " is declared twice");
        return from(entry, table.member(id));
    }

    void add_by_id(const Target& parent, std::string_view key, const Field& list) {
        for (const Field& entry : list.items())
            copy_except(declare_in(parent.member(key), entry), entry, {"id"});
    }

    Target room_named(const Field& id) {
        const std::size_t* index = lookup(room_indexes_, read_id(id));
        if (!index) id.fail("unknown room " + in_quotes(id.string()));
        return {&game().object().find("rooms")->as_array()[*index], "rooms[" + std::to_string(*index) + "]"};
    }

    static bool is_game_wide(const Field& entry) { return read_id(entry["scope"]) == "game"; }
    Target scope_of(const Field& entry) { return is_game_wide(entry) ? game() : room_named(entry["scope"]); }

    void add_world(const Field& world) {
        game().object().set("id", read_id(ir_["gameId"]));
        copy(game(), world,
             {"schemaVersion", "saveVersion", "hero", "players", "hintItem", "hintVoice", "verbs",
              "globalTalk", "start", "checkpoints", "invariants", "migrations", "remix"});
        world["start"].object();
        if (const Field map = world["map"]) {
            const Target target = from(map, game().member("map"));
            copy_except(target, map, {"regions", "places"});
            add_by_id(target, "regions", map["regions"]);
            add_by_id(target, "places", map["places"]);
        }
    }

    void add_room(const Field& room) {
        if (!room_indexes_.emplace(read_id(room["id"]), room_indexes_.size()).second)
            room["id"].fail(in_quotes(room["id"].string()) + " is declared twice");
        const Target target = game().append_to("rooms");
        copy(target, room, {"id", "name", "hero", "look", "hints", "anchors"});
        add_by_id(target, "exits", room["exits"]);
        if (!room["walkLinks"].items().empty()) add_by_id(target.member("stage"), "links", room["walkLinks"]);
    }

    void add_entity(const Field& entity) {
        const std::string& kind = entity["kind"].one_of({"prop", "actor", "hotspot", "item", "character"});
        const Target owner = kind == "item" || kind == "character" ? game() : room_named(entity["room"]);
        const Target target = declare_in(owner.member(kind + "s"), entity);
        copy_except(target, entity, {"key", "kind", "id", "room", "kinds", "home", "states", "anims"});
        put(target, "kind", entity["kinds"]);
        if (kind == "character") put(target, "room", entity["home"]);
        if (kind != "prop") return;
        for (const std::string& state : read_ids(entity["states"]))
            target.member("states").object().set(state, "");
        add_animations(target, entity);
    }

    void add_animations(const Target& prop, const Field& entity) {
        for (const Field& animation : entity["anims"].members())
            add_frames(from(animation, prop.member("anims").member(animation.key())), animation);
        // The IR lists only the animations that run commands, so any other that is played is taken to exist.
        const std::string& id = entity["id"].string();
        for (const std::string& name : {id, entity["room"].string() + "." + id}) {
            for (const std::string& animation : played_[name])
                prop.member("anims").member(animation).member("frames", JsonArray());
        }
    }

    // Only the order of frames counts, since their blocks already carry keys.
    void add_frames(const Target& target, const Field& animation) {
        std::map<std::int64_t, Field> lists;
        for (const Field& list : animation.members()) {
            const std::int64_t frame = parse_integer(list.key()).value_or(-1);
            if (frame < 0) list.fail("the key must be a frame number");
            lists.emplace(frame, list);
        }
        target.object().set("frames", JsonArray(lists.size(), ""));
        const Target at = target.member("at");
        for (const auto& entry : lists) put(at, std::to_string(at.object().size()), entry.second);
    }

    void add_rule(const Field& rule) {
        const std::string& kind = rule["kind"].one_of({"rule", "topic", "listener", "reaction", "fallback"});
        if (kind == "fallback") {
            put(game().member("rules").member("fallbacks"), read_id(rule["verb"]), rule["lines"].required());
        } else if (kind == "topic") {
            add_handler(room_named(rule["room"]).member("talk").append_to(read_id(rule["actor"])), rule);
        } else if (kind == "listener") {
            add_handler(scope_of(rule).append_to("events"), rule);
        } else if (kind == "reaction") {
            const Target reaction = game().member("rules").append_to("kinds");
            add_handler(reaction, rule);
            put(reaction, "kind", rule["of"]);
        } else if (is_game_wide(rule)) {
            add_handler(game().member("rules").append_to("on"), rule);
        } else if (!fold_into_exit(rule)) {
            add_handler(scope_of(rule).append_to("on"), rule);
        }
    }

    void add_handler(const Target& target, const Field& rule) {
        copy_except(from(rule, target), rule, {"kind", "scope", "room", "actor", "of", "exit"});
        if (rule["id"] && is_positional(rule["id"].string())) target.object().erase("id");
    }

    /// Reading a game expands its exits, so a rule that came from one goes back into it.
    bool fold_into_exit(const Field& rule) {
        if (!rule["exit"]) return false;
        const std::string prefix = "exit." + rule["scope"].string() + ".";
        const std::string& id = read_id(rule["id"]);
        const auto dot = id.rfind('.');
        if (!id.starts_with(prefix) || dot < prefix.size()) return false;
        const std::string name = id.substr(prefix.size(), dot - prefix.size());
        const Target exits = scope_of(rule).member("exits");
        if (!exits.object().contains(name)) return false;

        const Target exit = exits.member(name);
        put(exit, "verbs", rule["verb"].required());
        if (id.ends_with(".go") && rule["if"]) put(exit, "if", rule["if"]);
        for (const Field& step : rule["do"].items()) {
            if (step.json().find("sfx")) {
                put(exit, "sfx", step["sfx"]);
            } else if (id.ends_with(".locked")) {
                put(exit, "locked", step.json().find("say") ? read_pair(step["say"]).second : step);
            }
        }
        return true;
    }

    void add_script(const Field& script) {
        const std::string& trigger = script["trigger"].one_of({"world", "enter", "intro"});
        if (trigger == "world") {
            copy_except(from(script, scope_of(script).append_to("scripts")), script, {"scope", "trigger"});
        } else if (trigger == "enter") {
            put(room_named(script["scope"]), "onEnter", script["do"].required());
        } else if (!ir_["world"]["start"]["intro"]) {
            put(game().member("start"), "intro", script["do"].required());
        }
    }

    Field ir_;
    ConvertedIr result_{JsonObject()};
    ById<std::size_t> room_indexes_;
    ById<IdSet> played_;
};

Game read_converted(const ConvertedIr& converted) {
    try {
        return read_game(converted.game);
    } catch (const Error& error) {
        throw Error(converted.in_ir_terms(error.what()));
    }
}

}  // namespace

bool is_ir(const Json& document) {
    return document.find("id") == nullptr && document.find("format") == nullptr &&
           (document.find("world") != nullptr || document.find("entities") != nullptr);
}

std::string ConvertedIr::in_ir_terms(std::string_view text) const {
    for (std::size_t length = text.size(); length > 0; --length) {
        if (length < text.size() && std::string_view(".[:").find(text[length]) == std::string_view::npos)
            continue;
        if (const std::string* origin = lookup(origins, text.substr(0, length)))
            return *origin + std::string(text.substr(length));
    }
    return std::string(text);
}

ConvertedIr convert_ir(const Json& ir) {
    return IrConverter(ir).run();
}

Game read_ir(const Json& ir) {
    const ConvertedIr converted = convert_ir(ir);
    Game game = read_converted(converted);
    // A command that fails during play is named by its path. The lists are const only to the visitor.
    for_each_list(game, [&](const Commands& list, const Room*) {
        for (Command& command : const_cast<Commands&>(list))
            command.path = converted.in_ir_terms(command.path);
    });
    for (auto& [id, script] : game.scripts) script.path = converted.in_ir_terms(script.path);
    return game;
}

Json game_from_ir(const Json& ir) {
    ConvertedIr converted = convert_ir(ir);
    read_converted(converted);
    return std::move(converted.game);
}

}  // namespace reality::engine
