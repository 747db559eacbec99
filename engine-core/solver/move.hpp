#pragma once

#include <memory>

#include "reality/engine-core/play/run.hpp"
#include "reality/engine-core/solver/regions.hpp"

namespace reality::engine {

struct Move {
    /// Where the active player goes first, within their region.
    const Room* room = nullptr;
    /// Null for only going there.
    std::shared_ptr<const Input> input;
    /// Each answer and each random branch that makes a difference, in turn.
    std::vector<std::uint32_t> decisions;
};

/// Gives a run the decisions of a move.
class Decider {
public:
    explicit Decider(const Relevance& relevance) : relevance_(relevance) {}
    Decider(const Decider&) = delete;
    Decider& operator=(const Decider&) = delete;

    /// For a run that takes its random branches from here.
    Host host();

    /// Where the decisions run out at a random branch, the first is added to them, and each other one to a
    /// copy in `forks`.
    void follow(Move& move, std::vector<Move>& forks);
    /// Those worth trying for the run's open question.
    std::vector<Answer> answers_to(const Run& run) const;
    /// Nothing when there are several, and the move does not say which.
    std::optional<Answer> answer(const Run& run);

private:
    std::size_t pick_branch(const command::Counted& block);

    const Relevance& relevance_;
    Move* move_ = nullptr;
    std::vector<Move>* forks_ = nullptr;
    std::size_t taken_ = 0;
};

/// Plays the moves as a player would, with every exit between them. A last one that fails is in it too.
Session session_of(const Game& game, const SessionStart& start, const Relevance& relevance,
                   const Regions& regions, std::vector<Move> moves);

}  // namespace reality::engine
