#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/play/marks.hpp"
#include "reality/engine-core/play/run.hpp"

namespace reality::engine {
namespace {

template <typename Kind>
bool has_frame(const Stack& stack) {
    return std::ranges::any_of(stack, [](const Frame& each) { return std::holds_alternative<Kind>(each); });
}

/// The next answer of that kind. A recording that has run out gives the default.
Answer recorded_answer(Question::Kind kind, const InputRecord& given, const InputRecord& taken) {
    if (kind == Question::Kind::map) {
        if (taken.maps.size() < given.maps.size()) return {.value = given.maps[taken.maps.size()]};
    } else if (kind == Question::Kind::minigame) {
        const std::size_t next = taken.minigame_results.size();
        if (next < given.minigame_results.size()) return {.value = given.minigame_results[next]};
    } else if (taken.picks.size() < given.picks.size()) {
        return {.pick = given.picks[taken.picks.size()]};
    }
    return {};
}

}  // namespace

bool Run::offer(DialogueMode mode, const std::string& key) {
    if (mode == DialogueMode::always) return true;
    const std::string mark = dialogue_key(mode, key, world_.state().active);
    if (mode == DialogueMode::show_once || mode == DialogueMode::show_once_ever)
        return world_.mark_seen(mark);
    return !world_.state().seen.contains(mark) && !spoken_.contains(mark);
}

void Run::mark_picked(DialogueMode mode, const std::string& key) {
    if (mode == DialogueMode::always) return;
    const std::string mark = dialogue_key(mode, key, world_.state().active);
    if (mode == DialogueMode::temporary_once) {
        spoken_.insert(mark);
    } else {
        world_.mark_seen(mark);
    }
}

void Run::ask(Question question, std::function<void(const Answer&)> on_answer) {
    if (const InputRecord* given = open_.back().given) {
        catch_up();
        return on_answer(recorded_answer(question.kind, *given, record()));
    }
    if (!host_.answers_questions) return on_answer({});
    question_ = std::move(question);
    on_answer_ = std::move(on_answer);
}

void Run::ask_menu(Question menu, std::function<void(std::size_t)> on_pick) {
    const std::size_t last = menu.options.size() - 1;
    ask(std::move(menu), [this, last, on_pick = std::move(on_pick)](const Answer& answer) {
        record().picks.push_back(std::min(answer.pick.value_or(last), last));
        on_pick(record().picks.back());
    });
}

void Run::perform(const command::Choice& choice, const Room& context) {
    Question menu{Question::Kind::choice};
    std::vector<const command::Option*> offered;
    for (const auto& option : choice.options) {
        if (!holds(option.condition, context)) continue;
        if (option.once && world_.state().seen.contains(option_seen_key(option, context))) continue;
        if (!offer(option.mode, option_seen_key(option, context))) continue;
        offered.push_back(&option);
        menu.options.push_back(option.text);
    }
    if (offered.empty()) return;
    ask_menu(std::move(menu), [this, offered, &context](std::size_t pick) {
        const command::Option& option = *offered[pick];
        if (option.once) world_.mark_seen(option_seen_key(option, context));
        mark_picked(option.mode, option_seen_key(option, context));
        if (!option.is_on_screen) say("hero", option.text);
        schedule_list(option.commands, context);
    });
}

void Run::perform(const command::Talk& talk, const Room& context) {
    if (!has_frame<frame::Conversation>(stack_)) spoken_.clear();
    converse(talk.actor, context);
}

void Run::finish(const frame::Conversation& talk) {
    if (!ended_ && world_.state().room == talk.room) converse(talk.actor, *talk.context);
}

void Run::finish(const frame::MarkSeen& mark) {
    world_.mark_seen(mark.key);
    world_.check_objectives();
}

void Run::converse(const std::string& actor, const Room& context) {
    const GlobalTalk& global = world_.game().global_talk;
    Question menu{Question::Kind::talk, actor};
    std::vector<const Topic*> offered;
    if (const auto* topics = lookup(context.topics, actor)) {
        for (const Topic& topic : *topics) {
            if (!holds(topic.condition, context) || !offer(topic.mode, topic.seen_key)) continue;
            offered.push_back(&topic);
            menu.options.push_back(topic.text);
        }
    }
    if (global.hug) menu.options.push_back(*global.hug);
    const std::size_t goodbye = menu.options.size();
    menu.options.push_back(global.bye);

    ask_menu(std::move(menu), [this, offered, goodbye, &global, actor, &context](std::size_t pick) {
        if (pick == goodbye) {
            if (global.bye_line) say("hero", *global.bye_line);
            return;
        }
        stack_.emplace_back(frame::Conversation{actor, &context, world_.state().room});
        if (pick < offered.size()) return discuss(*offered[pick], context);
        hug(actor, context);
    });
}

void Run::discuss(const Topic& topic, const Room& context) {
    record().ran.push_back(topic.ran_name);
    say("hero", topic.text);
    mark_picked(topic.mode, topic.seen_key);
    stack_.emplace_back(frame::MarkSeen{topic.seen_key});
    schedule_list(topic.commands, context);
}

void Run::hug(const std::string& actor_id, const Room& context) {
    const Game& game = world_.game();
    say("hero", game.global_talk.hug.value_or(""));
    const Actor* actor = context.actor(actor_id);
    const Character* character = actor ? lookup(game.characters, actor->character) : nullptr;
    // quest'n'click has a stock reply for a character without one.
    character != nullptr && character->hug ? say(actor_id, *character->hug) : charge(line_ms);
}

void Run::perform(const command::OpenMap&, const Room&) {
    ask({.kind = Question::Kind::map, .options = world_.state().unlocked}, [this](const Answer& answer) {
        record().maps.push_back(answer.value);
        const Place* place = answer.value ? lookup(world_.game().places, *answer.value) : nullptr;
        if (place != nullptr && !lists(world_.state().unlocked, *answer.value))
            objection_ = "place " + in_quotes(*answer.value) + " is locked";
        if (place) go_to(world_.room(place->room), {});
    });
}

void Run::perform(const command::Minigame& minigame, const Room& context) {
    record().ran.push_back("minigame:" + minigame.id);
    ask({Question::Kind::minigame, minigame.id, {}, minigame.params},
        [this, &minigame, &context](const Answer& answer) {
            record().minigame_results.push_back(answer.value.value_or(""));
            if (answer.value && !answer.value->empty())
                world_.set_flag("minigame." + minigame.id, *answer.value);
            schedule_list(minigame.then, context);
        });
}

void Run::perform(const command::Guide& guide, const Room&) {
    if (skipping_ && is_in_cutscene()) return;
    say("hero", guide.text);
    if (world_.state().done) return;
    const InputRecord* given = open_.back().given;
    if (given ? given->unguided : !host_.answers_questions) {
        record().unguided = true;
    } else {
        stack_.emplace_back(frame::Guide{command_});
    }
}

}  // namespace reality::engine
