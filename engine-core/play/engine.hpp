#pragma once

#include <memory>

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/play/turn.hpp"
#include "reality/engine-core/play/view.hpp"
#include "reality/engine-core/save/state.hpp"
#include "reality/engine-core/space/path.hpp"

namespace reality::engine {

/// One game in progress. It touches no file, socket, thread or clock.
///
/// Every input applies whole or not at all. When a command fails or a limit is passed, the call throws
/// `Error` with the command's JSON path, and the state is as it was before the input.
///
///     Engine engine(game);
///     if (auto stored = store.read()) engine.load(read_save(game, stored->document).state);
///     else engine.start(now_ms);
///     engine.receive(signal);
///     store.write(engine.save_text(now_ms));
///     acknowledge(engine.cursor());
class Engine {
public:
    /// The game must outlive the engine.
    explicit Engine(const Game& game, Host host = {});
    explicit Engine(Game&&, Host = {}) = delete;
    Engine(Engine&&) noexcept;
    Engine& operator=(Engine&&) noexcept;
    ~Engine();

    /// Begins a new game: the start room, the intro, then the room's `onEnter`.
    Turn start(std::int64_t now_ms);
    /// Continues from the state that `read_save` gave. This counts as a visit to its room.
    Turn load(State state);
    /// Begins at one of the game's checkpoints, without the intro or the room's `onEnter`.
    Turn start_at(const std::string& checkpoint, std::int64_t now_ms);

    // The player's inputs. One that the player could not make on a screen is `refused`, with the reason.
    /// A lone object must be held or targetable. With two, `a` must be held.
    Turn act(const Action& action);
    /// To an unlocked place.
    Turn travel(const std::string& place);
    /// Asks where to go.
    Turn open_map();
    Turn switch_player(const std::string& player);
    /// Puts the player at the end of `path_to`. No rule can tell, so it leaves no entry.
    Turn walk(Point to);

    /// Call once a frame: moves scripts, timers and routes on. Time stands still while a question or a
    /// `guide` waits, and after an ending. It does not throw for a broken script; see `Turn::failures`.
    Turn tick(std::int64_t elapsed_ms);

    Turn receive(const SignalInput& input);
    /// Resumes the input that is `asking`. A place that is not on offer is `refused`, and the question stays.
    Turn answer(const Answer& answer);

    /// Binds the save to a player, and takes every signal up to `cursor` as past. With 0 after a mismatch,
    /// that player's signals start over; with their last sequence, a new game hears only later ones.
    void relink(const std::string& player_id, std::int64_t cursor = 0);

    /// The sequence up to which the state holds every signal.
    std::int64_t cursor() const;
    std::optional<std::string> player_id() const;
    /// What the game has yet to tell the bridge, for the client. Null when it has never had anything.
    ReportBook* report_book();
    /// No game is started, or a question is open.
    bool busy() const;
    /// The question that is open.
    std::optional<Question> question() const;
    /// The action that a `guide` waits for: `detail` is its verb and `subject` its target. Meanwhile the
    /// engine is not busy, other actions are refused, and a save holds the rest of the guided list.
    std::optional<Question> guide() const;

    const Game& game() const { return *game_; }
    /// What a user interface shows. Built on each call, so ask after a turn and not on every frame.
    View view() const;
    /// From where the player stands. The second is to a target's approach point, and throws `Error` when it
    /// has none.
    Path path_to(Point to) const;
    Path path_to(const std::string& target) const;
    /// The smallest target whose polygon holds the point.
    std::optional<std::string> target_at(Point point) const;
    /// The inputs since the last start, load or rollover; nullptr unless `Host::records_session`.
    const Session* session() const;

    /// The state to draw. While a question is open, it shows the input's changes so far.
    const State& state() const;
    /// The text for a `SaveStore`. An input that is still `asking` is left out.
    std::string save_text(std::int64_t now_ms) const;

private:
    struct Live;

    Live& playing() const;
    Turn begin(State state, const SessionStart& start);
    std::optional<Turn> refusal_of_any_input() const;
    Turn play(const Input& input);

    const Game* game_;
    Host host_;
    std::unique_ptr<Live> live_;
};

}  // namespace reality::engine
