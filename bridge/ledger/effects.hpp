#pragma once

#include "reality/bridge/core/log.hpp"
#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/signing.hpp"
#include "reality/connectors/rules/event.hpp"

namespace reality::bridge {

/// What must follow a rule outside the store. `Runtime::carry_out` does it once the commit is on disk, and
/// never for a rule that refused or whose commit failed.
struct Effects {
    struct NewSignal {
        PlayerKey player = 0;
        std::int64_t sequence = 0;
        /// Each is null when streams must read that form from the store.
        std::shared_ptr<PendingSignature> plain;
        std::shared_ptr<PendingSignature> with_values;
        bool expires = false;
    };

    struct EndedLink {
        PlayerKey player = 0;
        /// Empty for all of the player's links.
        std::string capability_hash;
    };

    struct LogLine {
        std::string_view event;
        JsonObject members;
        LogLevel level = LogLevel::info;
    };

    void wake_scheduler_at(std::int64_t time_ms) {
        due_at_ms = std::min(due_at_ms.value_or(time_ms), time_ms);
    }

    std::vector<NewSignal> signals;
    std::vector<EndedLink> ended_links;
    std::vector<PlayerKey> reset_players;
    /// By id.
    std::vector<std::string> erased_players;
    std::optional<std::int64_t> due_at_ms;
    bool has_broadcast = false;
    /// The connectors that may have an action to carry out.
    std::vector<std::string> targets;
    std::vector<LogLine> log;

    // For the metrics.
    std::int64_t accepted = 0;
    std::int64_t duplicates = 0;
    std::int64_t acknowledgements = 0;
    std::int64_t acknowledged_signals = 0;
    std::int64_t reports = 0;
    /// Each with its action's name.
    std::vector<std::pair<std::string, std::string_view>> action_outcomes;
    /// Each with its connector's name.
    std::vector<std::pair<std::string, EventOutcome>> events;
};

}  // namespace reality::bridge
