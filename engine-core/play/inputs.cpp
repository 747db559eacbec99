#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/marks.hpp"
#include "reality/engine-core/play/run.hpp"

namespace reality::engine {
namespace {

const std::vector<std::string>* kinds_of(const World& world, const Room& room, const std::string& id) {
    const Game& game = world.game();
    const Actor* actor = room.actor(id);
    if (actor != nullptr || world.is_guest(id)) {
        const Character* character = lookup(game.characters, actor ? actor->character : id);
        return character ? &character->kinds : nullptr;
    }
    if (const Prop* prop = lookup(room.props, id)) return &prop->kinds;
    if (const Entity* hotspot = lookup(room.hotspots, id)) return &hotspot->kinds;
    const Item* item = lookup(game.items, id);
    return item ? &item->kinds : nullptr;
}

}  // namespace

Run::Refusal Run::start(const input::Start&) {
    record().ran.emplace_back("rule:game/start");
    effects_.emplace_back(RoomEntered{world_.state().room});
    stack_.emplace_back(frame::EnterAfterIntro{});
    schedule_list(world_.game().start.intro, world_.current_room());
    return {};
}

Run::Refusal Run::start(const input::Act& act) {
    if (act.aborted) return {};
    const auto& [verb, a, b] = act.action;
    if (const command::Guide* wanted =
            before_.stack.empty() ? nullptr : &std::get<frame::Guide>(before_.stack.back()).wanted()) {
        if (verb != wanted->verb || (a != wanted->target && b != wanted->target))
            return "the game waits for " + in_quotes(wanted->verb) + " on " + in_quotes(wanted->target);
        release_guide();
    }

    const Room& room = world_.current_room();
    if (open_.back().given) objection_ = world_.objection_to(act.action);
    approach(b.value_or(a), room);
    if (follow_rule(act.action, room) || (verb == "look" && !b && look(a, room))) return {};
    if (verb == "talk" && !b && a == world_.game().hint_item && world_.is_held(a)) {
        perform(command::Hint{}, room);
    } else if (verb == "talk" && !b && room.topics.contains(a)) {
        converse(a, room);
    } else if (!react(act.action, room) && !(verb == "give" && b && give(a, *b, room))) {
        fall_back(verb == "use" && b ? "use2" : verb);
    }
    return {};
}

void Run::approach(const std::string& target, const Room& room) {
    if (const Actor* actor = room.actor(target)) open_.back().held = actor->character;
    if (!world_.game().has_layouts || world_.is_held(target) || !world_.kind_of_target(target)) return;
    const std::optional<Point> to = world_.approach_point(room, target);
    // A closed link cuts the walk short, and the action runs all the same.
    if (to)
        walk(world_.state().active, room,
             host_.follows_paths ? world_.path_in(room, world_.position(), *to).end() : *to);
}

// The stack ends with the guide, then the frame that closes the action's entry.
void Run::release_guide() {
    const auto waiting = stack_.end() - 2;
    const bool adopted = std::get<frame::Guide>(*waiting).adopted;
    stack_.erase(waiting);
    if (!adopted) return;
    // The rest of the list has no entry of its own in this session, so it shares the action's.
    const auto outer = std::find_if(stack_.rbegin(), stack_.rend(), [](const Frame& each) {
        return std::holds_alternative<frame::Guide>(each);
    });
    std::rotate(outer.base(), stack_.end() - 1, stack_.end());
}

bool Run::follow_rule(const Action& action, const Room& room) {
    const bool may_swap = action.b && world_.is_held(action.a) && world_.is_held(*action.b);
    for (const auto* rules : {&room.rules, &world_.game().rules}) {
        for (const Rule& rule : *rules) {
            if (!rule.fits(action, may_swap) || !world_.holds(rule.condition, room)) continue;
            has_followed_rule_ = true;
            record().ran.push_back(rule.ran_name);
            schedule_list(rule.commands, room);
            return true;
        }
    }
    return false;
}

bool Run::look(const std::string& target, const Room& room) {
    const Look* found = lookup(room.looks, target);
    const Item* item = world_.is_held(target) ? lookup(world_.game().items, target) : nullptr;
    if (found == nullptr && item != nullptr && item->look) found = &*item->look;
    if (!found) return false;
    const std::uint64_t turn = found->counted ? world_.count("look." + room.id + "." + target) : 0;
    if (!found->lines.empty()) say("hero", found->lines[turn % found->lines.size()]);
    return true;
}

bool Run::react(const Action& action, const Room& room) {
    const std::string& target = action.b ? *action.b : action.a;
    const auto* kinds = kinds_of(world_, room, target);
    const Reaction* best = nullptr;
    for (const Reaction& reaction : world_.game().reactions) {
        if (!lists(reaction.verbs, action.verb)) continue;
        if (!reaction.items.empty() && !(action.b && lists(reaction.items, action.a))) continue;
        if (reaction.target == target) {
            best = &reaction;
            break;
        }
        if (best == nullptr && !reaction.target && reaction.kind && kinds != nullptr &&
            lists(*kinds, *reaction.kind))
            best = &reaction;
    }
    if (best) say("hero", best->text);
    return best != nullptr;
}

bool Run::give(const std::string& item, const std::string& target, const Room& room) {
    const Game& game = world_.game();
    const Actor* actor = room.actor(target);
    const std::string& receiver = actor ? actor->character : target;
    if (!game.shared_inventory && game.players.contains(receiver) && receiver != world_.state().active &&
        world_.is_held(item)) {
        world_.hand_over(item, receiver);
        charge(line_ms);  // The line that goes with it is the host's.
        return true;
    }
    const Character* character = actor ? lookup(game.characters, receiver) : nullptr;
    if (character == nullptr || !character->refuse) return false;
    say(target, *character->refuse);
    return true;
}

void Run::fall_back(const std::string& verb) {
    const auto& fallbacks = world_.game().fallbacks;
    const auto* lines = lookup(fallbacks, fallbacks.contains(verb) ? std::string_view(verb) : "look");
    const std::size_t count = lines ? lines->size() : 0;
    std::size_t index = draw_index(count);
    if (count == 0) return say("hero", "…");
    if (const std::size_t* last = lookup(last_fallbacks_, verb); last != nullptr && *last == index)
        index = (index + 1) % count;
    last_fallbacks_[verb] = index;
    say("hero", (*lines)[index]);
}

Run::Refusal Run::start(const input::Travel& travel) {
    const Place* place = lookup(world_.game().places, travel.place);
    if (!place) return "there is no place " + in_quotes(travel.place);
    if (!lists(world_.state().unlocked, travel.place))
        return "place " + in_quotes(travel.place) + " is locked";
    go_to(world_.room(place->room), {});
    return {};
}

Run::Refusal Run::start(const input::OpenMap&) {
    perform(command::OpenMap{}, world_.current_room());
    return {};
}

Run::Refusal Run::start(const input::Switch& change) {
    if (!world_.game().players.contains(change.player))
        return in_quotes(change.player) + " is not a playable character";
    if (change.player == world_.state().active) return in_quotes(change.player) + " is playing already";
    perform(command::SwitchPlayer{change.player}, world_.current_room());
    return {};
}

Run::Refusal Run::start(const input::Step& script_step) {
    const std::string& id = script_step.script;
    const Script* script = lookup(world_.game().scripts, id);
    if (!script) return "there is no script " + in_quotes(id);
    if (script->route) return "script " + in_quotes(id) + " is a route, and moves by ticks";
    if (!world_.is_here(*script)) objection_ = "the script is of another room";
    const ScriptMove move = world_.next_move(id, *script);
    if (move.kind == ScriptMove::Kind::none || !before_.stack.empty())
        return "script " + in_quotes(id) + " has no step to take";
    world_.make_move(id, *script, move.kind);
    if (move.kind != ScriptMove::Kind::command) return {};
    record().ran.push_back("script:" + id);
    stack_.emplace_back(frame::NextStep{id});
    stack_.emplace_back(frame::List{std::span(move.command, 1), &world_.current_room()});
    return {};
}

Run::Refusal Run::start(const input::Script& script) {
    objection_ = "a player cannot run commands";
    schedule_list(scripted_.emplace_back(read_commands(Field(script.commands, "script"), "script")),
                  world_.current_room());
    return {};
}

Run::Refusal Run::start(const input::Enter& enter) {
    objection_ = "a player cannot enter a room at will";
    world_.enter(world_.room(enter.room));
    effects_.emplace_back(RoomEntered{enter.room});
    return {};
}

Run::Refusal Run::start(const input::Timer& timer) {
    const TimerState* running = lookup(world_.state().timers, timer.timer);
    if (!running) return "no timer " + in_quotes(timer.timer) + " is running";
    const std::string event = running->event;
    world_.apply(command::CancelTimer{timer.timer}, world_.current_room());
    schedule_event(event, world_.current_room());
    return {};
}

Run::Refusal Run::start(const input::Ticks& ticks) {
    world_.tick_routes(ticks.count - world_.ticks());
    return {};
}

Run::Refusal Run::start(const input::RouteDo& step) {
    const Script* script = lookup(world_.game().scripts, step.script);
    const Commands* commands =
        script != nullptr && before_.stack.empty() ? world_.take_pending(step.script, *script) : nullptr;
    if (!commands) return "route " + in_quotes(step.script) + " has no commands to run";
    record().ran.push_back("script:" + step.script);
    schedule_list(*commands, world_.room(world_.state().where.at(script->route->character)));
    return {};
}

Run::Refusal Run::start(const SignalInput& signal) {
    ended_ = false;
    if (signal.skipped) return {};
    const Game& game = world_.game();
    outgoing_.is_repeat =
        game.signals.at(signal.signal).once && !world_.mark_seen(signal_seen_key(signal.signal));
    if (outgoing_.is_repeat) return {};
    JsonObject values = nearest_values(signal.values, values_declared_for(game.signal_values, signal.signal));
    if (!values.empty()) stack_.emplace_back(frame::Values{std::move(values)});
    schedule_event(signal.signal, world_.current_room());
    return {};
}

}  // namespace reality::engine
