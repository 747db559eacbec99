#include "reality/engine-core/game/command.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::engine {
namespace {

namespace cmd = command;

/// A command as written.
struct Written {
    const Field& whole;
    /// The member that names the command, and its value.
    std::string_view name;
    Field value;
    /// The counter key that its position gives it.
    const std::string& position;

    Commands list(std::string_view member, std::string_view suffix) const {
        return read_commands(whole[member], position + std::string(suffix));
    }
    std::vector<Commands> branches(std::string_view infix) const {
        std::vector<Commands> lists;
        for (const Field& branch : value.items())
            lists.push_back(
                read_commands(branch, position + std::string(infix) + std::to_string(lists.size())));
        return lists;
    }
    Json point_at() const { return read_entry_place(whole["at"]); }
};

template <typename Action>
cmd::Action read_with_id(const Written& written) {
    return Action{read_id(written.value)};
}

template <typename Action>
cmd::Action read_with_two_ids(const Written& written) {
    const auto [first, second] = read_pair(written.value);
    return Action{read_id(first), read_id(second)};
}

template <typename Action>
cmd::Action read_bare(const Written&) {
    return Action{};
}

cmd::Action read_say(const Written& written) {
    const auto [who, line] = read_pair(written.value);
    return cmd::Say{read_id(who), read_line(line)};
}

cmd::Action read_set(const Written& written) {
    if (!written.value.json().is_array()) return cmd::SetFlag{read_id(written.value), {true}};
    const auto [flag, value] = read_pair(written.value);
    return cmd::SetFlag{read_id(flag), read_flag_operand(value)};
}

cmd::Action read_increment(const Written& written) {
    return cmd::Increment{read_id(written.value),
                          written.whole["by"] ? read_number_operand(written.whole["by"]) : Operand{1}};
}

cmd::Action read_spend(const Written& written) {
    return cmd::Spend{read_id_or_ids(written.value)};
}

cmd::Action read_visibility(const Written& written) {
    return cmd::SetVisible{read_id(written.value), written.name == "show"};
}

cmd::Action read_goto(const Written& written) {
    return cmd::GoTo{read_id(written.value), written.point_at()};
}

cmd::Action read_move_actor(const Written& written) {
    const auto [character, room] = read_pair(written.value);
    return cmd::MoveActor{read_id(character), read_id(room), written.point_at()};
}

template <cmd::ControlScript::Action Action>
cmd::Action read_script_control(const Written& written) {
    return cmd::ControlScript{Action, read_id(written.value)};
}

cmd::Action read_start_timer(const Written& written) {
    return cmd::StartTimer{read_id(written.value), written.whole["ms"].integer(1),
                           read_id(written.whole["event"])};
}

cmd::Action read_report(const Written& written) {
    cmd::Report report{read_id(written.value)};
    for (const Field& value : written.whole["values"].members()) {
        const bool is_flag = value.json().find("flag") != nullptr;
        report.values.push_back({std::string(value.key()), is_flag ? read_id(value["flag"]) : "",
                                 is_flag ? Operand() : read_flag_operand(value)});
    }
    return report;
}

cmd::Action read_wait_until(const Written& written) {
    return cmd::WaitUntil{read_condition(written.value)};
}

cmd::Action read_custom(const Written& written) {
    return cmd::Custom{read_id(written.value), written.whole.json()};
}

cmd::Action read_end(const Written& written) {
    const bool sealed = written.name != "end";
    return cmd::End{sealed, written.whole["keepPlaying"].boolean_or(false),
                    sealed ? written.list("after", "rv") : Commands()};
}

cmd::Action read_if(const Written& written) {
    written.whole["then"].required();
    return cmd::If{read_condition(written.value), written.list("then", "t"), written.list("else", "e")};
}

template <cmd::Counted::Order Order>
cmd::Action read_counted(const Written& written) {
    const Field key = written.whole["key"] ? written.whole["key"] : written.whole["id"];
    cmd::Counted block{Order, key ? read_id(key) : written.position};
    if (Order == cmd::Counted::Order::once) {
        block.branches.push_back(written.list("once", ""));
    } else {
        block.branches = written.branches(".");
    }
    if (block.branches.empty()) written.value.fail("needs at least one branch");
    return block;
}

cmd::Action read_choice(const Written& written) {
    cmd::Choice choice;
    for (const Field& option : written.value.items()) {
        const std::string prefix = written.position + ".o" + std::to_string(choice.options.size());
        choice.options.push_back({option["id"].optional_string(), read_line(option["text"]),
                                  read_condition(option["if"]), option["once"].boolean_or(false),
                                  read_commands(option["do"].required(), prefix),
                                  read_dialogue_mode(option["mode"]), static_cast<bool>(option["screen"])});
    }
    return choice;
}

cmd::Action read_minigame(const Written& written) {
    return cmd::Minigame{read_id(written.value), written.whole.json()["params"], written.list("then", "m")};
}

cmd::Action read_guide(const Written& written) {
    const Field& guide = written.value;
    return cmd::Guide{read_id(guide["verb"]), read_id(guide["target"]), read_line(guide["say"])};
}

cmd::Action read_cue(const Written& written) {
    if (written.name == "wait" && written.value.number() < 0)
        written.value.expected("milliseconds, at least 0");
    return cmd::Present{std::string(written.name), written.whole.json()};
}

/// `launch` and `path`, which leave a character where they end.
cmd::Action read_motion(const Written& written) {
    const Json& motion = written.value.json();
    cmd::Present cue{std::string(written.name), written.whole.json(), std::string(motion["target"].text())};
    if (motion["to"].is_array()) cue.to = to_point(read_point(written.value["to"]));
    if (motion["points"].is_array() && !motion["points"].as_array().empty())
        cue.to = to_point(read_point(written.value["points"].items().back()));
    return cue;
}

/// `walk`, `place`, `face` and `pose`.
cmd::Action read_stance(const Written& written) {
    cmd::Present cue{std::string(written.name), written.whole.json(), written.whole["who"].string_or("hero")};
    Field target = written.value;
    if (written.name == "place" || written.name == "pose") {
        const auto [who, what] = read_pair(written.value);
        cue.who = read_id(who);
        target = what;
    }
    if (written.name == "pose") {
        cue.stance.set("pose", read_id(target));
    } else if (written.name != "face" && target.json().is_array()) {
        cue.to = to_point(read_point(target));
    } else if (written.name == "walk") {
        cue.target = target.json().text();
    }
    const Json& side = written.whole.json()["face"];
    if (side == "left" || side == "right") cue.stance.set("facing", side);
    return cue;
}

/// A cue that holds commands: the host is told of the cue, and the engine runs the commands.
cmd::Action cue_with_lists(const Written& written, std::string_view member, std::vector<Commands> lists) {
    JsonObject rest;
    for (const auto& [key, value] : written.whole.object()) {
        if (key != member) rest.set(key, value);
    }
    return cmd::Present{
        .name = std::string(written.name), .written = std::move(rest), .lists = std::move(lists)};
}

cmd::Action read_anim(const Written& written) {
    return cue_with_lists(written, "at", read_frame_lists(written.whole["at"], written.position + ".at"));
}
cmd::Action read_parallel(const Written& written) {
    return cue_with_lists(written, "parallel", written.branches(".p"));
}
cmd::Action read_cutscene(const Written& written) {
    return cue_with_lists(written, "cutscene", {written.list("cutscene", "c")});
}
cmd::Action read_phone(const Written& written) {
    return cue_with_lists(written, "do", {written.list("do", "ph")});
}

struct CommandReader {
    std::string_view name;
    cmd::Action (*read)(const Written&);
};

using Order = cmd::Counted::Order;
using ScriptAction = cmd::ControlScript::Action;

// An object is named by the first of these that it has. `place` is before `face`, which it may carry.
constexpr auto command_readers = std::to_array<CommandReader>({
    {"say", read_say},
    {"walk", read_stance},
    {"place", read_stance},
    {"face", read_stance},
    {"pose", read_stance},
    {"anim", read_anim},
    {"wait", read_cue},
    {"parallel", read_parallel},
    {"camera", read_cue},
    {"play", read_with_two_ids<cmd::Play>},
    {"stopAnim", read_cue},
    {"launch", read_motion},
    {"spring", read_cue},
    {"path", read_motion},
    {"follow", read_cue},
    {"prop", read_with_two_ids<cmd::SetProp>},
    {"show", read_visibility},
    {"hide", read_visibility},
    {"gain", read_with_id<cmd::Gain>},
    {"lose", read_with_id<cmd::Lose>},
    {"used", read_spend},
    {"set", read_set},
    {"unset", read_with_id<cmd::SetFlag>},
    {"inc", read_increment},
    {"unlock", read_with_id<cmd::Unlock>},
    {"goto", read_goto},
    {"map", read_bare<cmd::OpenMap>},
    {"moveActor", read_move_actor},
    {"emit", read_with_id<cmd::Emit>},
    {"waitUntil", read_wait_until},
    {"waitEvent", read_with_id<cmd::WaitEvent>},
    {"switchPlayer", read_with_id<cmd::SwitchPlayer>},
    {"transfer", read_with_two_ids<cmd::Transfer>},
    {"custom", read_custom},
    {"startScript", read_script_control<ScriptAction::start>},
    {"stopScript", read_script_control<ScriptAction::stop>},
    {"suspendScript", read_script_control<ScriptAction::suspend>},
    {"resumeScript", read_script_control<ScriptAction::resume>},
    {"sfx", read_cue},
    {"music", read_cue},
    {"toast", read_cue},
    {"shake", read_cue},
    {"if", read_if},
    {"once", read_counted<Order::once>},
    {"nth", read_counted<Order::nth>},
    {"cycle", read_counted<Order::cycle>},
    {"random", read_counted<Order::random>},
    {"cutscene", read_cutscene},
    {"choice", read_choice},
    {"minigame", read_minigame},
    {"phone", read_phone},
    {"guide", read_guide},
    {"talk", read_with_id<cmd::Talk>},
    {"hint", read_bare<cmd::Hint>},
    {"ending", read_end},
    {"reveal", read_end},
    {"end", read_end},
    {"startTimer", read_start_timer},
    {"cancelTimer", read_with_id<cmd::CancelTimer>},
    {"report", read_report},
    {"decline", read_bare<cmd::Decline>},
});

cmd::Action read_command(const Field& field, const std::string& position) {
    if (field.json().is_string()) return cmd::Say{"hero", field.string()};
    if (!field.json().is_object()) field.expected("a command: a line of text or an object");
    for (const auto& [name, read] : command_readers) {
        if (field.object().contains(name)) return read({field, name, field[name], position});
    }
    if (field["text"]) return cmd::Say{"hero", read_line(field)};
    if (field.object().empty()) field.fail("is an empty command");
    field.fail(in_quotes(field.object().begin()->key) + " is not a command");
}

constexpr auto dialogue_mode_names =
    std::to_array<std::string_view>({"always", "once", "showOnce", "onceEver", "showOnceEver", "tempOnce"});

}  // namespace

