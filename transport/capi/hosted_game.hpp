#pragma once

#include <atomic>

#include "reality/engine-core/proof/recorder.hpp"
#include "reality/transport/capi/own_state.hpp"
#include "reality/transport/capi/saved_game.hpp"

namespace reality::capi {

/// A game on the engine, as a C host drives it: inputs and effects are JSON, and effects wait to be asked
/// for.
class HostedGame {
public:
    static constexpr std::size_t effects_max = 16'384;
    static constexpr std::int64_t autosave_interval_ms = 1'000;

    /// Throws `Error` naming the option or the file.
    HostedGame(Json document, const Field& options);
    HostedGame(const HostedGame&) = delete;
    HostedGame& operator=(const HostedGame&) = delete;
    ~HostedGame() = default;

    /// As the host gave them. The second may be null.
    const Json& document() const { return document_; }
    const Json& layouts() const { return layouts_; }
    const engine::Game& content() const { return content_; }
    EngineSink& sink() { return *sink_; }
    /// Throws `Error` when no game is in progress.
    engine::Engine& playing();

    void update(std::int64_t elapsed_ms, std::int64_t now_ms);
    void input(const Field& input);
    std::optional<std::string> take_effect();
    Json view();
    /// Nothing before the run's finish. Throws `Error` when none is recorded.
    std::optional<std::string> sealed_run();
    /// Waits until the file, if there is one, holds the game.
    void flush();

    /// Throws `Error` while there is another client.
    void attach_client();
    void detach_client() { has_client_ = false; }
    bool saves_itself() const { return file_ != nullptr; }
    HostSave& host_save() { return host_save_; }

private:
    void choose_world(const Field& options);
    void show(const engine::Turn& turn);
    void add_effect(const Json& effect);
    void add_warning(std::string_view text);

    Json document_;
    Json layouts_;
    engine::Game content_;
    std::optional<engine::RunRecorder> recorder_;
    std::deque<std::string> effects_;
    HostSave host_save_;
    std::unique_ptr<EngineSink> sink_;
    /// The same object as `sink_`, when the library writes the saves.
    SavedGame* file_ = nullptr;
    std::int64_t next_autosave_ms_ = INT64_MIN;
    std::string failure_shown_;
    /// A garbage collector may destroy a forgotten client on a thread of its own.
    std::atomic<bool> has_client_ = false;
};

}  // namespace reality::capi

/// Shared with its client, so that the two may be destroyed in any order.
struct reality_game {  // NOLINT(readability-identifier-naming): reality.h names it.
    std::shared_ptr<reality::capi::HostedGame> hosted;
    /// What the host was last given.
    std::string text;
};

namespace reality::capi {

HostedGame& hosted_in(reality_game* game);
/// Keeps the text until the next call with this handle.
const char* lend(reality_game* game, std::string text);

}  // namespace reality::capi
