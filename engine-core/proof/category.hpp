#pragma once

#include "reality/engine-core/proof/envelope.hpp"
#include "reality/engine-core/proof/timing.hpp"

namespace reality::engine {

/// What one of a game's `speedrun.categories` asks of a run. Each check throws `RunRefusal`.
class RunCategory {
public:
    /// By id. Throws `Error` naming the JSON path.
    static ById<RunCategory> read_all(const Field& speedrun);

    /// The components of the fingerprint that a run must share with the game.
    const std::vector<std::string>& components() const { return components_; }
    /// Its `world`, or what stands for that.
    const Json& world_policy() const { return world_policy_; }
    std::int64_t rules_version() const { return rules_version_; }
    /// The seed of every run's draws, if it has one.
    std::optional<std::string> fixed_draw_seed() const;
    /// `rule` is `allowSaves`, `allowPauses` or `allowHints`.
    bool allows(std::string_view rule) const { return written_[rule] != false; }
    bool allows_loads() const { return written_["reload"] != "invalidates"; }
    bool is_timed_by_wall_clock() const { return written_["timing"] == "rta"; }
    RunTimes time(const Replay& replay) const {
        return time_run(replay, written_["start"], splits_, written_["finish"]);
    }

    void check_rules_version(const RunEnvelope& run) const;
    void check_world_and_seed(const RunEnvelope& run, const Game& game) const;
    void check_signals_allowed(const RunEnvelope& run) const;
    void check_loads_allowed(const RunEnvelope& run) const;
    void check_start_and_finish(const Replay& replay) const;
    void check_times(const RunEnvelope& run, const Replay& replay) const;
    /// The code wheel, hints, saves, pauses and input devices.
    void check_conduct(const RunEnvelope& run, const Replay& replay) const;

private:
    RunCategory(const Field& field, const Field& speedrun);
    void check_evidence(const RunEnvelope& run, const Game& game) const;
    void check_code_wheel(const Replay& replay) const;

    [[noreturn]] void forbid(std::string_view code, const std::string& path, const std::string& rule) const;

    Json written_;
    Json world_policy_;
    JsonArray splits_;
    std::vector<std::string> components_;
    std::int64_t rules_version_;
};

/// One for each time that it was played in the entry; empty where it gave none.
std::vector<std::string> code_wheel_results(const SessionEntry& entry);

}  // namespace reality::engine
