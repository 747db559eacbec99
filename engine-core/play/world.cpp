#include "reality/engine-core/play/world.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::engine {
namespace {

using Ids = std::vector<std::string>;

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

Json resting_camera() {
    return JsonObject{{"x", 0}, {"follow", true}};
}

}  // namespace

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
    report_book(!game_->reports.empty());
}

// Every save of a playthrough holds the same time of its start, even one from before it had a book.
ReportBook* World::report_book(bool opens) {
    const Json* started = state_.others.find("started");
    if (opens && !state_.reports) state_.reports.emplace(started ? compact_json(*started) : "");
    return state_.reports ? &*state_.reports : nullptr;
}

State World::committed_state() const {
    State state = state_;
    roll_back(state);
    return state;
}

void World::commit() {
    undo_.clear();
    journal_.commit();
}

void World::roll_back() {
    roll_back(state_);
    undo_.clear();
    journal_.roll_back();
    warnings_.clear();
}

void World::roll_back(State& state) const {
    std::for_each(undo_.rbegin(), undo_.rend(), [&](const auto& undo) { undo(state); });
}

const Room& World::room(const std::string& id) const {
    const Room* found = lookup(game_->rooms, id);
    if (!found) throw Error("unknown room " + in_quotes(id));
    return *found;
}

bool World::holds(const Condition& condition, const Room& context, const JsonObject& values) const {
    const auto part_holds = [&](const Condition& part) { return holds(part, context, values); };
    const Json& wanted = condition.value.given(values);
    const auto is_value = [&](const std::string* text) { return text != nullptr && *text == wanted.text(); };
    const std::string& subject = condition.subject;
    const Json* flag = condition.is_about_value ? values.find(subject) : lookup(state_.flags, subject);
    const auto reaches_value = [&] {
        return flag != nullptr && flag->is_number() && wanted.is_number() &&
               flag->as_number() >= wanted.as_number();
    };
    using Kind = Condition::Kind;
    switch (condition.kind) {
        case Kind::all: return std::ranges::all_of(condition.parts, part_holds);
        case Kind::any: return std::ranges::any_of(condition.parts, part_holds);
        case Kind::none: return std::ranges::none_of(condition.parts, part_holds);
        case Kind::flag: return flag != nullptr && is_truthy(*flag);
        case Kind::flag_equals: return flag != nullptr && *flag == wanted;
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

void World::unmark_seen(const std::string& key) {
    if (state_.seen.erase(key) > 0) undo_.emplace_back([key](State& state) { state.seen.insert(key); });
}

void World::enter(const Room& room, std::optional<Point> at) {
    JsonObject event{{"room", room.id}};
    if (room.id != state_.room) event.set("from", state_.room);
    if (room.id != state_.room || at) reset_camera();
    change(&State::room) = room.id;
    if (at || !state_.positions.contains(room.id))
        change(&State::positions, room.id) = point_json(at.value_or(room.layout.entry()));
    std::int64_t& visits = change(&State::visited, room.id);
    visits = one_more(visits);
    report("roomEntered", std::move(event));
}

void World::put_player(const std::string& id, const Room& room) {
    (id == state_.active ? change(&State::room) : change_player(id).room) = room.id;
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
    change(&State::room) = room(next.room).id;
    reset_camera();
    report("playerSwitched", {{"player", id}});
    enter(current_room());
    return true;
}

void World::end(bool sealed, bool keep_playing) {
    change(&State::done) = true;
    change(&State::keep_playing) = keep_playing;
    check_objectives();
    journal_.note("endingReached", {{"ending", sealed ? "sealed" : "end"}});
    journal_.note_save();
}

void World::check_objectives(bool has_cause) {
    std::vector<const Objective*> reached;
    for (const Objective& objective : game_->objectives) {
        if (!journal_.completed().contains(objective.id) && holds(objective.done, current_room()))
            reached.push_back(&objective);
    }
    std::ranges::stable_sort(reached, std::greater(), &Objective::ancestors);
    for (const Objective* objective : reached) journal_.complete(objective->id, has_cause);
}

void World::report(std::string kind, JsonObject fields) {
    journal_.note(std::move(kind), std::move(fields));
    check_objectives(true);
}

void World::warn(std::string line) {
    if (!lists(warnings_, line)) warnings_.push_back(std::move(line));
}

void World::set_flag(const std::string& name, const Json& value) {
    const Json* old = lookup(state_.flags, name);
    if (old ? *old == value : value.is_null()) return;
    change(&State::flags, name) = value;
    if (value.is_null()) state_.flags.erase(name);
    report("flagChanged", {{"flag", name}, {"value", value}});
}

void World::add_to_flag(const std::string& name, double amount) {
    const Json* flag = lookup(state_.flags, name);
    const double sum = (flag != nullptr && flag->is_number() ? flag->as_number() : 0) + amount;
    if (!std::isfinite(sum)) throw Error("flag " + in_quotes(name) + " has grown too large to save");
    set_flag(name, sum);
}

void World::apply(const command::Gain& gain, const Room&) {
    if (lists(state_.used, gain.item)) std::erase(change(&State::used), gain.item);
    if (is_held(gain.item)) return;
    change(&State::inventory).push_back(gain.item);
    report("itemAcquired", {{"item", gain.item}});
}

void World::apply(const command::Lose& lose, const Room&) {
    if (!is_held(lose.item)) return;
    std::erase(change(&State::inventory), lose.item);
    report("itemLost", {{"item", lose.item}});
}

void World::apply(const command::Spend& spend, const Room&) {
    Ids& used = change(&State::used);
    for (const std::string& item : spend.items) append_once(used, item);
}

void World::apply(const command::Transfer& transfer, const Room&) {
    // Where a player has the id "hero", that player is meant, and not whoever is active.
    const bool is_named = game_->players.contains(transfer.player);
    hand_over(transfer.item, is_named ? transfer.player : resolve(transfer.player));
}

void World::hand_over(const std::string& item, const std::string& receiver) {
    if (game_->shared_inventory || receiver == state_.active || !is_held(item)) return;
    PlayerState& player = change_player(receiver);
    std::erase(change(&State::inventory), item);
    append_once(player.inventory, item);
    if (std::erase(change(&State::used), item) > 0) append_once(player.used, item);
    report("itemLost", {{"item", item}, {"player", state_.active}});
    report("itemAcquired", {{"item", item}, {"player", receiver}});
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
    const Actor* actor = room(move.room).actor_of(move.character);
    change(&State::where, move.character) = move.room;
    if (!actor) return;
    JsonObject& record = change(&State::actors, move.room + "." + actor->id);
    for (const std::string_view key : {"x", "y", "visible"}) record.erase(key);
    if (const std::optional<Point> at = entry_point(room(move.room), move.at)) {
        record.set("x", at->x);
        record.set("y", at->y);
    }
}

}  // namespace reality::engine
