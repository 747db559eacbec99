#include "reality/engine-core/play/run.hpp"

#include <algorithm>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::engine {
namespace {

template <typename Item>
const Item& take_first(std::span<const Item>& items) {
    const Item& first = items.front();
    items = items.subspan(1);
    return first;
}

}  // namespace

void Run::schedule_list(const Commands& commands, const Room& context) {
    stack_.emplace_back(ListFrame{commands, &context});
}

void Run::schedule_event(const std::string& event, const Room& context) {
    world_.wake_scripts(event);
    for (const Listeners* scope : {&world_.game().listeners, &context.listeners}) {
        if (const auto* listeners = lookup(*scope, event))
            stack_.emplace_back(ListenersFrame{*listeners, &context});
    }
}

void Run::schedule_opening() {
    record_.ran.emplace_back("rule:game/start");
    effects_.emplace_back(RoomEntered{world_.state().room});
    stack_.emplace_back(Sequel([this] { schedule_on_enter(world_.current_room()); }));
    schedule_list(world_.game().start.intro, world_.current_room());
}

void Run::schedule_on_enter(const Room& room) {
    if (!room.on_enter) return;
    record_.ran.push_back("rule:" + room.id + "/enter");
    schedule_list(*room.on_enter, room);
}

Turn Run::advance(const Answer* answer) {
    if (answer) {
        commands_run_ = 0;
        question_.reset();
        std::exchange(on_answer_, nullptr)(*answer);
    }
    while (!question_ && !stack_.empty()) std::visit([this](auto& frame) { step(frame); }, stack_.back());

    if (question_) return {Outcome::asking, std::exchange(effects_, {}), question_};
    return {.effects = std::move(effects_), .record = std::move(record_)};
}

void Run::step(ListFrame& frame) {
    if (frame.rest.empty() || (frame.begun && ended_)) return stack_.pop_back();
    frame.begun = true;
    execute(take_first(frame.rest), *frame.context);
}

void Run::step(BranchesFrame& frame) {
    if (frame.rest.empty()) return stack_.pop_back();
    schedule_list(take_first(frame.rest), *frame.context);
}

void Run::step(ListenersFrame& frame) {
    if (frame.rest.empty()) return stack_.pop_back();
    const Listener& listener = take_first(frame.rest);
    if (!world_.holds(listener.condition, *frame.context)) return;
    if (listener.once && !world_.mark_seen(listener.seen_key)) return;
    record_.ran.push_back(listener.ran_name);
    schedule_list(listener.commands, *frame.context);
}

void Run::step(Sequel& frame) {
    const Sequel sequel = std::move(frame);
    stack_.pop_back();
    sequel();
}

void Run::execute(const Command& command, const Room& context) {
    naming_source(command.path, [&] {
        if (stack_.size() > run_depth_max) {
            throw Error("lists and events are nested more than " + std::to_string(run_depth_max) +
                        " deep; does an event emit itself?");
        }
        if (++commands_run_ > run_commands_max)
            throw Error("one input ran more than " + std::to_string(run_commands_max) + " commands");
        std::visit([&, this](const auto& action) { this->perform(action, context); }, command.action);
    });
}

void Run::say(const std::string& who, std::string text) {
    effects_.emplace_back(Line{world_.resolve(who), std::move(text)});
}

void Run::go_to(const Room& room, const Json& at) {
    world_.enter(room, at);
    effects_.emplace_back(RoomEntered{room.id});
    schedule_on_enter(room);
}

std::size_t Run::draw_index(std::size_t count) {
    const double draw = host_.draw ? host_.draw() : 0;
    const bool in_range = draw >= 0 && draw < 1;
    if (!in_range) throw Error("the host drew a number outside [0, 1)");
    record_.draws.push_back(draw);
    return static_cast<std::size_t>(draw * static_cast<double>(count));
}

void Run::perform(const command::Say& line, const Room&) {
    say(line.who, line.text);
}

void Run::perform(const command::GoTo& go, const Room&) {
    go_to(world_.room(go.room), go.at);
}

void Run::perform(const command::SwitchPlayer& change, const Room&) {
    if (world_.switch_player(change.player)) effects_.emplace_back(RoomEntered{world_.state().room});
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
    stack_.emplace_back(Sequel([this, &end] {
        world_.end(end.keep_playing);
        effects_.emplace_back(Ending{end.sealed});
        ended_ = true;
    }));
    schedule_list(end.after, context);
}

void Run::perform(const command::If& test, const Room& context) {
    schedule_list(world_.holds(test.condition, context) ? test.then : test.otherwise, context);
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
            branch = static_cast<std::int64_t>(draw_index(size));
            if (counter != nullptr && *counter == branch) branch = (branch + 1) % size;
            world_.set_counter(block.counter, branch);
            break;
    }
    schedule_list(block.branches[branch], context);
}

void Run::perform(const command::Present& cue, const Room& context) {
    world_.take_stance(cue, context);
    effects_.emplace_back(Cue{cue.name, cue.written});
    stack_.emplace_back(BranchesFrame{cue.lists, &context});
}

void Run::perform(const command::Play& play, const Room& context) {
    const Prop* prop = lookup(context.props, play.prop);
    const auto* frame_lists = prop ? lookup(prop->animations, play.animation) : nullptr;
    if (!frame_lists) {
        throw Error("room " + in_quotes(context.id) + " has no prop " + in_quotes(play.prop) +
                    " with animation " + in_quotes(play.animation));
    }
    effects_.emplace_back(Cue{"play", JsonObject{{"play", JsonArray{play.prop, play.animation}}}});
    stack_.emplace_back(BranchesFrame{*frame_lists, &context});
}

void Run::perform(const command::Hint&, const Room& context) {
    const Game& game = world_.game();
    const auto hint = std::ranges::find_if(
        context.hints, [&](const RoomHint& candidate) { return !world_.holds(candidate.until, context); });
    const std::string index =
        hint == context.hints.end() ? "none" : std::to_string(hint - context.hints.begin());
    record_.ran.push_back("hint:" + context.id + "/" + index);
    if (hint != context.hints.end()) {
        const std::size_t turn = world_.count("hint." + context.id + "." + index);
        if (!hint->lines.empty())
            say(game.hint_voice.value_or("hero"), hint->lines[turn % hint->lines.size()]);
        return;
    }
    const auto* lines = lookup(game.fallbacks, game.fallbacks.contains("talk") ? "talk" : "look");
    const std::size_t count = lines ? lines->size() : 0;
    const std::size_t drawn = draw_index(count);
    say("hero", count > 0 ? (*lines)[drawn] : "…");
}

}  // namespace reality::engine
