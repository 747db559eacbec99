#include "reality/engine-core/solver/search.hpp"

#include <algorithm>
#include <numeric>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/playthrough.hpp"

namespace reality::engine {
namespace {

constexpr std::size_t outcomes_of_move_max = 10'000;
constexpr std::size_t findings_of_kind_max = 20;

std::size_t estimated_bytes(const Situation& situation) {
    constexpr std::size_t bytes_per_entry = 200;
    const State& state = situation.state;
    return sizeof situation +
           bytes_per_entry *
               (state.flags.size() + state.props.size() + state.actors.size() + state.where.size() +
                state.positions.size() + state.visited.size() + state.counters.size() + state.seen.size() +
                state.scripts.size() + situation.stack.size());
}

/// What is left to do of an input that asks, or that a guide holds back.
std::string unfinished_part(const Stage& stage) {
    const Run& run = stage.run();
    if (run.stack().empty() && !run.question()) return "";
    JsonArray parts{stage.world().state().room, stack_json(run.stack())};
    if (const auto& question = run.question()) {
        const bool is_of_command = question->kind != Question::Kind::talk && run.command() != nullptr;
        parts.insert(parts.end(), {question->subject, Json::array_of(question->options),
                                   is_of_command ? run.command()->path : ""});
    }
    return compact_json(parts);
}

bool is_signal(const Move& move) {
    return std::get_if<SignalInput>(move.input.get()) != nullptr;
}

std::string move_in_words(const Move& move) {
    return describe(*move.input) + " in room " + in_quotes(move.room->id);
}

}  // namespace

SessionStart Puzzle::start() const {
    return options.checkpoint ? SessionStart{SessionStart::Kind::checkpoint, *options.checkpoint}
                              : SessionStart();
}

Search::Search(const Puzzle& puzzle, SignalsOnOffer offer)
    : puzzle_(puzzle),
      offer_(std::move(offer)),
      deferrals_(puzzle.game, puzzle.concerns, puzzle.relevance, puzzle.regions, offer_.are_in_order),
      keys_(puzzle.regions) {
    World world(puzzle.game, first_state(puzzle.game, puzzle.start(), 0));
    world.enter(world.current_room());
    const Waiting first{0, std::make_shared<Situation>(Situation{world.state()})};
    nodes_.push_back({.move = Move{&world.current_room()}});
    if (puzzle.options.checkpoint) {
        frontier_.push_back(first);
    } else {
        nodes_.front().is_expanded = true;
        Stage stage(puzzle.game, *first.origin, puzzle.relevance, puzzle.regions);
        explore(stage, 0, first, {&world.current_room(), std::make_shared<Input>(input::Start{})});
    }
    for (; !frontier_.empty() && !is_past_bound(); frontier_.pop_front()) expand(frontier_.front());
}

bool Search::is_past_bound() const {
    constexpr std::size_t bytes_per_node = sizeof(Node) + sizeof(Input) + 100;
    return nodes_.size() > puzzle_.options.states_max || key_bytes_ + nodes_.size() * bytes_per_node +
                                                                 edges_.size() * sizeof(Edge) +
                                                                 frontier_.size() * situation_bytes_ >
                                                             search_bytes_max;
}

void Search::expand(const Waiting& waiting) {
    Node& node = nodes_[waiting.node];
    node.is_expanded = true;
    Stage stage(puzzle_.game, *waiting.origin, puzzle_.relevance, puzzle_.regions);
    std::vector<Move> none;
    if (node.move.input) {
        if (waiting.node > 0 && !std::holds_alternative<input::Start>(*node.move.input))
            stage.gather_in(*node.move.room);
        stage.play(node.move, none);
    }
    if (node.is_asking) return expand_question(stage, waiting);
    stage.keep();
    const auto situation = std::make_shared<Situation>(Situation{
        stage.world().state(), stage.run().stack(), signals_taken_after(*waiting.origin, node.move)});
    situation_bytes_ = estimated_bytes(*situation);
    expand_situation(stage, {waiting.node, situation});
}

void Search::expand_question(Stage& stage, const Waiting& waiting) {
    const Node& node = nodes_[waiting.node];
    const std::size_t answers = stage.decider().answers_to(stage.run()).size();
    stage.take_back();
    for (std::uint32_t answer = 0; answer < answers; ++answer) {
        Move move = node.move;
        move.decisions.push_back(answer);
        explore(stage, waiting.node, {node.origin, waiting.origin}, std::move(move));
    }
}

void Search::expand_situation(Stage& stage, const Waiting& here) {
    const std::vector<const Room*> rooms = stage.rooms_in_reach();
    for (const Room* room : rooms) {
        stage.gather_in(*room);
        if (!judge(stage, here.node)) return;
        std::vector<Input> inputs = stage.inputs();
        const std::span<const SignalInput> signals =
            std::span(offer_.signals).subspan(here.origin->signals_taken);
        inputs.insert(inputs.end(), signals.begin(),
                      offer_.are_in_order && !signals.empty() ? signals.begin() + 1 : signals.end());
        for (Input& input : inputs) {
            if (deferrals_.puts_off(input, stage.world().state())) continue;
            if (room == rooms.front() || !std::holds_alternative<input::Switch>(input))
                explore(stage, here.node, here, {room, std::make_shared<Input>(std::move(input))});
        }
    }
}

bool Search::judge(const Stage& stage, Index node) {
    const World& world = stage.world();
    const Room& room = world.current_room();
    for (const Condition& invariant : puzzle_.game.invariants) {
        if (world.holds(invariant, room))
            broken_invariants_.try_emplace(invariant.path + " becomes true", node, Move{&room});
    }
    if (puzzle_.goal ? world.holds(*puzzle_.goal, room) : world.state().done) nodes_[node].goal_room = &room;
    return nodes_[node].goal_room == nullptr && !world.state().done;
}

void Search::explore(Stage& stage, Index from, const Waiting& situation, Move first) {
    std::vector<Move> untried{std::move(first)};
    for (std::size_t tried = 0; !untried.empty() && tried < outcomes_of_move_max; ++tried) {
        Move move = std::move(untried.back());
        untried.pop_back();
        try {
            const Turn turn = stage.play(move, untried);
            for (const std::string& failure : turn.failures)
                failures_.try_emplace(failure, situation.node, move);
            const auto* act = std::get_if<input::Act>(move.input.get());
            for (const auto& [id, signal] : puzzle_.game.signals) {
                if (act != nullptr && act->action == signal.fallback && stage.run().has_followed_rule())
                    fallbacks_made_[id] = {situation.node, move};
            }
            if (turn.outcome != Outcome::refused) arrive(stage, from, situation, move);
        } catch (const Error& error) {
            failures_.try_emplace(error.what(), situation.node, move);
        }
        stage.take_back();
    }
    // What was left out may lead to the goal.
    if (!untried.empty()) nodes_[from].is_expanded = false;
    has_left_moves_out_ |= !untried.empty();
}

std::size_t Search::signals_taken_after(const Situation& situation, const Move& move) const {
    return situation.signals_taken + (offer_.are_in_order && is_signal(move) ? 1 : 0);
}

void Search::arrive(const Stage& stage, Index from, const Waiting& situation, const Move& move) {
    const State& state = stage.world().state();
    // What is unfinished may have been written in a room that lies behind.
    const std::string unfinished = unfinished_part(stage);
    const Outlooks::Outlook& outlook =
        unfinished.empty() ? puzzle_.outlooks.from(state) : puzzle_.outlooks.whole();
    const std::string extra = std::to_string(signals_taken_after(*situation.origin, move)) + unfinished;
    const auto [known, is_new] =
        known_.try_emplace(keys_.key_of(state, outlook, extra), static_cast<Index>(nodes_.size()));
    if (known->second != from)
        edges_.push_back({from, known->second, from == situation.node && is_signal(move)});
    if (!is_new) return;
    key_bytes_ += known->first.size();
    nodes_.push_back({situation.node, move, stage.run().question().has_value()});
    frontier_.push_back({known->second, situation.origin});
}

// Backwards from the goal, and from whatever the bound kept the search from looking at.
std::vector<bool> Search::find_live_nodes() const {
    std::vector<Edge> by_target(edges_.begin(), edges_.end());
    std::ranges::sort(by_target, {}, &Edge::to);
    std::vector<bool> is_live(nodes_.size());
    std::vector<Index> found;
    const auto reach = [&](Index node) {
        if (!is_live[node]) found.push_back(node);
        is_live[node] = true;
    };
    for (Index node = 0; node < nodes_.size(); ++node) {
        if (nodes_[node].goal_room != nullptr || !nodes_[node].is_expanded) reach(node);
    }
    while (!found.empty()) {
        const Index node = found.back();
        found.pop_back();
        for (auto edge = std::ranges::lower_bound(by_target, node, {}, &Edge::to);
             edge != by_target.end() && edge->to == node; ++edge) {
            if (offer_.can_be_relied_on || !edge->is_signal) reach(edge->from);
        }
    }
    return is_live;
}

void Search::add_dead_ends(WorldProof& proof) const {
    const std::vector<bool> is_live = find_live_nodes();
    if (!is_live.front()) {
        proof.findings.push_back({ProofStatus::unsolved,
                                  "the game cannot be finished; the session goes as far as a player gets",
                                  session_to_furthest()});
        return;
    }
    proof.dead_states = std::ranges::count(is_live, false);
    IdSet causes;
    for (Index index = 0; index < nodes_.size() && causes.size() < findings_of_kind_max; ++index) {
        const Node& node = nodes_[index];
        if (is_live[index] || !is_live[node.origin] || !causes.insert(move_in_words(node.move)).second)
            continue;
        proof.findings.push_back({ProofStatus::softlocks,
                                  "dead end: after " + move_in_words(node.move) +
                                      ", the game can no longer be finished" +
                                      (offer_.can_be_relied_on ? "" : " without another signal"),
                                  session_along({node.origin, node.move})});
    }
}

WorldProof Search::proof(std::string name) const {
    WorldProof proof{.name = std::move(name), .states = nodes_.size()};
    for (const auto& [status, trails] :
         {std::pair(ProofStatus::error, &failures_), std::pair(ProofStatus::broken, &broken_invariants_)}) {
        const auto end = std::next(
            trails->begin(), static_cast<std::ptrdiff_t>(std::min(trails->size(), findings_of_kind_max)));
        for (auto trail = trails->begin(); trail != end; ++trail)
            proof.findings.push_back({status, trail->first, session_along(trail->second)});
    }
    add_dead_ends(proof);
    const auto goal =
        std::ranges::find_if(nodes_, [](const Node& node) { return node.goal_room != nullptr; });
    if (goal != nodes_.end())
        proof.witness = session_along({static_cast<Index>(goal - nodes_.begin()), Move{goal->goal_room}});

    if (has_left_moves_out_)
        proof.unproved =
            "one input has more than " + std::to_string(outcomes_of_move_max) + " random outcomes";
    if (!frontier_.empty())
        proof.unproved = nodes_.size() > puzzle_.options.states_max
                             ? "the search stopped at its bound of " +
                                   std::to_string(puzzle_.options.states_max) + " states"
                             : "the search stopped at its bound of memory";
    return proof;
}

Session Search::session_along(const Trail& trail) const {
    std::vector<Move> moves{trail.second};
    for (Index node = trail.first; node > 0; node = nodes_[node].origin) moves.push_back(nodes_[node].move);
    std::ranges::reverse(moves);
    return session_of(puzzle_.game, puzzle_.start(), puzzle_.relevance, puzzle_.regions, std::move(moves));
}

Session Search::session_to_furthest() const {
    return session_along({nodes_.back().origin, nodes_.back().move});
}

std::optional<Session> Search::session_with_fallback(const std::string& signal) const {
    const Trail* trail = lookup(fallbacks_made_, signal);
    return trail ? std::optional(session_along(*trail)) : std::nullopt;
}

}  // namespace reality::engine