std::string_view to_string(DialogueMode mode) {
    return dialogue_mode_names.at(static_cast<std::size_t>(mode));
}

DialogueMode read_dialogue_mode(const Field& field) {
    const auto name = std::ranges::find(dialogue_mode_names, field.string_or("always"));
    if (name == dialogue_mode_names.end()) field.expected("one of " + join(dialogue_mode_names, ", "));
    return static_cast<DialogueMode>(name - dialogue_mode_names.begin());
}

Commands read_commands(const Field& list, const std::string& prefix) {
    Commands commands;
    for (const Field& item : list.items())
        commands.push_back({read_command(item, prefix + "." + std::to_string(commands.size())), item.path()});
    return commands;
}

std::vector<Commands> read_frame_lists(const Field& at, const std::string& prefix, std::int64_t frame_count) {
    std::map<std::int64_t, Commands> by_frame;
    for (const Field& list : at.members()) {
        const std::int64_t frame = parse_integer(list.key()).value_or(-1);
        if (frame < 0) list.fail("the key must be a frame number");
        if (frame < frame_count) by_frame[frame] = read_commands(list, prefix + std::to_string(frame));
    }
    std::vector<Commands> lists;
    lists.reserve(by_frame.size());
    for (auto& entry : by_frame) lists.push_back(std::move(entry.second));
    return lists;
}

