#include "reality/engine-core/play/world.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::engine {
namespace {

using Ids = std::vector<std::string>;

bool lists(const Ids& ids, std::string_view id) {
    return std::ranges::find(ids, id) != ids.end();
}

void append_once(Ids& ids, const std::string& id) {
    if (!lists(ids, id)) ids.push_back(id);
}

/// A count stops at the largest that a save can hold.
std::int64_t one_more(std::int64_t count) {
    return std::min(count + 1, safe_integer_max);
}

bool is_truthy(const Json& value) {
    if (value.is_bool()) return value.as_bool();
    return value.is_number() ? value.as_number() != 0 : !value.text().empty();
}

std::string prop_key(const Room& context, const std::string& prop) {
    return prop.find('.') == std::string::npos ? context.id + "." + prop : prop;
}

const Actor* find_actor(const Room& room, const std::string Actor::*by, const std::string& name) {
    const auto found = std::ranges::find(room.actors, name, by);
    return found == room.actors.end() ? nullptr : &*found;
}

const std::string* step_at(const Script& script, std::int64_t pc) {
    return pc < std::ssize(script.step_ids) ? &script.step_ids[pc] : nullptr;
}

void move_script(ScriptState& record, const Script& script, std::int64_t pc) {
    const std::string* step = step_at(script, pc);
    record.pc = pc;
    record.step = step ? std::optional(*step) : std::nullopt;
}

Json resting_camera() {
    return JsonObject{{"x", 0}, {"follow", true}};
}

}  // namespace

template <typename Value>
Value& World::change(Value State::*member) {
    undo_.emplace_back([member, old = state_.*member](State& state) { state.*member = old; });
    return state_.*member;
}

template <typename Value>
Value& World::change(ById<Value> State::*table, const std::string& key) {
    if (const Value* old = lookup(state_.*table, key)) {
        undo_.emplace_back([table, key, old = *old](State& state) { (state.*table)[key] = old; });
    } else {
        undo_.emplace_back([table, key](State& state) { (state.*table).erase(key); });
    }
    return (state_.*table)[key];
}

World::World(const Game& game, State state) : game_(&game), state_(std::move(state)) {
    fill_defaults();
}

void World::fill_defaults() {
    for (const auto& [room_id, each_room] : game_->rooms) {
        for (const auto& [id, prop] : each_room.props) {
            if (prop.initial) state_.props.emplace((room_id + ".").append(id), *prop.initial);
        }
    }
    for (const auto& [id, character] : game_->characters) {
        if (character.home_room) state_.where.emplace(id, *character.home_room);
    }
    if (!state_.others.contains("camera")) state_.others.set("camera", resting_camera());
    if (state_.active.empty()) state_.active = game_->hero;
    for (const auto& [id, start] : game_->players) {
        if (id != game_->hero) state_.players.emplace(id, PlayerState{start.room, start.inventory});
    }
    state_.players.erase(state_.active);
}

State World::committed_state() const {
    State state = state_;
    roll_back(state);
    return state;
}

void World::roll_back() {
    roll_back(state_);
    undo_.clear();
}

void World::roll_back(State& state) const {
    std::for_each(undo_.rbegin(), undo_.rend(), [&](const auto& undo) { undo(state); });
}

const Room& World::room(const std::string& id) const {
    const Room* found = lookup(game_->rooms, id);
    if (!found) throw Error("unknown room " + in_quotes(id));
    return *found;
}

