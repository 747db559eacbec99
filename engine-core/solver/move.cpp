#include "reality/engine-core/solver/move.hpp"

#include "reality/codec/error.hpp"
#include "reality/engine-core/play/playthrough.hpp"

namespace reality::engine {
namespace {

class SessionWriter {
public:
    SessionWriter(const Game& game, const SessionStart& start, const Relevance& relevance,
                  const Regions& regions)
        : regions_(regions),
          decider_(relevance),
          playthrough_(game, recording(decider_.host()), first_state(game, start, 0), start, nullptr) {
        if (start.kind != SessionStart::Kind::new_game) playthrough_.arrive();
    }

    Session write(std::vector<Move> moves) {
        for (Move& move : moves) {
            walk_to(move.room->id);
            if (!move.input) continue;
            if (const auto* act = std::get_if<input::Act>(move.input.get()))
                fetch_guest(act->action.b.value_or(act->action.a));
            try {
                play(std::move(move));
            } catch (const Error&) {
                Session failing = *playthrough_.session();
                failing.log.push_back(std::move(attempt_));
                failing.journal.reset();
                return failing;
            }
        }
        return *playthrough_.session();
    }

private:
    static Host recording(Host host) {
        host.records_session = true;
        host.rolls_over = false;
        return host;
    }

    const State& state() { return playthrough_.world().state(); }

    void play(Move move) {
        constexpr int answers_max = 10'000;
        attempt_ = {*move.input};
        if (auto* signal = std::get_if<SignalInput>(&attempt_.input)) {
            signal->sequence = ++signals_;
            signal->id = "s-" + std::to_string(signals_);
        }
        std::vector<Move> unused;
        decider_.follow(move, unused);
        try {
            Turn turn = playthrough_.play(attempt_.input);
            for (int answers = 0; turn.outcome == Outcome::asking && answers < answers_max; ++answers)
                turn = playthrough_.answer(decider_.answer(playthrough_.run()).value_or(Answer()));
        } catch (const Error&) {
            attempt_.record = playthrough_.run().abandoned_record();
            throw;
        }
    }

    void play(Input input) { play(Move{.input = std::make_shared<Input>(std::move(input))}); }

    void walk_to(const std::string& room) {
        for (const Action& exit : regions_.way(state().room, room)) play(input::Act{exit});
    }

    void fetch_guest(const std::string& id) {
        const std::string room = state().room;
        const std::string host = state().active;
        const PlayerState* guest = lookup(state().players, id);
        if (guest == nullptr || guest->room == room ||
            regions_.number_of(guest->room) != regions_.number_of(room))
            return;
        play(input::Switch{id});
        walk_to(room);
        play(input::Switch{host});
    }

    const Regions& regions_;
    Decider decider_;
    Playthrough playthrough_;
    SessionEntry attempt_;
    std::int64_t signals_ = 0;
};

}  // namespace

Host Decider::host() {
    return {.answers_questions = true,
            .pick_branch = [this](const command::Counted& block) { return pick_branch(block); },
            .follows_paths = false};
}

void Decider::follow(Move& move, std::vector<Move>& forks) {
    move_ = &move;
    forks_ = &forks;
    taken_ = 0;
}

std::size_t Decider::pick_branch(const command::Counted& block) {
    if (!relevance_.counters.contains(block.counter)) return 0;
    if (taken_ == move_->decisions.size()) {
        for (std::uint32_t branch = 1; branch < block.branches.size(); ++branch)
            forks_->emplace_back(*move_).decisions.push_back(branch);
        move_->decisions.push_back(0);
    }
    return move_->decisions[taken_++];
}

std::vector<Answer> Decider::answers_to(const Run& run) const {
    const Question& question = run.question().value();
    if (question.kind == Question::Kind::minigame) return {Answer{.value = "won"}};
    if (question.kind == Question::Kind::choice && !relevance_.commands.contains(run.command()))
        return {Answer()};
    std::vector<Answer> answers;
    for (std::size_t pick = 0; pick < question.options.size(); ++pick) {
        const std::string& option = question.options[pick];
        if (question.kind == Question::Kind::map) {
            answers.push_back({.value = option});
        } else if (pick + 1 < question.options.size() &&
                   (question.kind == Question::Kind::choice || relevance_.topic_texts.contains(option))) {
            answers.push_back({.pick = pick});
        }
    }
    answers.emplace_back();  // The last option, goodbye, or staying here.
    return answers;
}

std::optional<Answer> Decider::answer(const Run& run) {
    const std::vector<Answer> answers = answers_to(run);
    if (answers.size() == 1) return answers.front();
    return taken_ < move_->decisions.size() ? std::optional(answers.at(move_->decisions[taken_++]))
                                            : std::nullopt;
}

Session session_of(const Game& game, const SessionStart& start, const Relevance& relevance,
                   const Regions& regions, std::vector<Move> moves) {
    return SessionWriter(game, start, relevance, regions).write(std::move(moves));
}

}  // namespace reality::engine