Json read_entry_place(const Field& field) {
    if (field && field.json().is_array()) return read_point(field);
    return field && field.json().is_string() ? field.json() : Json();
}

const std::string& read_line(const Field& field) {
    return field.json().is_object() ? field["text"].string() : field.string();
}

std::vector<std::string> read_lines(const Field& field) {
    std::vector<std::string> lines;
    for (const Field& line : field.items()) lines.push_back(read_line(line));
    return lines;
}

std::vector<const Commands*> inner_lists(const Command& command) {
    const cmd::Action* action = &command.action;
    if (const auto* test = std::get_if<cmd::If>(action)) return {&test->then, &test->otherwise};
    if (const auto* end = std::get_if<cmd::End>(action)) return {&end->after};
    if (const auto* minigame = std::get_if<cmd::Minigame>(action)) return {&minigame->then};
    std::vector<const Commands*> lists;
    if (const auto* block = std::get_if<cmd::Counted>(action)) {
        for (const Commands& branch : block->branches) lists.push_back(&branch);
    } else if (const auto* cue = std::get_if<cmd::Present>(action)) {
        for (const Commands& list : cue->lists) lists.push_back(&list);
    } else if (const auto* choice = std::get_if<cmd::Choice>(action)) {
        for (const cmd::Option& option : choice->options) lists.push_back(&option.commands);
    }
    return lists;
}

}  // namespace reality::engine
