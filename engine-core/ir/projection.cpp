// From a game's JSON to its IR. The `logic` fingerprint covers the result, so each member and each order
// counts.
#include "reality/engine-core/ir/ir.hpp"

namespace reality::engine {
namespace {

using MemberNames = std::initializer_list<std::string_view>;

Json as_list(const Field& ids) {
    return Json::array_of(read_id_or_ids(ids));
}

Json line_as_written(const Field& line) {
    if (line.json().is_string()) return line.json();
    const JsonArray spoken{"hero", read_line(line)};
    return JsonObject{{"id", line.json()["id"]}, {"say", spoken}};
}

class IrProjection {
public:
    explicit IrProjection(const Json& document) : root_(document), game_(read_game(document)) {
        for_each_list(game_, [this](const Commands& list, const Room*) {
            for (const Command& command : list) {
                if (const auto* block = std::get_if<command::Counted>(&command.action))
                    block_keys_[command.path] = block->counter;
            }
        });
    }

    Json project() && {
        for (const Field& room : root_["rooms"].items()) add_room(room);
        add_things();
        add_rules(root_["rules"]["on"], "game");
        add_listeners_and_scripts(root_, "game");
        if (const Field intro = root_["start"]["intro"])
            scripts_.emplace_back(JsonObject{
                {"id", "game.intro"}, {"scope", "game"}, {"trigger", "intro"}, {"do", with_keys(intro)}});
        add_stock_lines();
        JsonArray objectives;
        for (const Field& objective : root_["objectives"].members())
            objectives.emplace_back(picked(objective, {"title", "done", "optional", "parent"},
                                           {{"id", objective.key()}, {"optional", false}}));

        JsonObject reality =
            root_["reality"] ? root_["reality"].object() : JsonObject{{"signals", JsonArray()}};
        reality.erase("bridge");
        JsonObject extensions{
            {"trusted", ""}, {"commands", JsonArray()}, {"minigames", JsonArray()}, {"plugins", JsonArray()}};
        return JsonObject{{"schema", 1},
                          {"gameId", game_.id},
                          {"world", world()},
                          {"rooms", std::move(rooms_)},
                          {"entities", std::move(entities_)},
                          {"rules", std::move(rules_)},
                          {"scripts", std::move(scripts_)},
                          {"objectives", std::move(objectives)},
                          {"reality", std::move(reality)},
                          {"extensions", picked(root_["extensions"], {"commands", "minigames", "plugins"},
                                                std::move(extensions))},
                          {"variant", JsonObject{{"mode", "story"}}}};
    }

private:
    /// A copy in which each block names its counter.
    Json with_keys(const Field& field) const {
        if (field.json().is_array()) {
            JsonArray items;
            for (const Field& item : field.items()) items.push_back(with_keys(item));
            return items;
        }
        if (!field.json().is_object()) return field.json();
        JsonObject members;
        for (const Field& member : field.members()) members.set(std::string(member.key()), with_keys(member));
        if (const std::string* key = lookup(block_keys_, field.path())) members.set("key", *key);
        return members;
    }

    /// `others`, with those of the named members that `source` has.
    JsonObject picked(const Field& source, MemberNames names, JsonObject others = {}) const {
        for (const std::string_view name : names) {
            if (source[name]) others.set(std::string(name), with_keys(source[name]));
        }
        return others;
    }

    JsonArray listed_by_id(const Field& table, MemberNames names) const {
        JsonArray list;
        for (const Field& member : table.members())
            list.emplace_back(picked(member, names, {{"id", member.key()}}));
        return list;
    }

    JsonObject world() const {
        JsonArray verbs;
        for (const Field& verb : root_["verbs"].items())
            verbs.emplace_back(picked(verb, {"id", "label", "join"}));
        JsonObject members =
            picked(root_,
                   {"schemaVersion", "saveVersion", "hero", "players", "hintItem", "hintVoice", "globalTalk",
                    "start", "checkpoints", "invariants", "migrations", "remix"},
                   {{"verbs", std::move(verbs)},
                    {"checkpoints", JsonObject()},
                    {"invariants", JsonArray()},
                    {"migrations", JsonArray()}});
        if (const Field map = root_["map"]) {
            members.set(
                "map", picked(map, {"start"},
                              {{"regions", listed_by_id(map["regions"], {"name", "parent"})},
                               {"places", listed_by_id(map["places"], {"name", "room", "region", "news"})}}));
        }
        return members;
    }

    JsonObject& add_entity(const Field& field, std::string_view kind, const std::string& key_prefix,
                           MemberNames names) {
        JsonObject entity =
            picked(field, names,
                   {{"key", key_prefix + std::string(field.key())}, {"kind", kind}, {"id", field.key()}});
        if (field["kind"]) entity.set("kinds", as_list(field["kind"]));
        return entities_.emplace_back(std::move(entity)).as_object();
    }

    void add_things() {
        for (const Field& item : root_["items"].members())
            add_entity(item, "item", "item:", {"name", "look"});
        for (const Field& character : root_["characters"].members())
            add_entity(character, "character", "char:", {"name", "refuse", "hug"})
                .set_present("home", character["room"].optional_string());
    }

    void add_prop(const Field& field, const std::string& room) {
        JsonObject& prop =
            add_entity(field, "prop", room + ".", {"name", "visible", "defaultVerb", "initial"});
        JsonArray states;
        for (const Field& state : field["states"].members()) states.emplace_back(state.key());
        if (field["states"]) prop.set("states", std::move(states));
        JsonObject animations;
        for (const Field& animation : field["anims"].members()) {
            if (animation["at"]) animations.set(std::string(animation.key()), with_keys(animation["at"]));
        }
        if (!animations.empty()) prop.set("anims", std::move(animations));
    }

