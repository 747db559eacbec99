#pragma once

#include "reality/engine-core/game/command.hpp"
#include "reality/engine-core/space/layout.hpp"

// A room, and the kinds of handler that rooms and the whole game share. Each `path` is a JSON path.
namespace reality::engine {

/// Commands behind a condition, with the names that records know them by.
struct Handler {
    std::string ran_name;
    std::string seen_key;
    Condition condition;
    Commands commands;
    std::string path;
};

struct Listener : Handler {
    bool once = false;
};
/// By event, each list in written order.
using Listeners = ById<std::vector<Listener>>;

struct Topic : Handler {
    std::string text;
    DialogueMode mode = DialogueMode::always;
};

struct Rule : Handler {
    std::vector<std::string> verbs;
    std::vector<std::string> a;
    /// Empty in a rule for one object.
    std::vector<std::string> b;

    /// Whether it lists the verb and the objects. Two that are both held `may_swap`.
    bool fits(const Action& action, bool may_swap) const;
};

struct RoomHint {
    Condition until;
    std::vector<std::string> lines;
};

struct Look {
    std::vector<std::string> lines;
    /// Written as a list, whose turn is counted in the save.
    bool counted = false;
};

/// What props, actors and hotspots share.
struct Entity {
    std::string id;
    /// Empty when it has none.
    std::string name;
    std::vector<std::string> kinds;
    Condition visible;
    std::string path;
};

struct Prop : Entity {
    IdSet states;
    std::optional<std::string> initial;
    /// The lists that each animation runs.
    ById<std::vector<Commands>> animations;
};

struct Actor : Entity {
    std::string character;
    bool interactive = true;
};

/// Each is also a hotspot, and one or two of the room's last rules.
struct Exit {
    std::string id;
    std::string to;
    Condition condition;
    std::vector<std::string> verbs;
    std::string path;
    /// As a `goto` has it.
    Json entry;
};

/// When one of the layout's links is open, and the line for when it is not.
struct LinkGate {
    Condition condition;
    std::optional<std::string> locked;
    std::string path;
};

/// Where a remixed world may put an item.
struct Anchor {
    Condition reachable_by;
    std::int64_t capacity = 1;
};

struct Room {
    std::string id;
    std::string name;
    ById<Prop> props;
    std::vector<Actor> actors;
    ById<Entity> hotspots;
    std::vector<Exit> exits;
    ById<Look> looks;
    std::vector<Rule> rules;
    ById<std::vector<Topic>> topics;
    std::vector<RoomHint> hints;
    std::optional<Commands> on_enter;
    Listeners listeners;
    std::string path;
    ById<LinkGate> link_gates;
    ById<Anchor> anchors;
    Layout layout;

    const Actor* actor(std::string_view actor_id) const;
    /// The first of that character.
    const Actor* actor_of(std::string_view character) const;
    const Exit* exit(std::string_view exit_id) const;
};

/// `exit_verbs` are for the exits that name none.
Room read_room(const Field& field, const std::vector<std::string>& exit_verbs);
/// `scope` is a room's id, or `game`.
std::vector<Rule> read_rules(const Field& list, const std::string& scope);
Listeners read_listeners(const Field& list, const std::string& scope);
Look read_look(const Field& field);

}  // namespace reality::engine
