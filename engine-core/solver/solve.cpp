#include "reality/engine-core/solver/solve.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/routes.hpp"
#include "reality/engine-core/solver/search.hpp"
#include "reality/engine-core/solver/signal_samples.hpp"

namespace reality::engine {
namespace {

template <typename Kind>
bool has_command(const Game& game) {
    bool has = false;
    for_each_list(game, [&](const Commands& list, const Room*) {
        has = has || std::ranges::any_of(list, [](const Command& command) {
                  return std::holds_alternative<Kind>(command.action);
              });
    });
    return has;
}

std::optional<Condition> goal_of(const Game& game, SolveOptions::Goal asked) {
    using enum SolveOptions::Goal;
    if (asked != objectives && has_command<command::End>(game)) return std::nullopt;
    if (asked == ending) throw Error("the game has no ending");
    Condition all;
    for (const Objective& objective : game.objectives) {
        if (!objective.optional) all.parts.push_back(objective.done);
    }
    if (all.parts.empty())
        throw Error(std::string("the game has ") + (asked == usual ? "no ending, and " : "") +
                    "no objective that is not optional");
    return all;
}

Concerns concerns_of(const Game& game, const std::optional<Condition>& goal) {
    Concerns concerns{game.invariants};
    if (goal) concerns.conditions.push_back(*goal);
    for (const auto& [id, signal] : game.signals) {
        if (signal.fallback) concerns.actions.push_back(*signal.fallback);
    }
    return concerns;
}

class Prover {
public:
    explicit Prover(const Puzzle& puzzle)
        : puzzle_(puzzle), game_(puzzle.game), samples_(sample_signals(game_, puzzle.relevance)) {}

    Solution prove() && {
        solution_.is_for_ending = !puzzle_.goal;
        note_assumptions();
        const bool walks = std::ranges::any_of(
            game_.routes, [&](const std::string& id) { return puzzle_.relevance.scripts.contains(id); });
        if (walks && !game_.has_layouts) {
            solution_.worlds.push_back(
                {.name = "with no signal", .unproved = std::string(routes_need_layouts)});
            return std::move(solution_);
        }
        const bool needs_no_signal = add_world("with no signal", {}).witness.has_value();
        const bool needs_signals = !needs_no_signal && solution_.worlds.front().unproved.empty();
        for (const Scenario& scenario : puzzle_.options.scenarios) {
            SignalsOnOffer offer{scenario.signals, true};
            std::erase_if(offer.signals, [&](const SignalInput& signal) {
                return !puzzle_.relevance.covers_signal(signal.signal);
            });
            add_world("with scenario " + scenario.name, std::move(offer));
        }
        if (game_.signals.empty()) return std::move(solution_);

        // Where a game can do without signals, nothing promises that one more will come.
        WorldProof& hostile =
            add_world("with any signal at any moment", {samples_.signals, false, !needs_no_signal});
        if (samples_.incomplete && hostile.unproved.empty())
            hostile.unproved =
                "signal " + in_quotes(*samples_.incomplete) + " can carry more values than were tried";
        const bool signals_help = needs_signals && hostile.witness;
        for (const auto& [id, signal] : game_.signals) {
            if (!(signals_help && blame(id, signal)) && signal.fallback && !made_.contains(id) &&
                hostile.unproved.empty())
                report_fallback(signal, "can never be made, or no rule then answers it", *furthest_);
        }
        return std::move(solution_);
    }

private:
    void note_assumptions() {
        if (has_command<command::Minigame>(game_))
            solution_.assumptions.emplace_back("every minigame is won");
        if (!puzzle_.relevance.scripts.empty() || !puzzle_.relevance.timers.empty())
            solution_.assumptions.emplace_back(
                "the player is quick enough: scripts, timers and routes may move on at any moment, and never "
                "must");
    }

    WorldProof& add_world(std::string name, SignalsOnOffer offer) {
        const Search search(puzzle_, std::move(offer));
        for (const auto& [id, signal] : game_.signals) {
            if (!made_.contains(id) && search.session_with_fallback(id)) made_.insert(id);
        }
        if (!furthest_) furthest_ = search.session_to_furthest();
        return solution_.worlds.emplace_back(search.proof(std::move(name)));
    }

