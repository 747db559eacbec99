#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/marks.hpp"
#include "reality/engine-core/play/run.hpp"

// The commands that do more than change the state, and ask nothing.
namespace reality::engine {

void Run::perform(const command::Say& line, const Room&) {
    say(line.who, line.text);
}

void Run::perform(const command::SetFlag& set, const Room&) {
    world_.set_flag(set.flag, set.value.given(signal_values()));
}

void Run::perform(const command::Increment& increment, const Room&) {
    if (const Json& amount = increment.by.given(signal_values()); amount.is_number())
        world_.add_to_flag(increment.flag, amount.as_number());
}

void Run::perform(const command::GoTo& go, const Room&) {
    go_to(world_.room(go.room), go.at);
}

void Run::perform(const command::SwitchPlayer& change, const Room&) {
    if (world_.switch_player(change.player)) effects_.emplace_back(RoomEntered{world_.state().room});
}

void Run::perform(const command::ControlScript& control, const Room& context) {
    world_.apply(control, context);
    if (control.action != command::ControlScript::Action::start) return;
    restarted_.insert(control.script);
    // A script that restarts itself must not then move past its first command.
    std::erase_if(stack_, [&](const Frame& each) {
        const auto* next = std::get_if<frame::NextStep>(&each);
        return next != nullptr && next->script == control.script;
    });
}

void Run::perform(const command::Emit& emit, const Room& context) {
    schedule_event(emit.event, context);
}

void Run::perform(const command::Custom& custom, const Room& context) {
    const Commands* commands = lookup(world_.game().custom_commands, custom.name);
    if (!commands) throw Error("custom command " + in_quotes(custom.name) + " is not in extensions.commands");
    effects_.emplace_back(Cue{"custom", custom.written});
    schedule_list(*commands, context);
}

void Run::perform(const command::End& end, const Room& context) {
    stack_.emplace_back(frame::Ending{end.sealed, end.keep_playing});
    schedule_list(end.after, context);
}

void Run::perform(const command::If& test, const Room& context) {
    schedule_list(holds(test.condition, context) ? test.then : test.otherwise, context);
}

void Run::perform(const command::Counted& block, const Room& context) {
    using Order = command::Counted::Order;
    const std::int64_t* counter = lookup(world_.state().counters, block.counter);
    const std::int64_t size = std::ssize(block.branches);
    std::int64_t branch = 0;
    switch (block.order) {
        case Order::once:
            if (counter != nullptr && *counter > 0) return;
            world_.set_counter(block.counter, 1);
            break;
        case Order::nth: branch = std::min(world_.count(block.counter), size - 1); break;
        case Order::cycle: branch = world_.count(block.counter) % size; break;
        case Order::random:
            branch = static_cast<std::int64_t>(host_.pick_branch ? host_.pick_branch(block)
                                                                 : draw_index(block.branches.size()));
            if (host_.pick_branch)
                record().draws.push_back((static_cast<double>(branch) + 0.5) / static_cast<double>(size));
            if (counter != nullptr && *counter == branch) branch = (branch + 1) % size;
            world_.set_counter(block.counter, branch);
            break;
    }
    schedule_list(block.branches[static_cast<std::size_t>(branch)], context);
}

void Run::perform(const command::Present& cue, const Room& context) {
    const std::string who = world_.resolve(cue.who);
    const bool has_layouts = world_.game().has_layouts;
    const std::optional<Point> to =
        has_layouts && !cue.target.empty() ? world_.approach_point(context, cue.target) : cue.to;
    if (has_layouts && !cue.target.empty() && !to)
        throw Error("the layout of room " + in_quotes(context.id) + " has no place for " +
                    in_quotes(cue.target));
    Json shown = cue.written;
    if (to && cue.name == "walk" && has_layouts) {
        shown.as_object().set("to", point_json(*to));
        shown.as_object().set("ms", walk(who, context, *to));
    } else if (to) {
        world_.move(who, context, *to);
        if (host_.clock != nullptr && cue.name == "place")
            host_.clock->set_anchor(who == world_.state().active ? world_.current_room() : context, who, *to);
    }
    world_.take_stance(who, context, cue.stance);
    charge(cue_ms(cue.name, cue.written));
    effects_.emplace_back(Cue{cue.name, std::move(shown)});
    if (cue.name == "cutscene") {
        skipping_ = false;
        stack_.emplace_back(frame::LeaveCutscene{});
    }
    schedule_lists(cue.lists, context);
}

void Run::perform(const command::Play& play, const Room& context) {
    const Prop* prop = lookup(context.props, play.prop);
    const auto* frame_lists = prop ? lookup(prop->animations, play.animation) : nullptr;
    if (!frame_lists) {
        throw Error("room " + in_quotes(context.id) + " has no prop " + in_quotes(play.prop) +
                    " with animation " + in_quotes(play.animation));
    }
    effects_.emplace_back(Cue{"play", JsonObject{{"play", JsonArray{play.prop, play.animation}}}});
    schedule_lists(*frame_lists, context);
}

void Run::perform(const command::Report& report, const Room&) {
    const ValueDeclarations* declared = lookup(world_.game().reports, report.report);
    if (!declared) throw Error("report " + in_quotes(report.report) + " is not in reality.reports");
    JsonObject given;
    for (const auto& [name, flag, operand] : report.values) {
        const Json* value =
            flag.empty() ? &operand.given(signal_values()) : lookup(world_.state().flags, flag);
        if (value) given.set(name, *value);
    }
    JsonObject values = nearest_values(given, *declared);
    world_.journal().note("reportMade", {{"report", report.report}, {"values", values}});
    outgoing_.reports.emplace_back(report.report, std::move(values));
}

// Behind a guide the signal has been saved already, and the bridge may have been told so.
void Run::perform(const command::Decline&, const Room&) {
    const auto* signal = std::get_if<SignalInput>(&open_.back().entry.input);
    if (signal == nullptr || open_.back().index != input_index_) return;
    outgoing_.is_declined = true;
    world_.unmark_seen(signal_seen_key(signal->signal));
}

void Run::perform(const command::Hint&, const Room& context) {
    const Game& game = world_.game();
    const auto hint = std::ranges::find_if(
        context.hints, [&](const RoomHint& candidate) { return !world_.holds(candidate.until, context); });
    const std::string index =
        hint == context.hints.end() ? "none" : std::to_string(hint - context.hints.begin());
    record().ran.push_back("hint:" + context.id + "/" + index);
    if (hint != context.hints.end()) {
        const std::uint64_t turn = world_.count("hint." + context.id + "." + index);
        if (!hint->lines.empty())
            say(game.hint_voice.value_or("hero"), hint->lines[turn % hint->lines.size()]);
        return;
    }
    fall_back("talk");
}

}  // namespace reality::engine