bool World::holds(const Condition& condition, const Room& context) const {
    const auto part_holds = [&](const Condition& part) { return holds(part, context); };
    const auto is_value = [&](const std::string* text) {
        return text != nullptr && *text == condition.value.text();
    };
    const std::string& subject = condition.subject;
    const Json* flag = lookup(state_.flags, subject);
    const auto reaches_value = [&] {
        return flag != nullptr && flag->is_number() && flag->as_number() >= condition.value.as_number();
    };
    using Kind = Condition::Kind;
    switch (condition.kind) {
        case Kind::all: return std::ranges::all_of(condition.parts, part_holds);
        case Kind::any: return std::ranges::any_of(condition.parts, part_holds);
        case Kind::none: return std::ranges::none_of(condition.parts, part_holds);
        case Kind::flag: return flag != nullptr && is_truthy(*flag);
        case Kind::flag_equals: return flag != nullptr && *flag == condition.value;
        case Kind::flag_at_least: return reaches_value();
        case Kind::flag_below: return !reaches_value();
        case Kind::has: return lists(state_.inventory, subject);
        case Kind::visited: return state_.visited.contains(subject) && state_.visited.at(subject) > 0;
        case Kind::room: return state_.room == subject;
        case Kind::prop: return is_value(lookup(state_.props, prop_key(context, subject)));
        case Kind::unlocked: return lists(state_.unlocked, subject);
        case Kind::seen: return state_.seen.contains(subject);
        case Kind::actor_in: return is_value(lookup(state_.where, subject));
        case Kind::player: return state_.active == subject;
        case Kind::timer: return state_.timers.contains(subject);
    }
    return false;
}

std::int64_t World::count(const std::string& counter) {
    std::int64_t& value = change(&State::counters, counter);
    return std::exchange(value, one_more(value));
}

void World::set_counter(const std::string& counter, std::int64_t value) {
    change(&State::counters, counter) = value;
}

bool World::mark_seen(const std::string& key) {
    if (state_.seen.contains(key)) return false;
    undo_.emplace_back([key](State& state) { state.seen.erase(key); });
    state_.seen.insert(key);
    return true;
}

void World::reset_camera() {
    Json& camera = *state_.others.find("camera");
    undo_.emplace_back([old = camera](State& state) { state.others.set("camera", old); });
    camera = resting_camera();
}

void World::enter(const Room& room, const Json& at) {
    if (room.id != state_.room || !at.is_null()) reset_camera();
    change(&State::room) = room.id;
    if (!at.is_null()) {
        change(&State::positions, room.id) = at;
    } else if (!state_.positions.contains(room.id)) {
        change(&State::positions, room.id) =
            JsonArray{320, 360};  // The format's entry for a room with no layout.
    }
    std::int64_t& visits = change(&State::visited, room.id);
    visits = one_more(visits);
}

PlayerState& World::change_player(const std::string& id) {
    const PlayerStart* start = lookup(game_->players, id);
    if (!start) throw Error(in_quotes(id) + " is not a playable character");
    PlayerState& player = change(&State::players, id);
    if (player.room.empty()) player = {start->room, start->inventory};
    return player;
}

bool World::switch_player(const std::string& id) {
    if (id == state_.active) return false;
    PlayerState next = std::move(change_player(id));
    state_.players.erase(id);

    PlayerState& resting = change_player(state_.active);
    resting = {.room = state_.room,
               .positions = std::exchange(change(&State::positions), std::move(next.positions))};
    if (!game_->shared_inventory) {
        resting.inventory = std::exchange(change(&State::inventory), std::move(next.inventory));
        resting.used = std::exchange(change(&State::used), std::move(next.used));
    }
    change(&State::active) = id;
    reset_camera();
    enter(room(next.room));
    return true;
}

// A step's id outlives edits to the script, so it wins over the index.
const ScriptState& World::touch(const std::string& id, const Script& script) {
    if (const ScriptState* record = lookup(state_.scripts, id)) {
        const std::string* step = step_at(script, record->pc);
        if (script.step_ids.empty() || (step ? record->step == *step : !record->step)) return *record;
    }
    ScriptState& record = change(&State::scripts, id);
    const auto named = std::ranges::find(script.step_ids, record.step.value_or(""));
    move_script(record, script, named == script.step_ids.end() ? record.pc : named - script.step_ids.begin());
    return record;
}

void World::wake_scripts(const std::string& event) {
    for (const auto& [id, script] : game_->scripts) {
        if (script.is_route) continue;
        const ScriptState& record = touch(id, script);
        if (record.done || record.off || record.pc >= std::ssize(script.commands)) continue;
        const auto* wait = std::get_if<command::WaitEvent>(&script.commands[record.pc].action);
        if (wait != nullptr && wait->event == event)
            move_script(change(&State::scripts, id), script, record.pc + 1);
    }
}

