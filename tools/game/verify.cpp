#include "reality/engine-core/proof/verify.hpp"

#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/content.hpp"
#include "reality/transport/capi/signal_checker.hpp"

namespace reality::game {
namespace {

constexpr int exit_unranked = 4;

engine::Judgement judge_run(const Arguments& arguments) {
    const Content content(arguments);
    const Json keys = read_small_file(arguments, "--keys");
    engine::CheckSignal check_signal;
    if (arguments.has("--keys"))
        check_signal =
            naming_source(arguments.text("--keys"), [&] { return signal_checker(keys, content.game); });
    const engine::RunContext context{content.layouts, read_small_file(arguments, "--fingerprint")};
    const std::string run = read_text_file(path_in(arguments, "FILE"), engine::run_bytes_max);
    return naming_source(arguments.text("--game"), [&] {
        return engine::verify_run_text(content.document, run, check_signal, context);
    });
}

int run_verify(const Arguments& arguments) {
    const engine::Judgement judgement = judge_run(arguments);
    for (const std::string& what : judgement.checked) print_done("Checked " + what);
    for (const std::string& what : judgement.not_checked) print_warning("Not checked: " + what);
    print_line("Verdict: " + std::string(to_string(judgement.verdict)) + " (" + judgement.code + ")");
    switch (judgement.verdict) {
        case engine::RunVerdict::valid: return exit_done;
        case engine::RunVerdict::inconclusive: return exit_inconclusive;
        case engine::RunVerdict::valid_unranked: return exit_unranked;
        default: throw Error(arguments.text("FILE") + ": " + judgement.reason);
    }
}

}  // namespace

Command verify_command() {
    return {
        .name = "verify",
        .summary = "Judge a .wsrun; exit 0 is valid, 1 invalid, 3 inconclusive, 4 valid but not to be ranked",
        .examples = {"reality-game verify --game=game.json --layouts=layouts any.wsrun",
                     "reality-game verify --game=game.json --layouts=layouts live.wsrun --keys=keys.json"},
        .options = {game_option(),
                    {.name = "FILE", .help = "The run", .required = true},
                    layouts_option(),
                    {.name = "--keys",
                     .value_name = "FILE",
                     .help = "The bridge's /v1/keys, to check the run's signals"},
                    fingerprint_option()},
        .run = run_verify};
}

}  // namespace reality::game
