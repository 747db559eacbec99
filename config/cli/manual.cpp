#include "reality/codec/text/ascii.hpp"
#include "reality/config/cli/generated.hpp"

namespace reality {
namespace {

void collect(const Command& command, const std::string& words, std::vector<NamedCommand>& found) {
    found.push_back({words, &command});
    for (const Command& child : command.subcommands) collect(child, words + " " + child.name, found);
}

// Left alone, roff would read some of these as requests and print others as look-alikes that no shell takes.
std::string roff(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (c == '.' && (escaped.empty() || escaped.back() == '\n')) escaped += "\\&";
        switch (c) {
            case '\\': escaped += "\\e"; break;
            case '-': escaped += "\\-"; break;
            case '\'': escaped += "\\(aq"; break;
            case '"': escaped += "\\(dq"; break;
            case '`': escaped += "\\(ga"; break;
            case '~': escaped += "\\(ti"; break;
            case '^': escaped += "\\(ha"; break;
            default: escaped += c;
        }
    }
    return escaped;
}

std::string bold(std::string_view text) {
    return "\\fB" + roff(text) + "\\fR";
}
std::string italic(std::string_view text) {
    return "\\fI" + roff(text) + "\\fR";
}

std::string sentence(std::string_view text) {
    return roff(text) + (text.ends_with('.') ? "\n" : ".\n");
}

std::string spelling(const Option& option) {
    if (is_positional(option)) return italic(option.name);
    if (!is_flag(option)) return bold(option.name) + "=" + italic(option.value_name);
    return bold(option.name) + (option.takes_optional_value ? "[=" + italic("VALUE") + "]" : "");
}

std::string synopsis(const NamedCommand& named) {
    std::string line = bold(named.words);
    bool has_more = false;
    for (const Option& option : named.command->options) {
        if (option.required) {
            line += " " + spelling(option);
        } else if (is_positional(option)) {
            line += " [" + spelling(option) + "]";
        } else {
            has_more = true;
        }
    }
    if (!named.command->subcommands.empty()) line += " " + italic("COMMAND");
    if (has_more || !named.command->subcommands.empty()) line += " [" + italic("OPTION") + "]...";
    if (named.command->takes_rest) line += " " + bold("--") + " " + italic("WORD") + "...";
    return line + "\n";
}

std::string option_list(const std::vector<Option>& options) {
    std::string list;
    for (const Option& option : options)
        list += ".TP\n" + spelling(option) + "\n" + sentence(help_with_default(option));
    return list;
}

std::string example_block(const Command& command) {
    if (command.examples.empty()) return "";
    return ".PP\n.RS 4\n.EX\n" + roff(join(command.examples, "\n")) + "\n.EE\n.RE\n";
}

std::string command_section(const NamedCommand& named) {
    const Command& command = *named.command;
    std::string section = ".SS " + roff(named.words.substr(named.words.find(' ') + 1)) + "\n" +
                          synopsis(named) + ".PP\n" + sentence(command.summary);
    if (!command.aliases.empty()) section += "Also called " + bold(join(command.aliases, ", ")) + ".\n";
    return section + option_list(command.options) + example_block(command);
}

}  // namespace

std::vector<NamedCommand> all_commands(const Command& program) {
    std::vector<NamedCommand> found;
    collect(program, program.name, found);
    return found;
}

std::string manual_page(const Command& program) {
    const std::vector<NamedCommand> commands = all_commands(program);
    // The page has no date, so that the same sources always give the same page.
    std::string page = ".\\\" -*- coding: UTF-8 -*-\n.TH " + roff(to_upper(program.name)) +
                       " 1 \"\" \"Reality Bridge " REALITY_VERSION "\" \"Reality Bridge\"\n.nh\n.ad l\n";
    page += ".SH NAME\n" + roff(program.name) + " \\- " + roff(program.summary) + "\n";
    page += ".SH SYNOPSIS\n" + synopsis(commands.front()) + example_block(program);
    page += ".SH OPTIONS\n" + option_list(program.options) + option_list(program_options());
    if (commands.size() > 1) page += ".SH COMMANDS\n";
    for (std::size_t i = 1; i < commands.size(); ++i) page += command_section(commands[i]);
    page += ".SH EXIT STATUS\n0 when done, 1 when refused, 2 for a usage error.\n";
    return page + ".SH SEE ALSO\nThe full manual starts at " + italic("share/doc/reality-bridge/README.md") +
           " under the installation prefix, usually " + italic("/usr") + ".\n";
}

}  // namespace reality
