#pragma once

#include <functional>

#include "reality/engine-core/game/game.hpp"
#include "reality/engine-core/session/session.hpp"

// Proving that a game can be finished, by playing every way through it.
namespace reality::engine {

inline constexpr std::size_t states_max_default = 1'000'000;
/// An estimate of what one search holds.
inline constexpr std::size_t search_bytes_max = std::size_t{1} << 30;

/// Signals that come in this order, each at any moment.
struct Scenario {
    std::string name;
    std::vector<SignalInput> signals;
};

struct SolveOptions {
    /// `objectives` is all that are not optional, at once. `usual` is any ending, or those in a game that has
    /// none.
    enum class Goal { usual, ending, objectives };

    Goal goal = Goal::usual;
    std::optional<std::string> checkpoint;
    std::vector<Scenario> scenarios;
    /// For each world.
    std::size_t states_max = states_max_default;
};

/// Of `{"signals": […]}`. A scenario for `reality-bridge rules test` gives one for each player whom it
/// expects to get signals. Throws `Error` naming the JSON path.
void add_scenarios(SolveOptions& options, const Game& game, const Field& document, const std::string& name);
/// `ending` or `objectives`. Throws `Error`.
SolveOptions::Goal goal_named(std::string_view name);

/// The worst first, in quest'n'click's words. `truncated` means that nothing was found wrong, and nothing
/// proved.
enum class ProofStatus { error, broken, unsolved, softlocks, truncated, solved };
std::string_view to_string(ProofStatus status);

struct ProofFinding {
    ProofStatus kind = ProofStatus::error;
    std::string message;
    /// It leads there from the start.
    Session session;
};

/// For one supply of signals.
struct WorldProof {
    std::string name;
    std::size_t states = 0;
    std::size_t dead_states = 0;
    /// One way to the goal.
    std::optional<Session> witness;
    std::vector<ProofFinding> findings;
    /// Why the search does not cover everything; empty when it does.
    std::string unproved;

    ProofStatus status() const;
};

struct Solution {
    bool is_for_ending = true;
    std::vector<WorldProof> worlds;
    /// Signals whose fallback does not work, or that need one.
    std::vector<ProofFinding> fallbacks;
    std::vector<std::string> assumptions;

    ProofStatus status() const;
};

/// Throws `Error` when the game has no such goal or checkpoint.
Solution solve(const Game& game, const SolveOptions& options = {});

/// `place_session` gives what stands for a session: its text, or the name of its file. It is told a word for
/// its kind.
Json solution_json(const Solution& solution,
                   const std::function<Json(const Session&, std::string_view kind)>& place_session);

}  // namespace reality::engine
