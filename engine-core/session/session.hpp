#pragma once

#include "reality/engine-core/game/values.hpp"

// A game session: every input in order, with the answers that it took and the digest that it left.
namespace reality::engine {

inline constexpr std::size_t session_bytes_max = std::size_t{64} << 20;
/// The input after this many begins a new session.
inline constexpr std::size_t session_entries_max = 500;
/// A session with more events than this has no journal.
inline constexpr std::size_t journal_events_max = 10'000;

/// A signal whose signature has been checked. A session keeps all of it, so it holds no credential.
struct SignalInput {
    std::string id;
    std::int64_t sequence = 0;
    std::string signal;
    std::optional<std::string> player_id;
    /// Why the signal is to move the cursor and do nothing else: `expired` or `signal`.
    std::optional<std::string> skipped;
    std::string source;
    std::int64_t received_at_ms = 0;
    std::optional<std::string> evidence_hash;
    /// Listeners get them within the bounds that the game declares, and with its defaults.
    JsonObject values;
};

/// One struct for each kind of input besides a signal.
namespace input {

struct Start {};
struct Act {
    Action action;
    /// The walk to the target was interrupted, so nothing happened.
    bool aborted = false;
};
struct Travel {
    std::string place;
};
struct OpenMap {};
struct Switch {
    std::string player;
};
struct Step {
    std::string script;
};
/// Commands as written, to run in the current room.
struct Script {
    Json commands;
};
/// Without the room's `onEnter`.
struct Enter {
    std::string room;
};
/// A timer ran out.
struct Timer {
    std::string timer;
};
/// Routes walk on until the state has had this many ticks.
struct Ticks {
    std::int64_t count = 0;
};

/// The commands of the step that a route has just completed.
struct RouteDo {
    std::string script;
};

}  // namespace input

using Input =
    std::variant<input::Start, input::Act, input::Travel, input::OpenMap, input::Switch, input::Step,
                 input::Script, input::Enter, input::Timer, input::Ticks, input::RouteDo, SignalInput>;
/// A few words for messages, such as `use "key" "door"`.
std::string describe(const Input& input);

/// What ran for an input and the answers that it took, defaults included: enough to replay it.
struct InputRecord {
    std::vector<std::string> ran;
    std::vector<std::size_t> picks;
    std::vector<std::optional<std::string>> maps;
    /// An empty one stands for a minigame with no result, before one that had a result.
    std::vector<std::string> minigame_results;
    std::vector<double> draws;
    /// How many commands had begun when a cutscene was skipped.
    std::optional<std::int64_t> skip_at;
    /// The host answers no questions, and so passed a `guide` without waiting.
    bool unguided = false;
    /// In a game with routes: its ticks at the opening, before each command, after each answer and at the
    /// closing. The last one holds for the rest.
    std::vector<std::int64_t> ticks;
};

struct SessionEntry {
    Input input;
    InputRecord record;
    /// Absent while the entry waits on a `guide`.
    std::optional<std::string> digest;
    /// Milliseconds of play since the session began.
    std::optional<std::int64_t> time_ms;
    /// Members that the engine does not act on, kept as they were read.
    JsonObject others;
};

/// Something that happened, in the game's own terms.
struct JournalEvent {
    /// Such as `itemAcquired`.
    std::string kind;
    /// Such as `{"item": "key"}`.
    JsonObject fields;
    /// From 1, without a gap while an engine lives. Comparison ignores it.
    std::int64_t sequence = 0;
    /// It is an objective that the change before it completed. No file holds this.
    bool has_cause = false;

    bool operator==(const JournalEvent& other) const { return kind == other.kind && fields == other.fields; }
};

struct SessionStart {
    enum class Kind { new_game, load, checkpoint };

    Kind kind = Kind::new_game;
    std::string checkpoint;
    /// A `load` that goes on from a session that rolled over, and the objectives completed by then.
    bool continued = false;
    std::vector<std::string> objectives;
};

struct Session {
    /// Empty in a bare session.
    std::string game_id;
    std::int64_t save_version = 0;
    SessionStart start;
    /// The state before the first room entry. It may be null unless the session begins with a load.
    Json base;
    std::vector<SessionEntry> log;
    std::optional<std::int64_t> started_at_ms;
    std::optional<std::string> seed;
    /// The world that was played; null stands for the story.
    Json variant;
    std::optional<std::vector<JournalEvent>> journal;
    bool journal_truncated = false;
};

// Readers throw `Error` naming the JSON path.
SessionEntry read_entry(const Field& field);
/// A list of bare entries, such as a run's chunk. None when absent.
std::vector<SessionEntry> read_entries(const Field& list);
/// A session file, or the `session` object alone.
Session read_session(const Json& document);
/// The same, with the file's path in front.
Session read_session_file(const std::string& path);

Json entry_json(const SessionEntry& entry);
Json event_json(const JournalEvent& event);
/// The text of a session file.
std::string session_text(const Session& session, std::int64_t now_ms);

}  // namespace reality::engine
