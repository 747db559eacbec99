#include "reality/tools/game/narration.hpp"

#include <algorithm>

#include "reality/codec/text/ascii.hpp"

namespace reality::game {
namespace {

using Tone = Terminal::Tone;

template <typename Things>
std::string name_among(const Things& things, std::string_view id) {
    const auto found =
        std::ranges::find_if(things, [&](const engine::Named& thing) { return thing.id == id; });
    return found == things.end() ? std::string(id) : found->name;
}

void tell_list(Terminal& terminal, std::string_view label, const std::vector<std::string>& names) {
    if (!names.empty()) terminal.print(std::string(label) + join(names, ", ") + ".", Tone::aside);
}

void tell_effect(Terminal& terminal, const engine::Engine& engine, const engine::Effect& effect) {
    const engine::State& state = engine.state();
    if (const auto* line = std::get_if<engine::Line>(&effect)) {
        terminal.print(line->who == state.active ? line->text
                                                 : engine::name_of(engine.game(), state.room, line->who) +
                                                       ": “" + line->text + "”");
    } else if (const auto* entered = std::get_if<engine::RoomEntered>(&effect)) {
        if (entered->room == state.room) tell_room(terminal, engine.view());
    } else if (const auto* cue = std::get_if<engine::Cue>(&effect)) {
        if (cue->name == "toast") terminal.print(cue->command["toast"].text(), Tone::aside);
    } else {
        terminal.print("");
        terminal.print("The end.", Tone::heading);
    }
}

void tell_event(Terminal& terminal, const engine::Engine& engine, const engine::JournalEvent& event) {
    const Json fields = event.fields;
    if (event.kind == "itemAcquired" && !fields.find("player")) {
        terminal.print("You now have: " + engine::name_of(engine.game(), "", fields["item"].text()) + ".",
                       Tone::aside);
    } else if (event.kind == "objectiveCompleted" && !engine.state().done) {
        terminal.print("✔ " + name_among(engine.view().objectives, fields["objective"].text()), Tone::aside);
    }
}

std::vector<std::string> option_texts(const engine::Engine& engine, const engine::Question& question) {
    if (question.kind == engine::Question::Kind::minigame)
        return {"Win the minigame " + question.subject, "Lose it", "Skip it"};
    if (question.kind != engine::Question::Kind::map) return question.options;
    const engine::View view = engine.view();
    std::vector<std::string> texts;
    for (const std::string& place : question.options) texts.push_back(name_among(view.places, place));
    texts.emplace_back("Stay here");
    return texts;
}

}  // namespace

void tell_turn(Terminal& terminal, const engine::Engine& engine, const engine::Turn& turn) {
    if (!turn.refusal.empty()) terminal.print(turn.refusal, Tone::aside);
    for (const std::string& failure : turn.failures) terminal.print("⚠  " + failure, Tone::aside);
    for (const engine::Effect& effect : turn.effects) tell_effect(terminal, engine, effect);
    for (const engine::JournalEvent& event : turn.events) tell_event(terminal, engine, event);
    if (turn.question) tell_question(terminal, engine);
    if (const auto guide = engine.guide(); guide && !turn.effects.empty()) {
        terminal.print("Try: " + std::string(guide->detail.text()) + " " +
                           engine::name_of(engine.game(), engine.state().room, guide->subject),
                       Tone::aside);
    }
}

void tell_question(Terminal& terminal, const engine::Engine& engine) {
    const auto question = engine.question();
    if (!question) return;
    int number = 0;
    for (const std::string& text : option_texts(engine, *question))
        terminal.print("  " + std::to_string(++number) + ". " + text);
}

std::vector<engine::Answer> answers_to(const engine::Question& question) {
    if (question.kind == engine::Question::Kind::minigame)
        return {{.value = "won"}, {.value = "failed"}, {.value = "skipped"}};
    std::vector<engine::Answer> answers;
    const bool is_map = question.kind == engine::Question::Kind::map;
    for (const std::string& option : question.options)
        answers.push_back(is_map ? engine::Answer{.value = option} : engine::Answer{.pick = answers.size()});
    if (is_map) answers.emplace_back();
    return answers;
}

void tell_room(Terminal& terminal, const engine::View& view) {
    terminal.print("");
    terminal.print(view.room.name, Tone::heading);
    std::vector<std::string> things;
    std::vector<std::string> ways;
    for (const engine::TargetView& target : view.targets)
        (target.kind == engine::TargetView::Kind::exit ? ways : things).push_back(target.name);
    tell_list(terminal, "Here: ", things);
    tell_list(terminal, "Ways on: ", ways);
}

void tell_inventory(Terminal& terminal, const engine::View& view) {
    std::vector<std::string> names;
    for (const engine::ItemView& item : view.inventory)
        names.push_back(item.used ? item.name + " (used)" : item.name);
    terminal.print(names.empty() ? "You carry nothing." : "You carry: " + join(names, ", ") + ".");
}

void tell_objectives(Terminal& terminal, const engine::View& view) {
    if (view.objectives.empty()) terminal.print("This game lists no goals.");
    for (const engine::ObjectiveView& goal : view.objectives) {
        terminal.print(std::string(goal.parent ? "  " : "") + (goal.done ? "✔ " : "· ") + goal.name +
                       (goal.optional ? " (optional)" : ""));
    }
}

void tell_help(Terminal& terminal, const engine::Game& game) {
    std::vector<std::string> verbs;
    for (const engine::Verb& verb : game.verbs) verbs.push_back(to_lower(verb.label));
    terminal.print("Type a verb and a thing, or two things: use key on door. Answer a menu with its number.");
    terminal.print("Verbs: " + join(verbs, ", ") + ".");
    terminal.print("Also: look, go WAY, map, inventory (i), goals, switch WHO, wait, save N, load N, quit.");
}

}  // namespace reality::game
