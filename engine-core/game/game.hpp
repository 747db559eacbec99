#pragma once

#include "reality/engine-core/game/command.hpp"

namespace reality::engine {

inline constexpr std::size_t game_bytes_max = std::size_t{64} << 20;

/// A listener or a topic: commands behind a condition, with the names that records know them by.
struct Handler {
    std::string ran_name;
    std::string seen_key;
    Condition condition;
    Commands commands;
};

struct Listener : Handler {
    bool once = false;
};
/// By event, each list in written order.
using Listeners = ById<std::vector<Listener>>;

struct Topic : Handler {
    std::string text;
};

struct RoomHint {
    Condition until;
    std::vector<std::string> lines;
};

struct Prop {
    IdSet states;
    std::optional<std::string> initial;
    /// The lists that each animation runs.
    ById<std::vector<Commands>> animations;
};

struct Actor {
    std::string id;
    std::string character;
};

struct Room {
    std::string id;
    ById<Prop> props;
    std::vector<Actor> actors;
    ById<std::vector<Topic>> topics;
    std::vector<RoomHint> hints;
    std::optional<Commands> on_enter;
    Listeners listeners;
};

struct Script {
    /// A route walks a character through room geometry. Its record is kept and never advanced.
    bool is_route = false;
    Commands commands;
    std::vector<std::string> step_ids;
};

struct Character {
    /// Only a moving character has one.
    std::optional<std::string> home_room;
    /// The reply to a hug.
    std::optional<std::string> hug;
};

struct PlayerStart {
    std::string room;
    std::vector<std::string> inventory;
};

struct SignalDeclaration {
    std::string source;
    bool required = false;
    bool once = true;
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

/// A game's content. It never changes while it is played.
struct Game {
    std::string id;
    std::int64_t save_version = 0;
    std::string hero;
    GameStart start;

    ById<Room> rooms;
    ById<Character> characters;
    IdSet items;
    /// The room of each place on the map.
    ById<std::string> places;
    /// Every playable character, the hero included.
    ById<PlayerStart> players;
    bool shared_inventory = false;

    Listeners listeners;
    ById<Script> scripts;
    ById<Commands> custom_commands;
    ById<std::vector<std::string>> fallbacks;
    GlobalTalk global_talk;
    std::optional<std::string> hint_voice;

    ById<SignalDeclaration> signals;
    /// As written; null when the game declares none.
    Json connectors;
    /// The checked step that leaves each save version.
    std::map<std::int64_t, Json> migrations;
    /// As written; null when the game has one world only.
    Json remix;
    /// The world that saves of this game name.
    Json variant;
};

/// Throws `Error` naming the JSON path of the first thing that is wrong.
Game read_game(const Json& document);
/// The same, with the file's path in front.
Game read_game_file(const std::string& path);

/// What a bridge needs to know of the game. Throws `Error` when the game declares no signal.
Json reality_manifest(const Game& game);

}  // namespace reality::engine
