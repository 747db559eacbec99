#include "reality/engine-core/play/pace.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "reality/codec/error.hpp"
#include "reality/engine-core/play/routes.hpp"

namespace reality::engine {
namespace {

/// Between two laps of a script that takes no time.
constexpr std::int64_t idle_lap_ms = 250;

std::int64_t wait_ms(const ScriptMove& move) {
    const auto* cue = move.command ? std::get_if<command::Present>(&move.command->action) : nullptr;
    return cue != nullptr && cue->name == "wait" ? cue_ms(cue->name, cue->written) : 0;
}

std::int64_t showing_ms(const Effect& effect) {
    if (std::holds_alternative<Line>(effect)) return line_ms;
    const auto* cue = std::get_if<Cue>(&effect);
    if (!cue) return 0;
    return cue->name == "walk" ? std::max<std::int64_t>(cue->command["ms"].integer().value_or(0), 0)
                               : cue_ms(cue->name, cue->command);
}

/// Changes when a route passes a step, or comes to a halt.
std::string route_marks(const World& world) {
    std::string marks;
    for (const std::string& id : world.game().routes) {
        const ScriptState* record = lookup(world.state().scripts, id);
        if (record) marks += std::to_string(record->pc) + (RouteProgress::of(*record).is_blocked ? "!" : " ");
    }
    return marks;
}

bool time_runs(Playthrough& playthrough) {
    return playthrough.run().stack().empty() && !playthrough.world().state().done;
}

template <typename Item>
void move_onto(std::vector<Item>& all, std::vector<Item>& more) {
    std::ranges::move(more, std::back_inserter(all));
}

}  // namespace

Turn Pace::tick(Playthrough& playthrough, std::int64_t elapsed_ms) {
    World& world = playthrough.world();
    Turn all;
    const Game& game = world.game();
    if (!std::exchange(has_named_routes_, true) && !game.has_layouts) {
        for (const std::string& id : game.routes)
            all.failures.push_back(game.scripts.at(id).path + ": " + std::string(routes_need_layouts));
    }
    std::size_t route_ticks_left = game.has_layouts && !game.routes.empty() ? route_ticks_at_once_max : 0;
    for (std::size_t inputs = 0; inputs < tick_inputs_max && time_runs(playthrough);) {
        const std::int64_t route_tick_in_ms = route_tick_ms - since_route_tick_ms_;
        const bool routes_are_due = route_ticks_left > 0 && route_tick_in_ms <= elapsed_ms;
        const std::optional<Due> due = next_due(world, routes_are_due ? route_tick_in_ms : elapsed_ms);
        if (!due && !routes_are_due) break;
        const std::int64_t in_ms = due ? due->in_ms : route_tick_in_ms;
        pass(world, in_ms);
        playthrough.count_time(in_ms);
        elapsed_ms -= in_ms;
        if (!due) {
            --route_ticks_left;
            tick_routes(world, all);
            continue;
        }
        ++inputs;
        Turn turn = play(playthrough, due->input);
        move_onto(all.effects, turn.effects);
        move_onto(all.events, turn.events);
        move_onto(all.failures, turn.failures);
        move_onto(all.record.ran, turn.record.ran);
        all.outcome = turn.outcome;
        all.question = std::move(turn.question);
        all.changed = true;
    }
    if (time_runs(playthrough)) pass(world, elapsed_ms);
    playthrough.count_time(elapsed_ms);
    return all;
}

void Pace::tick_routes(World& world, Turn& all) {
    since_route_tick_ms_ = 0;
    const std::string marks = route_marks(world);
    const ById<JsonObject> actors = world.state().actors;
    world.tick_routes(1);
    world.commit();
    all.changed = all.changed || route_marks(world) != marks;
    all.moved = all.moved || world.state().actors != actors;
    std::vector<std::string> warnings = world.take_warnings();
    move_onto(all.failures, warnings);
}

void Pace::forget(const IdSet& scripts) {
    for (const std::string& id : scripts) clocks_.erase(id);
}

// On a tie, the commands of routes come first, then timers, then scripts, and the last two go by id.
std::optional<Pace::Due> Pace::next_due(const World& world, std::int64_t within_ms) const {
    for (const std::string& id : world.game().routes) {
        if (world.has_pending(id)) return Due{input::RouteDo{id}};
    }
    std::optional<Due> first;
    const auto comes_first = [&](std::int64_t in_ms) {
        return first ? in_ms < first->in_ms : in_ms <= within_ms;
    };
    for (const auto& [id, timer] : world.state().timers) {
        if (comes_first(timer.left_ms)) first = Due{input::Timer{id}, timer.left_ms};
    }
    for (const auto& [id, script] : world.game().scripts) {
        const ScriptMove move = world.is_here(script) ? world.next_move(id, script) : ScriptMove();
        if (move.kind == ScriptMove::Kind::none) continue;
        const ScriptClock* clock = lookup(clocks_, id);
        const std::int64_t in_ms = std::max<std::int64_t>(wait_ms(move) - (clock ? clock->served_ms : 0), 0);
        if (comes_first(in_ms)) first = Due{input::Step{id}, in_ms};
    }
    return first;
}

void Pace::pass(World& world, std::int64_t ms) {
    if (ms == 0) return;
    world.run_timers_down(ms);
    since_route_tick_ms_ = std::min(since_route_tick_ms_ + ms, route_tick_ms);
    for (const auto& [id, script] : world.game().scripts) {
        if (!world.is_here(script)) {
            clocks_.erase(id);
            continue;
        }
        const ScriptState* record = lookup(world.state().scripts, id);
        if (record != nullptr && record->paused) continue;
        ScriptClock& clock = clocks_[id];
        clock.served_ms = std::min(clock.served_ms + ms, wait_ms(world.next_move(id, script)));
        clock.lap_ms = std::min(clock.lap_ms + ms, safe_integer_max);
    }
}

Turn Pace::play_step(Playthrough& playthrough, const input::Step& step) {
    const World& world = playthrough.world();
    const ScriptMove move = world.next_move(step.script, world.game().scripts.at(step.script));
    Turn turn = playthrough.play(step);

    ScriptClock clock = clocks_[step.script];
    clock.served_ms = wait_ms(move);
    for (const Effect& effect : turn.effects) clock.served_ms -= showing_ms(effect);
    const IdSet& restarted = playthrough.run().restarted_scripts();
    if (move.kind == ScriptMove::Kind::rewind || restarted.contains(step.script)) {
        clock.lap_ms = clock.lap_ms > 0 ? 0 : -idle_lap_ms;
        clock.served_ms = std::min(clock.served_ms, clock.lap_ms);
    }
    forget(restarted);
    clocks_[step.script] = clock;
    return turn;
}

Turn Pace::play(Playthrough& playthrough, const Input& input) {
    const auto* step = std::get_if<input::Step>(&input);
    try {
        if (step) return play_step(playthrough, *step);
        Turn turn = playthrough.play(input);
        forget(playthrough.run().restarted_scripts());
        return turn;
    } catch (const Error& error) {
        // It would fail again on every frame. Stopping it is an input of its own, so that a replay stops it
        // too.
        JsonObject stop;
        if (const auto* timer = std::get_if<input::Timer>(&input)) {
            stop.set("cancelTimer", timer->timer);
        } else {
            stop.set("stopScript", step ? step->script : std::get<input::RouteDo>(input).script);
        }
        Turn turn = playthrough.play(input::Script{JsonArray{stop}});
        turn.failures.push_back(describe(input) + " failed and was stopped: " + error.what());
        return turn;
    }
}

}  // namespace reality::engine
