#pragma once

#include <deque>

#include "reality/engine-core/solver/deferrals.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/engine-core/solver/stage.hpp"
#include "reality/engine-core/solver/state_keys.hpp"

namespace reality::engine {

/// What all the searches of one game share.
struct Puzzle {
    const Game& game;
    const SolveOptions& options;
    /// Absent when any ending is the goal.
    std::optional<Condition> goal;
    Concerns concerns;
    Outlooks& outlooks;
    const Relevance& relevance;
    Regions regions;

    SessionStart start() const;
};

struct SignalsOnOffer {
    std::vector<SignalInput> signals;
    /// Each comes once, in turn. Otherwise any may come at any moment.
    bool are_in_order = false;
    /// A state from which the goal takes another signal is no dead end.
    bool can_be_relied_on = true;
};

/// Visits every state that can be reached, breadth first.
class Search {
public:
    Search(const Puzzle& puzzle, SignalsOnOffer offer);

    WorldProof proof(std::string name) const;
    /// The latest state in which a rule answered the signal's fallback, and then that action.
    std::optional<Session> session_with_fallback(const std::string& signal) const;
    Session session_to_furthest() const;

private:
    using Index = std::uint32_t;

    /// A situation, or an input that waits for an answer.
    struct Node {
        /// The situation in which the move was made.
        Index origin = 0;
        Move move;
        bool is_asking = false;
        bool is_expanded = false;
        /// The room in which the goal holds, if any.
        const Room* goal_room = nullptr;
    };

    struct Edge {
        Index from = 0;
        Index to = 0;
        bool is_signal = false;
    };

    /// A node's situation is made only when its turn comes, so that siblings share one until then.
    struct Waiting {
        Index node = 0;
        std::shared_ptr<const Situation> origin;
    };

    using Trail = std::pair<Index, Move>;

    bool is_past_bound() const;
    void expand(const Waiting& waiting);
    void expand_question(Stage& stage, const Waiting& waiting);
    void expand_situation(Stage& stage, const Waiting& here);
    /// False when the search ends in this situation.
    bool judge(const Stage& stage, Index node);
    /// Tries the move with each of its random outcomes. `from` is the node that the edges leave.
    void explore(Stage& stage, Index from, const Waiting& situation, Move first);
    void arrive(const Stage& stage, Index from, const Waiting& situation, const Move& move);
    std::size_t signals_taken_after(const Situation& situation, const Move& move) const;

    std::vector<bool> find_live_nodes() const;
    void add_dead_ends(WorldProof& proof) const;
    Session session_along(const Trail& trail) const;

    const Puzzle& puzzle_;
    SignalsOnOffer offer_;
    Deferrals deferrals_;
    StateKeys keys_;
    std::unordered_map<std::string, Index> known_;
    std::deque<Node> nodes_;
    std::deque<Edge> edges_;
    std::deque<Waiting> frontier_;
    /// By message, the first of each.
    ById<Trail> failures_;
    ById<Trail> broken_invariants_;
    /// By signal.
    ById<Trail> fallbacks_made_;
    std::size_t key_bytes_ = 0;
    std::size_t situation_bytes_ = 0;
    bool has_left_moves_out_ = false;
};

}  // namespace reality::engine
