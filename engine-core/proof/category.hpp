#pragma once

#include "reality/engine-core/proof/envelope.hpp"
#include "reality/engine-core/session/replay.hpp"

namespace reality::engine {

/// What one of a game's `speedrun.categories` asks of a run. Each check throws `RunRefusal`.
class RunCategory {
public:
    /// By id. Throws `Error` naming the JSON path.
    static ById<RunCategory> read_all(const Field& speedrun);

    /// The components of the fingerprint that a run must share with the game.
    const std::vector<std::string>& components() const { return components_; }
    /// As written; null stands for the story.
    const Json& world_policy() const { return written_["world"]; }

    void check_rules_version(const RunEnvelope& run) const;
    void check_world_and_seed(const RunEnvelope& run) const;
    void check_signals_allowed(const RunEnvelope& run) const;
    void check_loads_allowed(const RunEnvelope& run) const;
    void check_start_and_finish(const Replay& replay) const;
    /// Hints, saves, pauses and input devices.
    void check_conduct(const RunEnvelope& run, const Replay& replay) const;

private:
    RunCategory(const Field& field, std::int64_t rules_version);

    [[noreturn]] void forbid(std::string_view code, const std::string& path, const std::string& rule) const;

    Json written_;
    std::vector<std::string> components_;
    std::int64_t rules_version_;
};

}  // namespace reality::engine