    void report_fallback(const SignalDeclaration& signal, const std::string& fault, Session session) {
        solution_.fallbacks.push_back(
            {ProofStatus::unsolved,
             signal.path + ".fallback: " + describe(input::Act{*signal.fallback}) + " " + fault,
             std::move(session)});
    }

    /// True when all the other signals together do not get a player to the goal.
    bool blame(const std::string& id, const SignalDeclaration& signal) {
        if (!puzzle_.relevance.covers_signal(id)) return false;
        SignalsOnOffer others{samples_.signals};
        std::erase_if(others.signals, [&](const SignalInput& sample) { return sample.signal == id; });
        const Search search(puzzle_, std::move(others));
        const WorldProof without = search.proof("");
        if (without.witness || !without.unproved.empty()) return false;

        const std::string name = "signal " + in_quotes(id);
        if (!signal.fallback) {
            solution_.fallbacks.push_back(
                {ProofStatus::unsolved,
                 signal.path + ": the game cannot be finished without " + name + ", which has no fallback",
                 search.session_to_furthest()});
        } else if (auto session = search.session_with_fallback(id)) {
            report_fallback(signal, "can be made, but the game still cannot be finished without " + name,
                            std::move(*session));
        } else {
            report_fallback(signal, "can never be made without " + name, search.session_to_furthest());
        }
        return true;
    }

    const Puzzle& puzzle_;
    const Game& game_;
    SignalSamples samples_;
    Solution solution_;
    /// The signals whose fallback a rule has answered in some world.
    IdSet made_;
    std::optional<Session> furthest_;
};

}  // namespace

SolveOptions::Goal goal_named(std::string_view name) {
    if (name == "ending") return SolveOptions::Goal::ending;
    if (name == "objectives" || name == "100%") return SolveOptions::Goal::objectives;
    throw Error("expected ending or objectives, got " + in_quotes(name));
}

std::string_view to_string(ProofStatus status) {
    constexpr std::array names{"error", "broken", "unsolved", "softlocks", "truncated", "solved"};
    return names.at(static_cast<std::size_t>(status));
}

ProofStatus WorldProof::status() const {
    if (!findings.empty()) return std::ranges::min_element(findings, {}, &ProofFinding::kind)->kind;
    return unproved.empty() ? ProofStatus::solved : ProofStatus::truncated;
}

ProofStatus Solution::status() const {
    ProofStatus worst = fallbacks.empty() ? ProofStatus::solved : ProofStatus::unsolved;
    for (const WorldProof& world : worlds) worst = std::min(worst, world.status());
    return worst;
}

Solution solve(const Game& game, const SolveOptions& options) {
    const std::optional<Condition> goal = goal_of(game, options.goal);
    const Concerns concerns = concerns_of(game, goal);
    Outlooks outlooks(game, concerns);
    const Relevance& relevance = outlooks.whole().relevance;
    const Puzzle puzzle{game, options, goal, concerns, outlooks, relevance, Regions(game, relevance)};
    return Prover(puzzle).prove();
}

Json solution_json(const Solution& solution,
                   const std::function<Json(const Session&, std::string_view kind)>& place_session) {
    const auto findings_json = [&](const std::vector<ProofFinding>& findings) {
        JsonArray list;
        for (const ProofFinding& finding : findings)
            list.emplace_back(
                JsonObject{{"kind", to_string(finding.kind)},
                           {"message", finding.message},
                           {"session", place_session(finding.session, to_string(finding.kind))}});
        return list;
    };
    JsonArray runs;
    for (const WorldProof& world : solution.worlds) {
        JsonObject run{{"world", world.name},
                       {"status", to_string(world.status())},
                       {"states", world.states},
                       {"softlocks", world.dead_states},
                       {"finished", world.witness.has_value()},
                       {"findings", findings_json(world.findings)}};
        if (!world.unproved.empty()) run.set("unproved", world.unproved);
        if (world.witness) run.set("witness", place_session(*world.witness, "witness"));
        runs.emplace_back(std::move(run));
    }
    return JsonObject{{"status", to_string(solution.status())},
                      {"goal", solution.is_for_ending ? "ending" : "objectives"},
                      {"runs", std::move(runs)},
                      {"problems", findings_json(solution.fallbacks)},
                      {"assumptions", Json::array_of(solution.assumptions)}};
}

}  // namespace reality::engine
