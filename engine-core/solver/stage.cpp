#include "reality/engine-core/solver/stage.hpp"

#include "reality/engine-core/play/routes.hpp"

namespace reality::engine {
namespace {

// Ten minutes. A step that takes longer counts as one that never ends.
constexpr std::int64_t ticks_in_step_max = 12'000;

}  // namespace

Stage::Stage(const Game& game, const Situation& situation, const Relevance& relevance, const Regions& regions)
    : relevance_(relevance),
      regions_(regions),
      decider_(relevance),
      host_(decider_.host()),
      world_(game, situation.state),
      run_(world_, host_, situation.stack, std::nullopt) {
    world_.commit();
}

std::vector<const Room*> Stage::rooms_in_reach() const {
    const bool can_walk = run_.stack().empty() && !world_.state().done;
    return can_walk ? regions_.rooms_around(world_.state().room) : std::vector{&world_.current_room()};
}

void Stage::gather_in(const Room& room) {
    if (!run_.stack().empty()) return;
    world_.put_player(world_.state().active, room);
    for (const auto& [id, player] : world_.state().players) {
        if (regions_.number_of(player.room) == regions_.number_of(room.id)) world_.put_player(id, room);
    }
    world_.commit();
}

std::vector<Input> Stage::inputs() {
    const State& state = world_.state();
    std::vector<Input> inputs;
    const command::Guide* guide = run_.guide();
    for (const std::string& id : world_.game().routes) {
        // Live, nothing comes between the end of a step and its commands.
        if (guide == nullptr && relevance_.scripts.contains(id) && world_.has_pending(id))
            return {input::RouteDo{id}};
    }
    guide ? add_guided_actions(inputs, *guide) : add_actions(inputs);
    for (const std::string& place : state.unlocked) inputs.emplace_back(input::Travel{place});
    for (const auto& [id, player] : state.players) inputs.emplace_back(input::Switch{id});
    if (!guide) add_passing_of_time(inputs);
    return inputs;
}

void Stage::add_actions(std::vector<Input>& inputs) const {
    const auto add = [&](const std::vector<Action>* actions) {
        for (const Action& action : actions ? std::span(*actions) : std::span<const Action>()) {
            if (world_.can_act(action)) inputs.emplace_back(input::Act{action});
        }
    };
    for (const std::string_view scope : {std::string_view(world_.state().room), std::string_view()}) {
        const OfferedActions* offers = lookup(relevance_.actions, scope);
        if (!offers) continue;
        add(&offers->on_one_object);
        for (const std::string& item : world_.state().inventory) add(lookup(offers->with_item, item));
    }
}

void Stage::add_guided_actions(std::vector<Input>& inputs, const command::Guide& guide) const {
    std::vector<std::string> objects = world_.state().inventory;
    for (const TargetView& target : world_.targets()) objects.push_back(target.id);
    std::vector<Action> actions{{guide.verb, guide.target}};
    for (const std::string& other : objects)
        actions.insert(actions.end(), {{guide.verb, guide.target, other}, {guide.verb, other, guide.target}});
    for (const Action& action : actions) {
        if (world_.can_act(action)) inputs.emplace_back(input::Act{action});
    }
}

void Stage::add_passing_of_time(std::vector<Input>& inputs) {
    for (const auto& [id, timer] : world_.state().timers) {
        if (relevance_.timers.contains(id)) inputs.emplace_back(input::Timer{id});
    }
    for (const std::string& id : relevance_.scripts) {
        const Script& script = world_.game().scripts.at(id);
        if (script.route) {
            if (const std::int64_t ticks = ticks_to_change(id, *script.route))
                inputs.emplace_back(input::Ticks{world_.ticks() + ticks});
        } else if (world_.is_here(script) && world_.next_move(id, script).kind != ScriptMove::Kind::none) {
            inputs.emplace_back(input::Step{id});
        }
    }
}

std::int64_t Stage::ticks_to_change(const std::string& id, const Route& route) {
    const auto mark = [&] {
        const ScriptState* record = lookup(world_.state().scripts, id);
        const RouteProgress progress = record ? RouteProgress::of(*record) : RouteProgress();
        return std::tuple(record ? record->pc : 0, progress.is_blocked, progress.pending,
                          world_.state().where.at(route.character));
    };
    const auto before = mark();
    const std::int64_t start = world_.ticks();
    // A route that is held up stays so while only time passes, unless its condition is about another walker,
    // whose own move then comes first.
    const auto is_held_up = [&] { return !world_.route_can_move(id) || std::get<1>(mark()); };
    std::int64_t taken = 0;
    world_.tick_routes(ticks_in_step_max, {},
                       [&] { return mark() != before || (taken++ > 1 && is_held_up()); });
    const std::int64_t ticks = mark() == before ? 0 : world_.ticks() - start;
    world_.roll_back();
    return ticks;
}

Turn Stage::play(Move& move, std::vector<Move>& forks) {
    decider_.follow(move, forks);
    if (run_.begin({.entry = SessionEntry{*move.input}})) return {Outcome::refused};
    Turn turn = run_.advance(nullptr);
    while (turn.outcome == Outcome::asking) {
        const std::optional<Answer> answer = decider_.answer(run_);
        if (!answer) break;
        turn = run_.advance(&*answer);
    }
    return turn;
}

void Stage::take_back() {
    world_.roll_back();
    run_.abandon();
}

void Stage::keep() {
    world_.commit();
    run_.commit();
    run_.leave_session();
}

}  // namespace reality::engine
