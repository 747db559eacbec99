#include "reality/engine-core/play/run.hpp"

#include <algorithm>
#include <utility>

#include "reality/codec/error.hpp"

namespace reality::engine {
namespace {

template <typename Item>
const Item& take_first(std::span<const Item>& items) {
    const Item& first = items.front();
    items = items.subspan(1);
    return first;
}

/// Whether the journal notes a save when the input ends.
bool is_a_run(const Input& input) {
    return !std::holds_alternative<input::Step>(input) && !std::holds_alternative<input::Enter>(input) &&
           !std::holds_alternative<input::Ticks>(input) && !std::holds_alternative<input::RouteDo>(input);
}

}  // namespace

std::optional<std::string> Run::begin(OpenEntry entry) {
    before_ = {stack_, open_, generator_};
    input_index_ = entry.index;
    restarted_.clear();
    outgoing_ = {};
    ended_ = world_.state().done;
    objection_.reset();
    has_followed_rule_ = false;
    if (entry.given) {
        entry.entry.record.skip_at = entry.given->skip_at;
        entry.entry.record.ticks = entry.given->ticks;
    } else if (world_.ticks() > 0 && !world_.game().routes.empty()) {
        entry.entry.record.ticks = {world_.ticks()};  // Live, an input takes no time.
    }
    open_.push_back(std::move(entry));
    stack_.emplace_back(frame::CloseEntry{});
    catch_up();
    return std::visit([this](const auto& input) { return this->start(input); }, open_.back().entry.input);
}

Turn Run::advance(const Answer* answer) {
    if (answer) {
        commands_run_ = 0;
        question_.reset();
        std::exchange(on_answer_, nullptr)(*answer);
    }
    while (!question_ && !stack_.empty() && (ended_ || guide() == nullptr))
        std::visit([this](auto& top) { this->step(top); }, stack_.back());

    Turn turn{.effects = std::exchange(effects_, {}),
              .question = question_,
              .failures = world_.take_warnings(),
              .changed = true};
    if (question_) {
        turn.outcome = Outcome::asking;
        return turn;
    }
    for (const auto* entries : {&closed_, &open_}) {
        const auto own = std::ranges::find(*entries, input_index_, &OpenEntry::index);
        if (own != entries->end()) turn.record = own->entry.record;
    }
    return turn;
}

std::vector<OpenEntry> Run::commit() {
    std::vector<OpenEntry> played = std::exchange(closed_, {});
    played.insert(played.end(), open_.begin(), open_.end());
    end_input();
    return played;
}

void Run::abandon() {
    if (!open_.empty()) abandoned_record_ = std::move(record());
    stack_ = std::move(before_.stack);
    open_ = std::move(before_.open);
    generator_ = before_.generator;
    closed_.clear();
    effects_.clear();
    restarted_.clear();
    question_.reset();
    on_answer_ = nullptr;
    end_input();
}

void Run::end_input() {
    if (stack_.empty()) scripted_.clear();
    spoken_.clear();
    commands_run_ = 0;
    skipping_ = false;
}

void Run::leave_session() {
    open_.clear();
    std::erase_if(stack_, [](const Frame& each) { return std::holds_alternative<frame::CloseEntry>(each); });
    for (Frame& each : stack_) {
        if (auto* waiting = std::get_if<frame::Guide>(&each)) waiting->adopted = true;
    }
}

const command::Guide* Run::guide() const {
    const auto* waiting = stack_.empty() ? nullptr : std::get_if<frame::Guide>(&stack_.back());
    return waiting ? &waiting->wanted() : nullptr;
}

void Run::schedule_list(const Commands& commands, const Room& context) {
    stack_.emplace_back(frame::List{commands, &context});
}

void Run::schedule_lists(const std::vector<Commands>& branches, const Room& context) {
    std::for_each(branches.rbegin(), branches.rend(),
                  [&](const Commands& list) { schedule_list(list, context); });
}

void Run::schedule_event(const std::string& event, const Room& context) {
    world_.wake_scripts(event);
    for (const Listeners* scope : {&world_.game().listeners, &context.listeners}) {
        if (const auto* listeners = lookup(*scope, event))
            stack_.emplace_back(frame::Listeners{*listeners, &context});
    }
}

void Run::schedule_on_enter(const Room& room) {
    if (!room.on_enter) return;
    record().ran.push_back("rule:" + room.id + "/enter");
    schedule_list(*room.on_enter, room);
}

void Run::step(frame::List& list) {
    if (list.rest.empty() || (list.begun && ended_)) return stack_.pop_back();
    list.begun = true;
    execute(take_first(list.rest), *list.context);
}

void Run::step(frame::Listeners& listeners) {
    if (listeners.rest.empty()) return stack_.pop_back();
    const Listener& listener = take_first(listeners.rest);
    if (!holds(listener.condition, *listeners.context)) return;
    if (listener.once && !world_.mark_seen(listener.seen_key)) return;
    record().ran.push_back(listener.ran_name);
    schedule_list(listener.commands, *listeners.context);
}

// Reached only when the game has ended over a guide, whose action can then never come.
void Run::finish(const frame::Guide&) {
    std::erase_if(stack_, [](const Frame& each) { return !std::holds_alternative<frame::CloseEntry>(each); });
}

void Run::finish(const frame::EnterAfterIntro&) {
    world_.check_objectives();
    world_.journal().note_save();
    schedule_on_enter(world_.current_room());
}

void Run::finish(const frame::Ending& ending) {
    world_.end(ending.sealed, ending.keep_playing);
    effects_.emplace_back(Ending{ending.sealed});
    ended_ = true;
}

void Run::finish(const frame::NextStep& next) {
    world_.advance_script(next.script);
}

void Run::finish(const frame::LeaveCutscene&) {
    skipping_ = false;
}

void Run::finish(const frame::CloseEntry&) {
    catch_up(true);
    SessionEntry& entry = open_.back().entry;
    if (stack_.empty()) {
        world_.check_objectives();
        if (is_a_run(entry.input)) world_.journal().note_save();
    }
    auto& results = entry.record.minigame_results;
    while (!results.empty() && results.back().empty()) results.pop_back();
    if (host_.records_session) entry.digest = state_digest(world_.state());
    closed_.push_back(std::move(open_.back()));
    open_.pop_back();
}

void Run::execute(const Command& command, const Room& context) {
    OpenEntry& open = open_.back();
    if (open.entry.record.skip_at == open.commands_begun++) skipping_ = true;
    command_ = &command;
    catch_up();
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
    charge(line_ms);
}

std::int64_t Run::walk(const std::string& who, const Room& context, Point to) {
    const bool is_active = who == world_.state().active;
    const Room& room = is_active ? world_.current_room() : context;
    if (host_.clock) {
        charge(walk_ms(host_.clock->anchor(room, who, is_active), to));
        host_.clock->set_anchor(room, who, to);
    }
    const Point from =
        is_active ? world_.position() : world_.footing_of_actor(room, who).value_or(Footing{to}).at;
    world_.move(who, context, to);
    return walk_ms(from, to);
}

bool Run::is_in_cutscene() const {
    return std::ranges::any_of(
        stack_, [](const Frame& each) { return std::holds_alternative<frame::LeaveCutscene>(each); });
}

void Run::charge(std::int64_t ms) {
    if (host_.clock != nullptr && !(skipping_ && is_in_cutscene())) host_.clock->charge(ms, is_in_cutscene());
}

void Run::catch_up(bool is_closing) {
    OpenEntry& open = open_.back();
    if (open.given == nullptr || open.given->ticks.empty()) return;
    const std::vector<std::int64_t>& ticks = open.given->ticks;
    IdSet held;
    for (const OpenEntry& each : open_) held.insert(each.held);
    world_.tick_routes(
        (is_closing || open.ticks_taken >= ticks.size() ? ticks.back() : ticks[open.ticks_taken++]) -
            world_.ticks(),
        held);
}

const JsonObject& Run::signal_values() const {
    static const JsonObject none;
    const auto nearest = std::find_if(stack_.rbegin(), stack_.rend(), [](const Frame& each) {
        return std::holds_alternative<frame::Values>(each) || std::holds_alternative<frame::CloseEntry>(each);
    });
    const auto* signal = nearest == stack_.rend() ? nullptr : std::get_if<frame::Values>(&*nearest);
    return signal ? signal->values : none;
}

void Run::go_to(const Room& room, const Json& at) {
    const std::optional<Point> entry = world_.entry_point(room, at);
    world_.enter(room, entry);
    if (host_.clock != nullptr && entry) host_.clock->set_anchor(room, world_.state().active, *entry);
    effects_.emplace_back(RoomEntered{room.id});
    schedule_on_enter(room);
}

std::size_t Run::draw_index(std::size_t count) {
    const InputRecord* given = open_.back().given;
    double draw = 0;
    if (host_.draw) {
        draw = host_.draw();
    } else if (generator_) {
        draw = generator_->draw();
    } else if (given != nullptr && record().draws.size() < given->draws.size()) {
        draw = given->draws[record().draws.size()];
    }
    const bool in_range = draw >= 0 && draw < 1;
    if (!in_range) throw Error("the host drew a number outside [0, 1)");
    record().draws.push_back(draw);
    return static_cast<std::size_t>(draw * static_cast<double>(count));
}

}  // namespace reality::engine