    /// Returns their keys.
    JsonArray add_entities_of(const Field& room, const std::string& id) {
        const std::size_t first = entities_.size();
        for (const Field& prop : room["props"].members()) add_prop(prop, id);
        for (const Field& actor : room["actors"].members())
            add_entity(actor, "actor", id + ".", {"char", "name", "interactive", "visible", "defaultVerb"});
        for (const Field& hotspot : room["hotspots"].members())
            add_entity(hotspot, "hotspot", id + ".", {"name", "visible", "defaultVerb"});
        for (const Field& exit : room["exits"].members()) {
            if (room["hotspots"][exit.key()]) continue;
            JsonObject& hotspot = add_entity(exit, "hotspot", id + ".", {"name", "visible", "defaultVerb"});
            hotspot.set("kinds", Json::array_of(game_.rooms.at(id).hotspots.find(exit.key())->second.kinds));
            hotspot.set("exit", true);
        }
        JsonArray keys;
        for (Json& entity : std::span(entities_).subspan(first)) {
            entity.as_object().set("room", id);
            keys.push_back(entity["key"]);
        }
        return keys;
    }

    void add_room(const Field& room) {
        const std::string& id = room["id"].string();
        rooms_.emplace_back(
            picked(room, {"id", "name", "hero", "look", "hints", "anchors"},
                   {{"look", JsonObject()},
                    {"hints", JsonArray()},
                    {"exits", listed_by_id(room["exits"], {"name", "to", "entry", "if", "locked"})},
                    {"walkLinks", listed_by_id(room["stage"]["links"], {"if", "locked"})},
                    {"entities", add_entities_of(room, id)}}));
        add_rules(room["on"], id);
        for (const Exit& exit : game_.rooms.at(id).exits) add_exit_rules(room["exits"][exit.id], exit, id);
        for (const Field& topics : room["talk"].members()) {
            add_handlers(topics, id + "/" + std::string(topics.key()), {"topic", "mode"},
                         {{"kind", "topic"}, {"room", id}, {"actor", topics.key()}});
        }
        if (room["onEnter"])
            scripts_.emplace_back(JsonObject{{"id", id + ".enter"},
                                             {"scope", id},
                                             {"trigger", "enter"},
                                             {"do", with_keys(room["onEnter"])}});
        add_listeners_and_scripts(room, id);
    }

    /// One without an id is known by `position` and its index.
    void add_handlers(const Field& list, const std::string& position, MemberNames names,
                      const JsonObject& shared) {
        std::size_t index = 0;
        for (const Field& field : list.items()) {
            JsonObject handler = picked(field, names, shared);
            handler.set("id", position + "[" + std::to_string(index++) + "]");
            for (const char* name : {"verb", "a", "b", "item"}) {
                if (handler.contains(name)) handler.set(name, as_list(field[name]));
            }
            if (shared.find("kind")->text() == "reaction")
                handler.set_present("of", field["kind"].optional_string());
            rules_.emplace_back(picked(field, {"id", "if", "do"}, std::move(handler)));
        }
    }

    void add_rules(const Field& list, const std::string& scope) {
        add_handlers(list, scope + "/on", {"verb", "a", "b"}, {{"kind", "rule"}, {"scope", scope}});
    }

    void add_exit_rules(const Field& field, const Exit& exit, const std::string& room) {
        const auto rule = [&](const char* suffix, JsonArray commands) {
            return JsonObject{{"kind", "rule"},
                              {"id", "exit." + room + "." + exit.id + suffix},
                              {"scope", room},
                              {"verb", Json::array_of(exit.verbs)},
                              {"a", JsonArray(1, exit.id)},
                              {"do", std::move(commands)},
                              {"exit", exit.id}};
        };
        JsonArray going;
        if (field["sfx"]) going.emplace_back(picked(field, {"sfx"}));
        JsonObject& go = going.emplace_back(JsonObject{{"goto", exit.to}}).as_object();
        if (!exit.entry.is_null()) go.set("at", exit.entry);
        rules_.emplace_back(picked(field, {"if"}, rule(".go", std::move(going))));
        if (field["locked"])
            rules_.emplace_back(rule(".locked", JsonArray(1, line_as_written(field["locked"]))));
    }

    void add_listeners_and_scripts(const Field& owner, const std::string& scope) {
        add_handlers(owner["events"], scope + "/events", {"on", "once"},
                     {{"kind", "listener"}, {"scope", scope}});
        for (const Field& script : owner["scripts"].items())
            scripts_.emplace_back(picked(script, {"id", "do", "while", "loop", "stepIds", "manual", "route"},
                                         {{"scope", scope}, {"trigger", "world"}}));
    }

    void add_stock_lines() {
        add_handlers(root_["rules"]["kinds"], "game/kinds", {"verb", "target", "item", "say"},
                     {{"kind", "reaction"}});
        for (const Field& lines : root_["rules"]["fallbacks"].members())
            rules_.emplace_back(JsonObject{{"kind", "fallback"},
                                           {"id", "fallback." + std::string(lines.key())},
                                           {"verb", lines.key()},
                                           {"lines", lines.json()}});
    }

    Field root_;
    Game game_;
    /// By the block's path.
    ById<std::string> block_keys_;
    JsonArray rooms_;
    JsonArray entities_;
    JsonArray rules_;
    JsonArray scripts_;
};

}  // namespace

Json ir_of(const Json& document) {
    return is_ir(document) ? document : IrProjection(document).project();
}

}  // namespace reality::engine
