#include "reality/engine-core/solver/state_keys.hpp"

#include <algorithm>
#include <bit>

#include "reality/engine-core/play/routes.hpp"

// A key is a row of lists. Each of a list's items begins with a text, whose number is never 0, and 0 ends the
// list.
namespace reality::engine {

void StateKeys::add_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) key_ += static_cast<char>(number | 0x80);
    key_ += static_cast<char>(number);
}

void StateKeys::add_text(const std::string& text) {
    add_number(
        text_numbers_.try_emplace(text, static_cast<std::uint32_t>(text_numbers_.size() + 1)).first->second);
}

void StateKeys::add_listed(const std::vector<std::string>& ids, const IdSet& relevant) {
    std::vector<std::string> sorted = ids;
    std::ranges::sort(sorted);
    for (const std::string& id : sorted) {
        if (relevant.contains(id)) add_text(id);
    }
    add_number(0);
}

// A number that moves one way only, and has passed all that it is compared with, can make no further
// difference.
void StateKeys::add_flag(const Json& value, const NumberUse& use) {
    enum Kind { no, yes, text, number, above_all, below_all };
    if (value.is_bool()) return add_number(value.as_bool() ? yes : no);
    if (value.is_string()) {
        add_number(text);
        return add_text(value.as_string());
    }
    const bool is_open = relevance_->compares_with_values;
    if (!is_open && !use.falls && value.as_number() > use.most_compared) return add_number(above_all);
    if (!is_open && !use.rises && value.as_number() < use.least_compared) return add_number(below_all);
    add_number(number);
    add_number(std::bit_cast<std::uint64_t>(value.as_number()));
}

void StateKeys::add_scene(const State& state) {
    for (const auto& [key, value] : state.props) {
        if (!relevance_->props.contains(without_room(key))) continue;
        add_text(key);
        add_text(value);
    }
    add_number(0);
    for (const auto& [key, record] : state.actors) {
        const Json* shown = record.find("visible");
        if (shown == nullptr || !relevance_->shown.contains(without_room(key))) continue;
        add_text(key);
        add_number(shown->as_bool() ? 1 : 0);
    }
    add_number(0);
    for (const auto& [character, room] : state.where) {
        if (!relevance_->moving_characters.contains(character)) continue;
        add_text(character);
        add_text(room);
    }
    add_number(0);
    for (const std::string& room : relevance_->visited) add_number(state.visited.contains(room) ? 1 : 0);
}

void StateKeys::add_progress(const State& state) {
    for (const auto& [name, count] : state.counters) {
        const CounterUse* use = lookup(relevance_->counters, name);
        if (!use) continue;
        add_text(name);
        add_number(count < use->steady_from ? count
                                            : use->steady_from + (count - use->steady_from) % use->period);
    }
    add_number(0);
    for (const std::string& mark : state.seen) {
        if (relevance_->seen.contains(mark)) add_text(mark);
    }
    add_number(0);
    for (const auto& [id, timer] : state.timers) {
        if (!relevance_->timers.contains(id)) continue;
        add_text(id);
        add_text(timer.event);
    }
    add_number(0);
    static const ScriptState untouched;
    for (const std::string& id : relevance_->scripts) {
        const ScriptState& record = state.scripts.contains(id) ? state.scripts.at(id) : untouched;
        const RouteProgress route = RouteProgress::of(record);
        std::uint64_t marks = record.pc;
        for (const bool mark : {record.done, record.off, record.paused, record.others.contains("route"),
                                route.has_begun, route.is_blocked, !route.pending.empty()})
            marks = marks << 1 | (mark ? 1 : 0);
        add_number(marks);
    }
}

std::string StateKeys::key_of(const State& state, const Outlooks::Outlook& outlook, std::string_view extra) {
    relevance_ = &outlook.relevance;
    key_.clear();
    add_number(outlook.number);
    add_number(state.done ? 1 : 0);
    add_text(state.active);
    add_number(regions_.number_of(state.room));
    add_listed(state.inventory, relevance_->items);
    for (const auto& [id, player] : state.players) {
        add_text(id);
        add_number(regions_.number_of(player.room));
        add_listed(player.inventory, relevance_->items);
    }
    add_number(0);
    add_listed(state.unlocked, relevance_->places);
    for (const auto& [name, value] : state.flags) {
        const NumberUse* use = lookup(relevance_->flags, name);
        if (!use) continue;
        add_text(name);
        add_flag(value, *use);
    }
    add_number(0);
    add_scene(state);
    add_progress(state);
    return key_.append(extra);
}

}  // namespace reality::engine
