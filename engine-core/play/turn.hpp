#pragma once

#include <functional>

#include "reality/codec/json/json.hpp"

// What passes between the engine and its host.
namespace reality::engine {

struct Line {
    /// A character's or an actor's id.
    std::string who;
    std::string text;
};
struct RoomEntered {
    std::string room;
};
/// A command that only a screen or a speaker can carry out, such as `sfx` or `walk`.
struct Cue {
    std::string name;
    Json command;
};
struct Ending {
    bool sealed = false;
};
using Effect = std::variant<Line, RoomEntered, Cue, Ending>;

struct Question {
    enum class Kind { choice, talk, map, minigame, guide };

    Kind kind = Kind::choice;
    /// The actor of `talk`, the id of `minigame`, the target of `guide`.
    std::string subject;
    /// The menu of `choice` and `talk`; the unlocked places of `map`.
    std::vector<std::string> options;
    /// The `params` of `minigame`; the verb of `guide`.
    Json detail;
};

/// An empty answer is the default: the last option, no place, no result.
struct Answer {
    /// For `choice` and `talk`: an index into the options.
    std::optional<std::size_t> pick;
    /// For `map`, a place. For `minigame`, a result such as `won`.
    std::optional<std::string> value;
};

/// What ran for an input and the answers that it took, defaults included: enough to replay it.
struct InputRecord {
    std::vector<std::string> ran;
    std::vector<std::size_t> picks;
    std::vector<std::optional<std::string>> maps;
    std::vector<std::string> minigame_results;
    std::vector<double> draws;
};

enum class Outcome {
    /// The input is whole in the state. Save, then acknowledge the cursor.
    applied,
    /// The input waits for `Engine::answer`, and none of it can be saved yet.
    asking,
    /// The state already holds the signal.
    duplicate,
    /// The game does not declare the signal.
    unknown,
    /// The save is bound to another player.
    mismatch,
    /// No game is started, or a question is open. Offer the signal again later.
    busy,
    /// Too many signals are ahead of a gap. Offer the missing one first.
    overflow,
};
std::string_view to_string(Outcome outcome);

struct Turn {
    Outcome outcome = Outcome::applied;
    /// What to show, in order, since the previous turn.
    std::vector<Effect> effects;
    /// Set when the outcome is `asking`.
    std::optional<Question> question;
    /// Filled when the outcome is `applied`.
    InputRecord record;
};

/// What the host can do for the engine.
struct Host {
    /// When false, every question takes its default at once and no turn is `asking`.
    bool answers_questions = false;
    /// A random number in [0, 1). Without it every draw is 0.
    std::function<double()> draw;
};

/// A signal whose signature has been checked.
struct SignalInput {
    std::string id;
    std::int64_t sequence = 0;
    std::string signal;
    std::optional<std::string> player_id;
    /// Why the signal is to move the cursor and do nothing else: `expired` or `signal`.
    std::optional<std::string> skipped;
};

}  // namespace reality::engine
