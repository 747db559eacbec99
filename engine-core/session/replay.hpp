#pragma once

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/save/state.hpp"
#include "reality/engine-core/session/session.hpp"

// Playing recorded inputs again, with no bridge, clock or screen. Actions are not checked as live ones are.
namespace reality::engine {

struct Divergence {
    /// From 0.
    std::size_t entry = 0;
    /// For people: `entry 23 (use "key" "pantry"): the digest is c4d50a7b, recorded as 68eaaa5e`.
    std::string message;
};

/// What a run's chain takes of one entry.
struct ReplayLink {
    /// From its opening to the next entry's. An objective comes before the change that completed it.
    std::vector<JournalEvent> events;
    /// On the logical clock, when the next opens.
    std::int64_t time_us = 0;
    std::int64_t active_us = 0;
};

struct Replay {
    /// The first entry that could not be played, failed, or left another digest. The replay stops there.
    std::optional<Divergence> divergence;
    /// How the journal first differs from the session's, when it has one and no entry differs.
    std::optional<std::string> journal_difference;
    /// The entries as played now, with their own `ran` lists, draws and digests, by the same index.
    std::vector<SessionEntry> entries;
    std::vector<JournalEvent> journal;
    State state;
    /// By entry. Without layouts, walks take no time.
    std::vector<ReplayLink> links;
    /// The first entry that no player could have made at that moment, though it played.
    std::optional<Divergence> impossible;
};

struct ReplayOptions {
    /// Before entry `before`, the state after entry `from` was loaded.
    struct Load {
        std::size_t before = 0;
        std::size_t from = 0;
        /// The game was only closed and opened again.
        bool resumes = false;
    };

    /// The state to load first, as `read_save` gives it. Without one, the first entry must be a `start`.
    std::optional<State> state;
    /// Draws then come from this seed's `logic` stream, and not from the entries.
    std::optional<std::string> seed;
    std::vector<Load> loads;
};

/// Plays in the session's own world. Throws `Error` when it belongs to another game, or its world or its
/// start cannot be made.
Replay replay_session(const Game& game, const Session& session);
Replay replay_entries(const Game& game, std::span<const SessionEntry> entries,
                      const ReplayOptions& options = {});

}  // namespace reality::engine
