#include "reality/codec/text/ascii.hpp"
#include "reality/config/cli/generated.hpp"

// Each script first walks the typed words to find the command, then offers what that command takes.
namespace reality {
namespace {

enum class Offer { nothing, files, folders };

Offer offer_for(const Option& option) {
    const std::string& kind = option.value_name.empty() ? option.name : option.value_name;
    if (kind.starts_with("DIR") || kind == "FOLDER") return Offer::folders;
    return kind.find("FILE") != std::string::npos || kind == "PROGRAM" ? Offer::files : Offer::nothing;
}

Offer positional_offer(const Command& command) {
    for (const Option& option : command.options) {
        if (is_positional(option) && offer_for(option) != Offer::nothing) return offer_for(option);
    }
    return command.takes_rest ? Offer::files : Offer::nothing;
}

std::vector<Option> named_options(const Command& command, const Command& program) {
    std::vector<Option> options = program_options();
    if (&command != &program) std::erase_if(options, [](const Option& own) { return own.name != "--help"; });
    for (const Option& option : command.options) {
        if (!is_positional(option)) options.push_back(option);
    }
    return options;
}

std::string escaped_with_backslash(std::string_view text, std::string_view special) {
    std::string escaped;
    for (const char c : text) {
        if (special.find(c) != std::string_view::npos) escaped += '\\';
        escaped += c;
    }
    return escaped;
}

std::string shell_word(std::string_view text) {
    return "'" + join(split(text, '\''), "'\\''") + "'";
}
std::string fish_word(std::string_view text) {
    return "'" + escaped_with_backslash(text, "\\'") + "'";
}

std::string function_name(const Command& program) {
    return "_" + join(split(program.name, '-'), "_");
}

/// What may be typed, such as `reality-bridge serve`, and the command that it reaches.
struct Spelling {
    std::string typed;
    std::string reached;
};

std::vector<Spelling> spellings(const Command& program) {
    std::vector<Spelling> found;
    for (const auto& [words, command] : all_commands(program)) {
        const std::string before = words + " ";
        for (const Command& child : command->subcommands) {
            found.push_back({before + child.name, before + child.name});
            for (const std::string& alias : child.aliases)
                found.push_back({before + alias, before + child.name});
        }
    }
    return found;
}

std::string walk_cases(const Command& program, std::string_view then) {
    std::string cases;
    for (const auto& [typed, reached] : spellings(program))
        cases +=
            "            " + shell_word(typed) + ") at=" + shell_word(reached) + std::string(then) + " ;;\n";
    return cases;
}

std::string bash_case(const NamedCommand& named, const Command& program) {
    const auto action = [](Offer offer) {
        if (offer == Offer::nothing) return "";
        return offer == Offer::files ? "file" : "directory";
    };
    std::vector<std::string> commands;
    for (const Command& child : named.command->subcommands) commands.push_back(child.name);
    std::vector<std::string> options;
    std::string values;
    for (const Option& option : named_options(*named.command, program)) {
        options.push_back(option.name + (is_flag(option) ? "" : "="));
        if (!is_flag(option)) values += " [" + option.name + "]='" + action(offer_for(option)) + "'";
    }
    return "        " + shell_word(named.words) +
           ")\n            commands=" + shell_word(join(commands, " ")) +
           " options=" + shell_word(join(options, " ")) +
           " action=" + action(positional_offer(*named.command)) + "\n            values=(" + values +
           " ) ;;\n";
}

std::string zsh_case(const NamedCommand& named, const Command& program) {
    const auto action = [](Offer offer) {
        if (offer == Offer::nothing) return "()";
        return offer == Offer::files ? "_files" : "_files -/";
    };
    std::string text = "        " + shell_word(named.words) + ")\n            verbs=(";
    for (const Command& child : named.command->subcommands)
        text += "\n                " + shell_word(child.name + ":" + child.summary);
    text += ")\n            specs=(";
    for (const Option& option : named_options(*named.command, program)) {
        std::string spec =
            option.name + (is_flag(option) ? "[" : "=[") + escaped_with_backslash(option.help, "\\[]:") + "]";
        if (!is_flag(option))
            spec += ":" + escaped_with_backslash(option.value_name, ":") + ":" + action(offer_for(option));
        text += "\n                " + shell_word(spec);
    }
    const std::string rest = named.command->subcommands.empty() ? action(positional_offer(*named.command))
                                                                : "{_describe command verbs}";
    return text + "\n                " + shell_word("*:argument:" + rest) + ") ;;\n";
}

std::string fish_lines(const NamedCommand& named, const Command& program) {
    const auto action = [](Offer offer) {
        if (offer == Offer::nothing) return " -f";
        return offer == Offer::files ? " -F" : " -f -a '(__fish_complete_directories)'";
    };
    const std::string start =
        "complete -c " + program.name + " -n " + fish_word(function_name(program) + "_at " + named.words);
    std::string text = start + action(positional_offer(*named.command)) + "\n";
    for (const Command& child : named.command->subcommands)
        text += start + " -a " + child.name + " -d " + fish_word(child.summary) + "\n";
    for (const Option& option : named_options(*named.command, program)) {
        text += start + " -l " + option.name.substr(2) + " -d " + fish_word(option.help);
        if (!is_flag(option)) text.append(" -r").append(action(offer_for(option)));
        text += "\n";
    }
    return text;
}

}  // namespace

std::string bash_completion(const Command& program) {
    std::string script = function_name(program) + "() {\n    local at=" + program.name +
                         R"( word commands options action
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
    local -A values
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        case "$at $word" in
)" + walk_cases(program, "") +
                         "        esac\n    done\n    case $at in\n";
    for (const NamedCommand& named : all_commands(program)) script += bash_case(named, program);
    return script + R"(    esac

    # Bash makes three words of --name=value.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD-2]}
    fi
    COMPREPLY=()
    if [[ $previous == --?* && ${values[$previous]+known} ]]; then
        action=${values[$previous]}
    elif [[ $current == -* || -z $commands$action ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
        return 0
    elif [[ $commands ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
        return 0
    fi
    [[ $action ]] || return 0
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -A "$action" -- "$current")
}
complete -F )" +
           function_name(program) + " " + program.name + "\n";
}

std::string zsh_completion(const Command& program) {
    std::string script = "#compdef " + program.name + "\n\nlocal at=" + program.name + R"( i skipped=0
local -a verbs specs
for ((i = 2; i < CURRENT; i++)); do
    case "$at $words[i]" in
)" + walk_cases(program, " skipped=$((i - 1))") +
                         "    esac\ndone\ncase $at in\n";
    for (const NamedCommand& named : all_commands(program)) script += zsh_case(named, program);
    return script + "esac\nshift $skipped words\n((CURRENT -= skipped))\n_arguments -S : $specs\n";
}

std::string fish_completion(const Command& program) {
    std::string script = "function " + function_name(program) + "_at\n    set -l at " + program.name +
                         "\n    for word in (commandline -opc)[2..]\n        switch \"$at $word\"\n";
    for (const auto& [typed, reached] : spellings(program))
        script +=
            "            case " + fish_word(typed) + "\n                set at " + fish_word(reached) + "\n";
    script += "        end\n    end\n    test \"$at\" = \"$argv\"\nend\n\n";
    for (const NamedCommand& named : all_commands(program)) script += fish_lines(named, program);
    return script;
}

}  // namespace reality
