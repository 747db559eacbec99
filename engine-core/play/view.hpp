#pragma once

#include "reality/engine-core/game/game.hpp"

// What a user interface shows of a game in progress. The verbs never change: see `Game::verbs`.
namespace reality::engine {

/// An id for inputs, and a name for people. The name is the id when the game gives none.
struct Named {
    std::string id;
    std::string name;
};

struct TargetView : Named {
    /// A guest is an inactive player who is in the room and has no actor there.
    enum class Kind { actor, guest, prop, hotspot, exit };
    Kind kind = Kind::hotspot;
    /// These need the room's layout: its foot, or a hotspot's middle; where a player stands to act on it; and
    /// what a click hits.
    std::optional<Point> at;
    std::optional<Point> approach;
    Polygon polygon;
};
std::string_view to_string(TargetView::Kind kind);

struct ItemView : Named {
    bool used = false;
};

struct ExitView : Named {
    /// The room that it leads to.
    std::string to;
    /// A verb that takes it.
    std::string verb;
    /// Its `if` holds.
    bool open = true;
};

struct PlayerView : Named {
    std::string room;
    bool active = false;
};

/// Its name is its title.
struct ObjectiveView : Named {
    bool done = false;
    bool optional = false;
    std::optional<std::string> parent;
};

/// One that is to be drawn, whether or not it is a target.
struct ActorView : Named {
    std::string character;
    std::optional<Point> at;
    /// Empty until a command or a route sets them.
    std::string facing;
    std::string pose;
};

struct View {
    Named room;
    /// All that an action may name in the room, exits included.
    std::vector<TargetView> targets;
    std::vector<ItemView> inventory;
    std::vector<ExitView> exits;
    /// The unlocked ones.
    std::vector<Named> places;
    std::vector<PlayerView> players;
    std::vector<ObjectiveView> objectives;
    bool done = false;
    /// Where the active player stands.
    Point position;
    std::vector<ActorView> actors;
};

/// The name of an actor, prop or hotspot of `room`, else of a character or an item; else the id itself.
/// This is also the name of the `who` of a line.
std::string name_of(const Game& game, std::string_view room, std::string_view id);

}  // namespace reality::engine
