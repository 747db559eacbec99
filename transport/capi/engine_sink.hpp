#pragma once

#include "reality/engine-core/play/engine.hpp"
#include "reality/transport/client/client.hpp"

namespace reality {
namespace engine {
class RunRecorder;
}

/// With the game's id, and the signals and values that it declares.
ClientOptions client_options_for(const engine::Game& game, ClientOptions options = {});
/// What the engine takes of a signal that has been verified.
engine::SignalInput signal_input(const Signal& signal);

struct EngineSinkOptions {
    /// What messages call the game, such as its path.
    std::string game_name;
    /// Without `draw` or `seed`, numbers come from the system.
    engine::Host host;
    /// Where a new game begins, in place of its opening.
    std::optional<std::string> checkpoint;
    /// Follows each new game as a run. It must outlive the sink.
    engine::RunRecorder* recorder = nullptr;
    /// Told of each turn that the host did not ask for itself: a signal's, and a `SavedGame`'s first.
    std::function<void(engine::Turn)> on_turn;
    std::function<void(ClientLogLevel, std::string_view)> log;
};

/// Joins an engine to the client. A subclass says where the save goes.
class EngineSink : public SignalSink {
public:
    /// The game must outlive the sink. No game is in progress until `start` or `load`.
    EngineSink(const engine::Game& game, EngineSinkOptions options);

    /// These replace the game in progress, and tell `on_turn`. `source` names the save in messages.
    void start();
    void load(const Json& save, const std::string& source);
    void load(engine::State state);
    bool in_progress() const { return in_progress_; }

    /// For the player's inputs. Call `note_change` after one that changed the state.
    engine::Engine& engine() { return engine_; }
    void note_change();
    /// `is_manual` when the player asked for it, which a run's category may forbid.
    std::string save_text(bool is_manual = false);
    /// Why a signal waits: its listener failed. It is tried again once the game has changed.
    const std::optional<std::string>& signal_failure() const { return signal_failure_; }

    std::optional<SavePosition> position() override;
    Receipt receive(const Delivery& delivery) override;
    void reposition(const std::string& player_id, std::int64_t cursor) override;
    ReportBook* report_book() override { return engine_.report_book(); }

protected:
    /// Grows with each change of the game.
    std::int64_t revision() const { return revision_; }
    void warn(const std::string& line) const;

private:
    /// A signal that asked the player something. Its end must not look like another save being loaded.
    struct Asking {
        std::int64_t sequence = 0;
        std::optional<SavePosition> position_before;
    };

    engine::Turn resume(engine::State state);
    void begin(engine::Turn turn);

    const engine::Game& game_;
    EngineSinkOptions options_;
    engine::Engine engine_;
    bool in_progress_ = false;
    std::int64_t revision_ = 0;
    std::optional<Asking> asking_;
    std::optional<std::string> signal_failure_;
};

}  // namespace reality
