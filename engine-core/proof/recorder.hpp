#pragma once

#include "reality/engine-core/play/engine.hpp"
#include "reality/engine-core/proof/category.hpp"

namespace reality::engine {

inline constexpr std::size_t run_entropy_bytes = 21;

struct RunOptions {
    std::string category;
    /// `run_entropy_bytes` random bytes, for the seeds that the category leaves to chance.
    std::string entropy;
    /// For a category of random worlds, in place of a fresh one.
    std::optional<std::string> world_seed;
    /// The `worldEvidence` of a daily or mystery category, or null.
    Json evidence;
    /// See `known_fingerprint`.
    Json fingerprint;
    /// Such as `keyboard`.
    std::vector<std::string> inputs_used;
};

/// Follows an engine from a new game to its category's finish, and seals that as a `.wsrun`.
///
/// Play the game in `world()`, on an engine whose host has come from `host()`.
class RunRecorder {
public:
    /// `game` was read from `document`, and has its layouts. Throws `Error` when no valid run could come of
    /// the options.
    RunRecorder(const Json& document, const Game& game, RunOptions options);

    const Json& world() const { return head_["variant"]; }
    /// The recorder must outlive the engine, and not move.
    Host host(Host others);

    /// Call it before `Engine::start`. It forgets any earlier attempt.
    void begin(std::int64_t now_ms);
    /// Call it after each input.
    void note_progress(const Engine& engine, std::int64_t now_ms);
    void note_signal(const SignalInput& signal, const std::string& jws);
    /// The game may later be loaded from this save. Throws `Error` for a manual one that the category
    /// forbids.
    void note_save(const Engine& engine, const std::string& save, bool is_manual, std::int64_t now_ms);
    /// Call it before `Engine::load`. Throws `Error` for a save that is not of this run, or a load that the
    /// category forbids.
    void note_load(const Engine& engine, const State& state);

    /// The text of the run, up to its finish. Nothing before that.
    std::optional<std::string> seal(const Engine& engine) const;

private:
    struct Attempt {
        std::int64_t started_at_ms = 0;
        /// Those of sessions that have ended.
        std::vector<SessionEntry> entries;
        /// Since the start, for each entry.
        std::vector<std::int64_t> real_ms;
        std::vector<ReplayOptions::Load> loads;
        /// The last entry before each save, by its digest and its ticks.
        std::map<std::pair<std::string, std::int64_t>, std::size_t> saves;
        JsonArray manual_saves;
        ById<JsonObject> signal_proofs;
    };

    void keep(const Session& session);
    JsonObject summary_of(const Replay& replay, const ReplayOptions& options) const;

    RunCategory category_;
    /// The members of the run that are known before it starts.
    Json head_;
    std::optional<Attempt> attempt_;
};

}  // namespace reality::engine
