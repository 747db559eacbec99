#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/world.hpp"

// The rules of `World` for scripts and timers.
namespace reality::engine {
namespace {

const std::string* step_at(const Script& script, std::int64_t pc) {
    return pc < std::ssize(script.step_ids) ? &script.step_ids[static_cast<std::size_t>(pc)] : nullptr;
}

// A step's id outlives edits to the script, so it wins over the index.
std::int64_t position_in(const Script& script, const ScriptState& record) {
    if (!record.step) return record.pc;
    if (const std::string* step = step_at(script, record.pc); step != nullptr && *step == *record.step)
        return record.pc;
    const auto named = std::ranges::find(script.step_ids, *record.step);
    return named == script.step_ids.end() ? record.pc : named - script.step_ids.begin();
}

}  // namespace

void move_script(ScriptState& record, const Script& script, std::int64_t pc) {
    const std::string* step = step_at(script, pc);
    record.pc = pc;
    record.step = step ? std::optional(*step) : std::nullopt;
}

const ScriptState& World::touch(const std::string& id, const Script& script) {
    if (const ScriptState* record = lookup(state_.scripts, id)) {
        const std::string* step = step_at(script, record->pc);
        if (script.step_ids.empty() || (step ? record->step == *step : !record->step)) return *record;
    }
    ScriptState& record = change(&State::scripts, id);
    move_script(record, script, position_in(script, record));
    return record;
}

void World::wake_scripts(const std::string& event) {
    for (const auto& [id, script] : game_->scripts) {
        if (script.route) continue;
        const ScriptState& record = touch(id, script);
        if (record.done || record.off || record.pc >= std::ssize(script.commands)) continue;
        const auto* wait =
            std::get_if<command::WaitEvent>(&script.commands[static_cast<std::size_t>(record.pc)].action);
        if (wait != nullptr && wait->event == event) advance_script(id);
    }
}

ScriptMove World::next_move(const std::string& id, const Script& script) const {
    using Kind = ScriptMove::Kind;
    const ScriptState* record = lookup(state_.scripts, id);
    if (state_.done || (record != nullptr && (record->off || record->done || record->paused))) return {};
    const std::int64_t pc = record ? position_in(script, *record) : 0;
    if (!holds(script.condition, current_room())) return {pc == 0 ? Kind::none : Kind::rewind};
    if (pc >= std::ssize(script.commands)) return {script.loops ? Kind::rewind : Kind::finish};

    const Command& next = script.commands[static_cast<std::size_t>(pc)];
    if (const auto* wait = std::get_if<command::WaitUntil>(&next.action))
        return {holds(wait->condition, current_room()) ? Kind::pass : Kind::none};
    if (std::holds_alternative<command::WaitEvent>(next.action)) return {};
    return {Kind::command, &next};
}

void World::make_move(const std::string& id, const Script& script, ScriptMove::Kind kind) {
    touch(id, script);
    if (kind == ScriptMove::Kind::rewind) move_script(change(&State::scripts, id), script, 0);
    if (kind == ScriptMove::Kind::finish) change(&State::scripts, id).done = true;
    if (kind == ScriptMove::Kind::pass) advance_script(id);
}

void World::advance_script(const std::string& id) {
    const Script* script = lookup(game_->scripts, id);
    if (!script) return;  // A save named it, and the game has dropped it since.
    ScriptState& record = change(&State::scripts, id);
    move_script(record, *script, std::min(record.pc + 1, safe_integer_max));
}

void World::apply(const command::ControlScript& control, const Room&) {
    using Control = command::ControlScript::Action;
    const Script* script = lookup(game_->scripts, control.script);
    if (!script && control.action != Control::stop)
        throw Error("unknown script " + in_quotes(control.script));
    if (script) touch(control.script, *script);
    if (script != nullptr && script->route &&
        (control.action == Control::start || control.action == Control::resume))
        return set_off(control.script, *script, control.action == Control::start);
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

void World::run_timers_down(std::int64_t ms) {
    for (auto& [id, timer] : state_.timers) timer.left_ms -= std::min(ms, timer.left_ms);
}

}  // namespace reality::engine
