#include "reality/codec/json/parse.hpp"
#include "reality/connectors/kit/check/check.hpp"
#include "reality/connectors/sources/badges/source.hpp"
#include "reality/connectors/sources/common/commands.hpp"
#include "reality/platform/files.hpp"

namespace reality::connectors {
namespace {

ContractCheck requested_check(const Arguments& arguments) {
    if (arguments.rest().empty()) throw UsageError("check needs the source's command after --");
    ContractCheck check{.command = arguments.rest(),
                        .patience_ms = arguments.integer("--wait", 1, 3600) * 1000};
    const auto options = try_parse_json(arguments.text("--options"));
    if (!options || !options->is_object()) throw UsageError("--options: expected a JSON object");
    check.entry.as_object().set("options", *options);
    if (const auto written = arguments.find("--action")) {
        check.deed = try_parse_json(*written);
        if (!check.deed) throw UsageError("--action: expected the JSON of an action's do");
        check.entry.as_object().set("actions", true);
    }
    if (const auto path = arguments.find("--manifest")) check.manifest = read_json_file(*path, 8 << 20);
    return check;
}

int run_contract_check(const Arguments& arguments) {
    const ContractReport report = check_contract(requested_check(arguments));
    for (const RuleVerdict& verdict : report.verdicts) {
        const std::string rule(verdict.rule);
        switch (verdict.kind) {
            case RuleVerdict::Kind::kept: print_done(rule + ": " + verdict.message); break;
            case RuleVerdict::Kind::broken: print_refusal(rule + ": " + verdict.message); break;
            case RuleVerdict::Kind::untried: print_warning(rule + ": not tried"); break;
        }
    }
    if (report.passed()) return exit_done;
    if (!report.output.empty()) print_line("\nIt last printed:");
    for (const std::string& line : report.output) print_line("  " + line);
    return exit_refused;
}

Command contract_check_command() {
    return {.name = "check",
            .summary = "Run the source after -- against a stand-in bridge that fails, and judge what it does",
            .examples = {"reality-connector check -- ./guestbook.py guestbook.txt",
                         "reality-connector check -- reality-connector exec -- ./letterbox.sh inbox"},
            .options = {{.name = "--options",
                         .value_name = "JSON",
                         .help = "The options in its entry",
                         .fallback = "{}"},
                        {.name = "--manifest",
                         .value_name = "FILE",
                         .help = "A manifest to serve, if it reads one"},
                        {.name = "--action",
                         .value_name = "JSON",
                         .help = "Give it an action with this as its do, which it will really carry out"},
                        {.name = "--wait",
                         .value_name = "SECONDS",
                         .help = "How long to wait for each step",
                         .fallback = "15"}},
            .run = run_contract_check,
            .takes_rest = true};
}

}  // namespace
}  // namespace reality::connectors

int main(int argc, char** argv) {
    using namespace reality;
    using namespace reality::connectors;
    const Command exec = exec_command();
    const Command check = contract_check_command();
    return run_program(
        {.name = "reality-connector",
         .summary = "Sources of events for a bridge, and a check for your own",
         .examples = {exec.examples.front(), check.examples.front()},
         .subcommands = {telnet_command(), ssh_command(), exec, email_command(), feed_command(),
                         mqtt_command(), open_badge_command(), twitch_command(), webhook_command(), check}},
        argc, argv);
}
