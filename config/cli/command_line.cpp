#include "reality/config/cli/command_line.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "reality/codec/text/ascii.hpp"

namespace reality {
namespace {

void declare_option(CLI::App& app, const Option& option) {
    const std::string help =
        option.help +
        (option.fallback && !option.fallback->empty() ? " (default: " + *option.fallback + ")" : "");
    const bool is_flag = option.value_name.empty() && option.name.starts_with("--");
    CLI::Option* declared = is_flag ? app.add_flag(option.name, help)
                                    : app.add_option(option.name, help)->type_name(option.value_name);
    if (is_flag && !option.takes_optional_value) declared->disable_flag_override();
    declared->required(option.required);
}

void declare_command(CLI::App& app, const Command& command) {
    if (!command.examples.empty()) app.footer("Examples:\n  " + join(command.examples, "\n  "));
    if (command.examples.empty()) app.footer("");
    for (const Option& option : command.options) declare_option(app, option);
    app.require_subcommand(0, command.subcommands.empty() ? 0 : 1);
    for (const Command& subcommand : command.subcommands) {
        CLI::App& child = *app.add_subcommand(subcommand.name, subcommand.summary);
        for (const std::string& alias : subcommand.aliases) child.alias(alias);
        declare_command(child, subcommand);
    }
}

// Where the `--` of a subcommand that takes the rest of the line is; `argc` when there is none.
int start_of_rest(const Command& program, int argc, const char* const* argv) {
    const Command* command = &program;
    for (int i = 1; i < argc; ++i) {
        const std::string_view word = argv[i];
        if (word == "--") return command->takes_rest ? i : argc;
        const auto chosen = std::ranges::find(command->subcommands, word, &Command::name);
        if (chosen != command->subcommands.end()) command = &*chosen;
    }
    return argc;
}

int run_chosen(const CLI::App& app, const Command& command, const std::vector<std::string>& rest) {
    for (const Command& subcommand : command.subcommands) {
        const CLI::App& child = *app.get_subcommand(subcommand.name);
        if (child.parsed()) return run_chosen(child, subcommand, rest);
    }
    if (!command.run) {
        std::vector<std::string> names;
        for (const Command& subcommand : command.subcommands) names.push_back(subcommand.name);
        throw UsageError(command.name + " needs one of: " + join(names, ", "));
    }
    std::map<std::string, std::string, std::less<>> values;
    for (const Option& option : command.options) {
        const auto& given = app.get_option(option.name)->results();
        if (!given.empty()) {
            values[option.name] = given.front();
        } else if (option.fallback) {
            values[option.name] = *option.fallback;
        }
    }
    return command.run(Arguments(std::move(values), rest));
}

// CLI11 takes its words last first, and would let `--name=` swallow the word that follows it.
std::vector<std::string> words_for_cli11(int argc, const char* const* argv) {
    std::vector<std::string> words;
    for (int i = argc - 1; i > 0; --i) {
        const std::string_view word = argv[i];
        const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
        if (empty_value) words.emplace_back();
        words.emplace_back(word.substr(0, word.size() - (empty_value ? 1 : 0)));
    }
    return words;
}

}  // namespace

int run_program(const Command& program, int argc, const char* const* argv) {
    const std::string see_help = "; see " + program.name + " --help";
    try {
        CLI::App app(program.summary, program.name);
        app.set_version_flag("--version", program.name + " " + REALITY_VERSION);
        declare_command(app, program);
        const int own_words = start_of_rest(program, argc, argv);
        try {
            app.parse(words_for_cli11(own_words, argv));
        } catch (const CLI::Success& answered) {
            return app.exit(answered);
        }
        return run_chosen(app, program, {argv + std::min(own_words + 1, argc), argv + argc});
    } catch (const CLI::ParseError& error) {
        print_refusal(error.what() + see_help);
        return exit_usage;
    } catch (const UsageError& error) {
        print_refusal(error.what() + see_help);
        return exit_usage;
    } catch (const std::exception& error) {
        print_refusal(error.what());
        return exit_refused;
    }
}

}  // namespace reality