void World::end(bool keep_playing) {
    change(&State::done) = true;
    change(&State::keep_playing) = keep_playing;
}

void World::apply(const command::SetFlag& set, const Room&) {
    change(&State::flags, set.flag) = set.value.value_or(nullptr);
    if (!set.value) state_.flags.erase(set.flag);
}

void World::apply(const command::Increment& increment, const Room&) {
    Json& flag = change(&State::flags, increment.flag);
    flag = (flag.is_number() ? flag.as_number() : 0) + increment.by;
    if (!std::isfinite(flag.as_number()))
        throw Error("flag " + in_quotes(increment.flag) + " has grown too large to save");
}

void World::apply(const command::Gain& gain, const Room&) {
    if (!lists(state_.inventory, gain.item)) change(&State::inventory).push_back(gain.item);
    if (lists(state_.used, gain.item)) std::erase(change(&State::used), gain.item);
}

void World::apply(const command::Lose& lose, const Room&) {
    if (lists(state_.inventory, lose.item)) std::erase(change(&State::inventory), lose.item);
}

void World::apply(const command::Spend& spend, const Room&) {
    Ids& used = change(&State::used);
    for (const std::string& item : spend.items) append_once(used, item);
}

void World::apply(const command::Transfer& transfer, const Room&) {
    const std::string& receiver = resolve(transfer.player);
    if (game_->shared_inventory || receiver == state_.active || !lists(state_.inventory, transfer.item))
        return;
    PlayerState& player = change_player(receiver);
    std::erase(change(&State::inventory), transfer.item);
    append_once(player.inventory, transfer.item);
    if (std::erase(change(&State::used), transfer.item) > 0) append_once(player.used, transfer.item);
}

void World::apply(const command::SetProp& set, const Room& context) {
    change(&State::props, prop_key(context, set.prop)) = set.state;
}

void World::apply(const command::SetVisible& set, const Room& context) {
    change(&State::actors, context.id + "." + set.id).set("visible", set.visible);
}

void World::apply(const command::Unlock& unlock, const Room&) {
    if (!lists(state_.unlocked, unlock.place)) change(&State::unlocked).push_back(unlock.place);
}

void World::apply(const command::MoveActor& move, const Room&) {
    const Actor* actor = find_actor(room(move.room), &Actor::character, move.character);
    change(&State::where, move.character) = move.room;
    if (!actor) return;
    JsonObject& record = change(&State::actors, move.room + "." + actor->id);
    for (const std::string_view key : {"x", "y", "visible"}) record.erase(key);
    if (move.at.is_null()) return;
    record.set("x", move.at.as_array()[0]);
    record.set("y", move.at.as_array()[1]);
}

void World::apply(const command::ControlScript& control, const Room&) {
    using Control = command::ControlScript::Action;
    const Script* script = lookup(game_->scripts, control.script);
    if (!script && control.action != Control::stop)
        throw Error("unknown script " + in_quotes(control.script));
    if (script) touch(control.script, *script);
    ScriptState& record = change(&State::scripts, control.script);
    switch (control.action) {
        case Control::start: record = {}; break;
        case Control::stop: record.off = true; break;
        case Control::suspend: record.paused = true; break;
        case Control::resume: record.paused = false; break;
    }
}

void World::apply(const command::StartTimer& start, const Room&) {
    change(&State::timers, start.timer) = {start.ms, start.event};
}

void World::apply(const command::CancelTimer& cancel, const Room&) {
    change(&State::timers, cancel.timer);
    state_.timers.erase(cancel.timer);
}

void World::take_stance(const command::Present& cue, const Room& context) {
    if (cue.stance.empty()) return;
    const std::string& who = resolve(cue.who);
    if (who == state_.active) {
        if (const Json* x = cue.stance.find("x"))
            change(&State::positions, state_.room) = JsonArray{*x, *cue.stance.find("y")};
    } else if (find_actor(context, &Actor::id, who)) {
        JsonObject& record = change(&State::actors, context.id + "." + who);
        for (const auto& [key, value] : cue.stance) record.set(key, value);
    }
}

}  // namespace reality::engine
