#include "reality/engine-core/game/room.hpp"

#include <algorithm>

#include "reality/codec/text/ascii.hpp"

namespace reality::engine {
namespace {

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
            read_commands(field["do"].required(), position.prefix), field.path()};
}

Listener read_listener(const Field& field, const std::string& scope, const std::string& index) {
    const HandlerPosition position{scope + "/events[" + index + "]", "event." + scope + "." + index,
                                   scope + ":event" + index};
    return {read_handler(field, "listener:", "event.", position), field["once"].boolean_or(false)};
}

Topic read_topic(const Field& field, const std::string& room, const std::string& actor,
                 const std::string& index) {
    const HandlerPosition position{room + "/" + actor + "[" + index + "]", room + "." + actor + "." + index,
                                   room + ":talk." + actor + "." + index};
    return {read_handler(field, "topic:", "topic.", position), read_line(field["topic"]),
            read_dialogue_mode(field["mode"])};
}

Rule read_rule(const Field& field, const std::string& scope, const std::string& index) {
    const HandlerPosition position{scope + "/on[" + index + "]", "", scope + ":on" + index};
    return {read_handler(field, "rule:", "rule.", position), read_id_or_ids(field["verb"].required()),
            read_id_or_ids(field["a"].required()), read_id_or_ids(field["b"])};
}

Entity read_entity(const Field& field) {
    return {std::string(field.key()), field["name"].string_or(""), read_id_or_ids(field["kind"]),
            read_condition(field["visible"]), field.path()};
}

Prop read_prop(const Field& field, const std::string& room) {
    Prop prop{read_entity(field)};
    for (const Field& state : field["states"].members()) {
        if (!prop.initial) prop.initial = field["initial"].string_or(state.key());
        prop.states.emplace(state.key());
    }
    if (prop.initial && !prop.states.contains(*prop.initial)) field["initial"].expected("one of its states");

    for (const Field& animation : field["anims"].members()) {
        const std::string name(animation.key());
        const std::string prefix = join(std::vector<std::string_view>{field.key(), name, ""}, ".");
        std::int64_t frames =
            animation["frames"] ? std::ssize(animation["frames"].items()) : safe_integer_max;
        if (animation["loop"].boolean_or(false)) frames = 0;
        prop.animations[name] = read_frame_lists(animation["at"], (room + ":prop.").append(prefix), frames);
    }
    return prop;
}

void add_exit_rules(Room& room, const Exit& exit, const Field& field, const std::string& name) {
    Rule go{
        {.ran_name = name + ".go", .condition = exit.condition, .path = exit.path}, exit.verbs, {exit.id}};
    if (const Field sfx = field["sfx"])
        go.commands.push_back({command::Present{"sfx", JsonObject{{"sfx", sfx.json()}}}, sfx.path()});
    go.commands.push_back({command::GoTo{exit.to, exit.entry}, field["to"].path()});
    room.rules.push_back(std::move(go));

    if (const Field locked = field["locked"]) {
        Rule refusal{{.ran_name = name + ".locked", .path = locked.path()}, exit.verbs, {exit.id}};
        refusal.commands.push_back({command::Say{"hero", read_line(locked)}, locked.path()});
        room.rules.push_back(std::move(refusal));
    }
}

void read_exits(Room& room, const Field& table, const std::vector<std::string>& default_verbs) {
    IdSet written;
    for (const Rule& rule : room.rules) written.insert(rule.ran_name);
    for (const Field& field : table.members()) {
        Entity hotspot = read_entity(field);
        room.exits.push_back({hotspot.id, read_id(field["to"]), read_condition(field["if"]),
                              field["verbs"] ? read_id_or_ids(field["verbs"]) : default_verbs, field.path()});
        room.exits.back().entry = read_entry_place(field["entry"]);
        // A game that a tool has written may hold its exits' rules already.
        const std::string name = "rule:exit." + room.id + "." + hotspot.id;
        if (!written.contains(name + ".go")) add_exit_rules(room, room.exits.back(), field, name);
        hotspot.kinds.insert(hotspot.kinds.begin(), "exit");
        room.hotspots.emplace(field.key(), std::move(hotspot));
    }
}

}  // namespace

const Actor* Room::actor(std::string_view actor_id) const {
    const auto found = std::ranges::find(actors, actor_id, &Actor::id);
    return found == actors.end() ? nullptr : &*found;
}

const Actor* Room::actor_of(std::string_view character) const {
    const auto found = std::ranges::find(actors, character, &Actor::character);
    return found == actors.end() ? nullptr : &*found;
}

const Exit* Room::exit(std::string_view exit_id) const {
    const auto found = std::ranges::find(exits, exit_id, &Exit::id);
    return found == exits.end() ? nullptr : &*found;
}

bool Rule::fits(const Action& action, bool may_swap) const {
    if (!lists(verbs, action.verb)) return false;
    if (!action.b) return b.empty() && lists(a, action.a);
    return (lists(a, action.a) && lists(b, *action.b)) ||
           (may_swap && lists(a, *action.b) && lists(b, action.a));
}

Listeners read_listeners(const Field& list, const std::string& scope) {
    Listeners listeners;
    std::size_t index = 0;
    for (const Field& field : list.items())
        listeners[read_id(field["on"])].push_back(read_listener(field, scope, std::to_string(index++)));
    return listeners;
}

std::vector<Rule> read_rules(const Field& list, const std::string& scope) {
    std::vector<Rule> rules;
    for (const Field& field : list.items())
        rules.push_back(read_rule(field, scope, std::to_string(rules.size())));
    return rules;
}

Look read_look(const Field& field) {
    if (field.json().is_array()) return {read_lines(field), true};
    return {{read_line(field)}, false};
}

Room read_room(const Field& field, const std::vector<std::string>& exit_verbs) {
    Room room{.id = read_id(field["id"]), .path = field.path()};
    room.name = field["name"].string_or(room.id);
    for (const Field& prop : field["props"].members())
        room.props.emplace(prop.key(), read_prop(prop, room.id));
    for (const Field& actor : field["actors"].members())
        room.actors.push_back(
            {read_entity(actor), read_id(actor["char"]), actor["interactive"].boolean_or(true)});
    if (room.id.find('.') != std::string::npos && (!room.props.empty() || !room.actors.empty()))
        field["id"].fail("must have no dot, because saves name its props and actors as <room>.<id>");
    for (const Field& hotspot : field["hotspots"].members())
        room.hotspots.emplace(hotspot.key(), read_entity(hotspot));
    for (const Field& look : field["look"].members()) room.looks.emplace(look.key(), read_look(look));
    room.rules = read_rules(field["on"], room.id);
    read_exits(room, field["exits"], exit_verbs);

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
    for (const Field& link : field["stage"]["links"].members()) {
        room.link_gates.emplace(
            link.key(),
            LinkGate{read_condition(link["if"]),
                     link["locked"] ? std::optional(read_line(link["locked"])) : std::nullopt, link.path()});
    }
    for (const Field& anchor : field["anchors"].members())
        room.anchors.emplace(anchor.key(), Anchor{read_condition(anchor["reachableBy"]),
                                                  anchor["capacity"].optional_integer(1).value_or(1)});
    return room;
}

}  // namespace reality::engine
