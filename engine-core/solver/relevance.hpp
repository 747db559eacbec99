#pragma once

#include "reality/engine-core/game/game.hpp"

namespace reality::engine {

/// How conditions read a flag as a number, and which ways commands move it.
struct NumberUse {
    double least_compared = 0;
    double most_compared = 0;
    bool rises = false;
    bool falls = false;
};

/// From `steady_from` on, a counter's blocks repeat every `period`.
struct CounterUse {
    std::int64_t steady_from = 0;
    std::int64_t period = 1;
};

struct OfferedActions {
    std::vector<Action> on_one_object;
    /// By the item that must be held.
    ById<std::vector<Action>> with_item;
};

/// The parts of a game and of its state that can bear on an ending or on given conditions. The rest, such as
/// a line or a count of bell rings, makes no difference to whether the game can be finished. It errs towards
/// too much.
struct Relevance {
    ById<NumberUse> flags;
    ById<CounterUse> counters;
    IdSet items;
    /// Both without their room.
    IdSet props;
    IdSet shown;
    IdSet moving_characters;
    IdSet places;
    IdSet seen;
    IdSet visited;
    IdSet timers;
    IdSet scripts;
    IdSet events;

    /// Of signals, by name, and what conditions compare anything with.
    IdSet values;
    std::set<double> numbers;
    IdSet texts;
    bool compares_with_values = false;

    /// By room. The empty id stands for every room.
    ById<OfferedActions> actions;
    IdSet topic_texts;
    std::set<const Command*> commands;

    bool reads_room = false;
    bool switches_player = false;
    bool has_guides = false;

    bool covers(const Commands& list) const;
    bool covers_signal(const std::string& id) const;
};

/// What a proof cares about besides endings.
struct Concerns {
    std::vector<Condition> conditions;
    /// Each is offered where a rule has it, whatever it does.
    std::vector<Action> actions;
};

/// For players who keep to `rooms`.
Relevance find_relevance(const Game& game, const Concerns& concerns, const IdSet& rooms);

/// A prop's or an actor's key without its room.
std::string_view without_room(std::string_view key);

}  // namespace reality::engine
