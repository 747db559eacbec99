#include <algorithm>

#include "reality/engine-core/play/run.hpp"

namespace reality::engine {
namespace {

std::string option_seen_key(const command::Option& option, const Room& context) {
    return "choice." + option.id.value_or(context.id + "." + option.text);
}

}  // namespace

void Run::ask(Question question, std::function<void(const Answer&)> on_answer) {
    if (!host_.answers_questions) return on_answer({});
    question_ = std::move(question);
    on_answer_ = std::move(on_answer);
}

void Run::ask_menu(Question menu, std::function<void(std::size_t)> on_pick) {
    const std::size_t last = menu.options.size() - 1;
    ask(std::move(menu), [this, last, on_pick = std::move(on_pick)](const Answer& answer) {
        record_.picks.push_back(std::min(answer.pick.value_or(last), last));
        on_pick(record_.picks.back());
    });
}

void Run::perform(const command::Choice& choice, const Room& context) {
    Question menu{Question::Kind::choice};
    std::vector<const command::Option*> offered;
    for (const auto& option : choice.options) {
        if (!world_.holds(option.condition, context)) continue;
        if (option.once && world_.state().seen.contains(option_seen_key(option, context))) continue;
        offered.push_back(&option);
        menu.options.push_back(option.text);
    }
    if (offered.empty()) return;
    ask_menu(std::move(menu), [this, offered, &context](std::size_t pick) {
        const command::Option& option = *offered[pick];
        if (option.once) world_.mark_seen(option_seen_key(option, context));
        say("hero", option.text);
        schedule_list(option.commands, context);
    });
}

void Run::perform(const command::Talk& talk, const Room& context) {
    const GlobalTalk& global = world_.game().global_talk;
    Question menu{Question::Kind::talk, talk.actor};
    std::vector<const Topic*> offered;
    if (const auto* topics = lookup(context.topics, talk.actor)) {
        for (const Topic& topic : *topics) {
            if (!world_.holds(topic.condition, context)) continue;
            offered.push_back(&topic);
            menu.options.push_back(topic.text);
        }
    }
    if (global.hug) menu.options.push_back(*global.hug);
    const std::size_t goodbye = menu.options.size();
    menu.options.push_back(global.bye);

    ask_menu(std::move(menu), [this, offered, goodbye, &global, &talk, &context](std::size_t pick) {
        if (pick == goodbye) {
            if (global.bye_line) say("hero", *global.bye_line);
            return;
        }
        stack_.emplace_back(Sequel([this, &talk, &context, room = world_.state().room] {
            if (!ended_ && world_.state().room == room) perform(talk, context);
        }));
        if (pick < offered.size()) return discuss(*offered[pick], context);
        hug(talk.actor, context);
    });
}

void Run::discuss(const Topic& topic, const Room& context) {
    record_.ran.push_back(topic.ran_name);
    say("hero", topic.text);
    stack_.emplace_back(Sequel([this, &topic] { world_.mark_seen(topic.seen_key); }));
    schedule_list(topic.commands, context);
}

void Run::hug(const std::string& actor_id, const Room& context) {
    const Game& game = world_.game();
    say("hero", game.global_talk.hug.value_or(""));
    const auto actor = std::ranges::find(context.actors, actor_id, &Actor::id);
    const Character* character =
        actor == context.actors.end() ? nullptr : lookup(game.characters, actor->character);
    if (character != nullptr && character->hug) say(actor_id, *character->hug);
}

void Run::perform(const command::OpenMap&, const Room&) {
    ask({.kind = Question::Kind::map, .options = world_.state().unlocked}, [this](const Answer& answer) {
        record_.maps.push_back(answer.value);
        const Place* place = answer.value ? lookup(world_.game().places, *answer.value) : nullptr;
        if (place) go_to(world_.room(place->room), {});
    });
}

void Run::perform(const command::Minigame& minigame, const Room& context) {
    record_.ran.push_back("minigame:" + minigame.id);
    ask({Question::Kind::minigame, minigame.id, {}, minigame.params},
        [this, &minigame, &context](const Answer& answer) {
            if (answer.value) {
                record_.minigame_results.push_back(*answer.value);
                world_.apply(command::SetFlag{"minigame." + minigame.id, Json(*answer.value)}, context);
            }
            schedule_list(minigame.then, context);
        });
}

void Run::perform(const command::Guide& guide, const Room&) {
    say("hero", guide.text);
    ask({Question::Kind::guide, guide.target, {}, guide.verb}, [](const Answer&) {});
}

}  // namespace reality::engine
