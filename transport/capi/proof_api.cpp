// The functions of reality.h that judge, and change no game.
#include "reality/codec/json/write.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/transport/capi/boundary.hpp"
#include "reality/transport/capi/file_check.hpp"
#include "reality/transport/capi/hosted_game.hpp"
#include "reality/transport/capi/signal_checker.hpp"

using namespace reality;
using namespace reality::capi;

struct reality_check {  // NOLINT(readability-identifier-naming): reality.h names it.
    std::string result;
};

namespace {

engine::SolveOptions solve_options(const engine::Game& game, const Field& options) {
    options.allow_only({"goal", "checkpoint", "scenarios", "maxStates"});
    engine::SolveOptions chosen{.checkpoint = options["checkpoint"].optional_string()};
    if (const Field goal = options["goal"])
        chosen.goal =
            naming_source(goal.path(), [&, name = goal.string()] { return engine::goal_named(name); });
    if (options["maxStates"])
        chosen.states_max = static_cast<std::size_t>(options["maxStates"].integer(1, INT32_MAX));
    for (const Field& scenario : options["scenarios"].members())
        engine::add_scenarios(chosen, game, scenario, std::string(scenario.key()));
    return chosen;
}

FileContext file_context(const Field& options) {
    options.allow_only({"name", "game", "layouts", "hashes"});
    FileContext context{.name = options["name"].string_or(""), .game = options.json()["game"]};
    if (options["game"]) naming_source(options["game"].path(), [&] { engine::read_game(context.game); });
    if (options["layouts"])
        context.layouts_of = [layouts = options["layouts"]](const engine::Game&) { return layouts.json(); };
    if (options["hashes"]) {
        context.find_asset = [hashes = options["hashes"]](const std::string& path) {
            return hashes[path] ? std::optional(engine::AssetFile{hashes[path].string()}) : std::nullopt;
        };
    }
    return context;
}

Json file_check_json(const engine::FileCheck& check) {
    JsonArray errors;
    JsonArray warnings;
    for (const engine::Finding& finding : check.findings)
        (finding.severity == engine::Finding::Severity::error ? errors : warnings)
            .emplace_back(finding.text());
    return JsonObject{
        {"description", check.description}, {"errors", std::move(errors)}, {"warnings", std::move(warnings)}};
}

}  // namespace

const char* reality_game_verify(reality_game* game, const char* run, const char* options) {
    return guarded_pointer([&] {
        const HostedGame& hosted = hosted_in(game);
        const Json chosen = parse_options(options);
        const Field given(chosen, "options");
        given.allow_only({"keys", "fingerprint"});
        engine::CheckSignal check_signal;
        if (given["keys"])
            check_signal = naming_source("options.keys",
                                         [&] { return signal_checker(chosen["keys"], hosted.content()); });
        const engine::Judgement judgement = engine::verify_run_text(
            hosted.document(), required(run, "run"), check_signal, {hosted.layouts(), chosen["fingerprint"]});
        const JsonObject result{{"verdict", to_string(judgement.verdict)},
                                {"code", judgement.code},
                                {"reason", judgement.reason},
                                {"checked", Json::array_of(judgement.checked)},
                                {"notChecked", Json::array_of(judgement.not_checked)}};
        return lend(game, compact_json(result));
    });
}

const char* reality_game_solve(reality_game* game, const char* options) {
    return guarded_pointer([&] {
        const engine::Game& content = hosted_in(game).content();
        const Json chosen = parse_options(options, engine::game_bytes_max);
        const engine::Solution solution =
            engine::solve(content, solve_options(content, Field(chosen, "options")));
        const auto as_text = [](const engine::Session& session, std::string_view) {
            return Json(engine::session_text(session, wall_clock_ms()));
        };
        return lend(game, compact_json(engine::solution_json(solution, as_text)));
    });
}

reality_check* reality_check_create(const char* document, const char* options) {
    return guarded_pointer([&] {
        const Json chosen = parse_options(options, engine::game_bytes_max);
        const FileContext context = file_context(Field(chosen, "options"));
        required(document, "document");
        engine::FileCheck check;
        try {
            check = check_file(parse_argument(document, "document", engine::game_bytes_max), context);
        } catch (const Error& error) {
            check.findings.push_back({.message = error.what()});
        }
        return new reality_check{compact_json(file_check_json(check))};
    });
}

const char* reality_check_result(reality_check* check) {
    return guarded_pointer([&] { return required(check, "check")->result.c_str(); });
}

void reality_check_destroy(reality_check* check) {
    delete check;
}
