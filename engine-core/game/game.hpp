#pragma once

#include <functional>

#include "reality/codec/json/values.hpp"
#include "reality/engine-core/game/room.hpp"
#include "reality/engine-core/game/route.hpp"

namespace reality::engine {

inline constexpr std::size_t game_bytes_max = std::size_t{64} << 20;

struct Verb {
    std::string id;
    std::string label;
    /// The word between two objects, as in "give key *to* Bob". Empty for a verb of one object.
    std::string join;
};

struct Item {
    std::string name;
    std::vector<std::string> kinds;
    std::optional<Look> look;
};

struct Place {
    std::string name;
    std::string room;
};

/// A line for any target of a kind, or for one target, when no rule answers.
struct Reaction {
    std::vector<std::string> verbs;
    std::optional<std::string> kind;
    std::optional<std::string> target;
    std::vector<std::string> items;
    std::string text;
    std::string path;
};

struct Script {
    /// It has this or commands.
    std::optional<Route> route;
    Commands commands;
    std::vector<std::string> step_ids;
    /// A room's script moves only while that room is the current one.
    std::optional<std::string> room;
    /// Its `while`.
    Condition condition;
    bool loops = false;
    std::string path;
};

struct Character {
    /// Only a moving character has one.
    std::optional<std::string> home_room;
    /// The replies to a hug and to a gift.
    std::optional<std::string> hug;
    std::optional<std::string> refuse;
    std::string name;
    std::vector<std::string> kinds;
};

struct Objective {
    std::string id;
    std::string title;
    Condition done;
    bool optional = false;
    std::optional<std::string> parent;
    std::size_t ancestors = 0;
    std::string path;
};

struct PlayerStart {
    std::string room;
    std::vector<std::string> inventory;
};

struct SignalDeclaration {
    std::string source;
    bool required = false;
    bool once = true;
    /// An action that gets the player past the same point. The engine never runs it.
    std::optional<Action> fallback;
    std::string path;
    /// As written, for the manifest; null when it declares none.
    Json values;
};

struct GlobalTalk {
    std::optional<std::string> hug;
    std::string bye;
    std::optional<std::string> bye_line;
};

struct GameStart {
    std::string room;
    std::vector<std::string> inventory;
    ById<Json> flags;
    std::vector<std::string> unlocked;
    Commands intro;
};

/// A named state to begin from. What is absent comes from the game's start.
struct Checkpoint {
    std::string room;
    std::vector<std::string> inventory;
    std::vector<std::string> used;
    ById<Json> flags;
    ById<std::string> props;
    ById<std::string> where;
    IdSet seen;
    std::optional<std::vector<std::string>> unlocked;
    std::optional<std::string> active;
    ById<PlayerStart> players;
    std::string path;
};

/// A game's content. It never changes while it is played.
struct Game {
    std::string id;
    std::int64_t save_version = 0;
    std::string hero;
    GameStart start;

    ById<Room> rooms;
    ById<Character> characters;
    std::vector<Verb> verbs;
    ById<Item> items;
    ById<Place> places;
    /// Every playable character, the hero included.
    ById<PlayerStart> players;
    bool shared_inventory = false;

    /// These answer in every room, after those of the room.
    std::vector<Rule> rules;
    std::vector<Reaction> reactions;
    Listeners listeners;
    ById<Script> scripts;
    /// The scripts that have a route, in written order.
    std::vector<std::string> routes;
    ById<Commands> custom_commands;
    ById<std::vector<std::string>> fallbacks;
    GlobalTalk global_talk;
    std::optional<std::string> hint_voice;
    std::optional<std::string> hint_item;
    std::vector<Objective> objectives;
    ById<Checkpoint> checkpoints;
    /// What must never hold. Only the solver looks.
    std::vector<Condition> invariants;

    ById<SignalDeclaration> signals;
    DeclaredValues signal_values;
    /// Every report, with or without values.
    DeclaredValues reports;
    /// Both as written; null when the game declares none.
    Json written_reports;
    Json connectors;
    /// The checked step that leaves each save version.
    std::map<std::int64_t, Json> migrations;
    /// As written; null when the game has one world only.
    Json remix;
    /// The world that saves of this game name.
    Json variant;
    /// See `add_layouts`.
    bool has_layouts = false;
};

/// Reads a game or its IR. Throws `Error` naming the JSON path of the first thing that is wrong.
Game read_game(const Json& document);
/// The same, with the file's path in front.
Game read_game_file(const std::string& path);

/// Visits every list of commands, inner ones included. `room` is where it is written, or nullptr.
void for_each_list(const Game& game,
                   const std::function<void(const Commands& list, const Room* room)>& visit);

/// What a bridge needs to know of the game. Throws `Error` when the game declares no signal or report.
Json reality_manifest(const Game& game);

}  // namespace reality::engine
