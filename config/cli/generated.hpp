#pragma once

#include <string>
#include <vector>

#include "reality/config/cli/command_line.hpp"

// What `--generate` prints: a manual page and shell completion, made from the definitions that the parser
// uses.
namespace reality {

/// A command with the words that lead to it, the program's name first.
struct NamedCommand {
    std::string words;
    const Command* command = nullptr;
};

/// The program and every command under it, each before its own subcommands.
std::vector<NamedCommand> all_commands(const Command& program);

/// The options that `run_program` adds to every program.
std::vector<Option> program_options();

inline bool is_positional(const Option& option) {
    return !option.name.starts_with("--");
}
inline bool is_flag(const Option& option) {
    return option.value_name.empty() && !is_positional(option);
}
std::string help_with_default(const Option& option);

std::string manual_page(const Command& program);
std::string bash_completion(const Command& program);
std::string fish_completion(const Command& program);
std::string zsh_completion(const Command& program);

}  // namespace reality
