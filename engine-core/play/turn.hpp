#pragma once

#include <functional>

#include "reality/engine-core/session/session.hpp"

// What passes between the engine and its host.
namespace reality::engine {

class LogicalClock;
namespace command {
struct Counted;
}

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

    /// `guide` comes only from `Engine::guide`, and takes an action and not an answer.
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
    /// The player cannot do that now. `Turn::refusal` says why, and nothing has changed.
    refused,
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
    /// What the input changed, objectives included. Filled when the outcome is `applied`.
    std::vector<JournalEvent> events;
    /// Why a player's input was `refused` or `busy`, for people.
    std::string refusal;
    /// From `Engine::tick`: each script or timer that was stopped or cannot be played, with path and cause.
    /// From any input: each report for which the save had no room, and each route that lost its way.
    std::vector<std::string> failures;
    /// False when the input left no entry, as in an idle `tick`: there is nothing new to draw or save.
    bool changed = false;
    /// The input was a signal that a listener declined, or a repeat of one that acts only once.
    bool is_declined = false;
    /// From `Engine::tick`: a character has walked on, so there is something new to draw, if not to save.
    bool moved = false;
};

/// What the host can do for the engine.
struct Host {
    /// When false, every question takes its default at once and no turn is `asking`, and no `guide` waits.
    bool answers_questions = false;
    /// A random number in [0, 1). Without it or a seed, every draw is 0.
    std::function<double()> draw;
    /// Without `draw`, numbers come from this seed's `logic` stream, which each new game begins again.
    std::optional<std::string> seed;
    /// Keeps `Engine::session`, at the cost of a digest for each input.
    bool records_session = false;
    /// Gets a session that has rolled over, just before the input that opens the next one.
    std::function<void(const Session&)> on_rollover;

    // The rest is for replays and searches.
    LogicalClock* clock = nullptr;
    /// Chooses the branch of a `random` block, in place of a draw.
    std::function<std::size_t(const command::Counted&)> pick_branch;
    /// When false, the walk to an action's target ends there, whatever is in the way.
    bool follows_paths = true;
    bool rolls_over = true;
};

}  // namespace reality::engine
