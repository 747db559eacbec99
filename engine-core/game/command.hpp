#pragma once

#include "reality/engine-core/game/condition.hpp"
#include "reality/engine-core/space/geometry.hpp"

namespace reality::engine {

struct Command;
using Commands = std::vector<Command>;

/// When a topic or an option leaves its menu: once picked, or once shown. That holds for the character who
/// is playing, or with `ever` for all. `temporary_once` comes back with the next conversation.
enum class DialogueMode { always, once, show_once, once_ever, show_once_ever, temporary_once };
std::string_view to_string(DialogueMode mode);
DialogueMode read_dialogue_mode(const Field& field);

/// One struct for each thing that a command can do.
namespace command {

struct Say {
    std::string who;
    std::string text;
};
/// `set`, or `unset` when the value is null.
struct SetFlag {
    std::string flag;
    Operand value;
};
struct Increment {
    std::string flag;
    Operand by;
};
struct Gain {
    std::string item;
};
struct Lose {
    std::string item;
};
struct Spend {
    std::vector<std::string> items;
};
struct Transfer {
    std::string item;
    std::string player;
};
struct SetProp {
    std::string prop;
    std::string state;
};
struct SetVisible {
    std::string id;
    bool visible = true;
};
struct Unlock {
    std::string place;
};
struct GoTo {
    std::string room;
    /// A point, the name of an entry, or null.
    Json at;
};
struct MoveActor {
    std::string character;
    std::string room;
    Json at;
};
struct SwitchPlayer {
    std::string player;
};
struct ControlScript {
    enum class Action { start, stop, suspend, resume };
    Action action = Action::start;
    std::string script;
};
struct StartTimer {
    std::string timer;
    std::int64_t ms = 0;
    std::string event;
};
struct CancelTimer {
    std::string timer;
};
struct Emit {
    std::string event;
};
struct WaitEvent {
    std::string event;
};
struct WaitUntil {
    Condition condition;
};
struct Custom {
    std::string name;
    Json written;
};
struct End {
    bool sealed = false;
    bool keep_playing = false;
    Commands after;
};
struct If {
    Condition condition;
    Commands then;
    Commands otherwise;
};
/// A block that picks its branch by a counter in the state.
struct Counted {
    enum class Order { once, nth, cycle, random };
    Order order = Order::once;
    std::string counter;
    std::vector<Commands> branches;
};
/// Something for the host to show, what it leaves in the save, and the lists that run with it, in turn.
struct Present {
    std::string name;
    /// As written, without the lists.
    Json written;
    std::string who;
    /// Any of `facing` and `pose`.
    JsonObject stance;
    std::vector<Commands> lists;
    /// Where a walk, a `place` or a motion ends; or else the target to which a walk goes.
    std::optional<Point> to;
    std::string target;
};
struct Play {
    std::string prop;
    std::string animation;
};
struct Option {
    std::optional<std::string> id;
    std::string text;
    Condition condition;
    bool once = false;
    Commands commands;
    DialogueMode mode = DialogueMode::always;
    /// It is picked on a screen of the host's, and not said, so it takes no time.
    bool is_on_screen = false;
};
struct Choice {
    std::vector<Option> options;
};
struct Talk {
    std::string actor;
};
struct OpenMap {};
struct Minigame {
    std::string id;
    Json params;
    Commands then;
};
struct Guide {
    std::string verb;
    std::string target;
    std::string text;
};
struct Hint {};
struct Report {
    struct Value {
        std::string name;
        /// When not empty, the value is this flag's.
        std::string flag;
        Operand operand;
    };
    std::string report;
    std::vector<Value> values;
};
struct Decline {};

using Action = std::variant<Say, SetFlag, Increment, Gain, Lose, Spend, Transfer, SetProp, SetVisible, Unlock,
                            GoTo, MoveActor, SwitchPlayer, ControlScript, Emit, WaitEvent, WaitUntil, Custom,
                            End, If, Counted, Present, Play, Choice, Talk, OpenMap, Minigame, Guide, Hint,
                            StartTimer, CancelTimer, Report, Decline>;

}  // namespace command

struct Command {
    command::Action action;
    /// Where it stands in the game's JSON, for messages.
    std::string path;
};

/// `prefix` names the list in the counter keys of blocks that have no id, as in `garden:enter.0`.
Commands read_commands(const Field& list, const std::string& prefix);

/// The lists of an animation's `at`, by rising frame, up to but not including `frame_count`.
std::vector<Commands> read_frame_lists(const Field& at, const std::string& prefix,
                                       std::int64_t frame_count = safe_integer_max);

/// Of a way into a room: a point, the name of an entry, or null.
Json read_entry_place(const Field& field);

/// The text of a line, which is a string or `{id, text}`.
const std::string& read_line(const Field& field);
std::vector<std::string> read_lines(const Field& field);

/// The lists that are written directly inside a command.
std::vector<const Commands*> inner_lists(const Command& command);

}  // namespace reality::engine
