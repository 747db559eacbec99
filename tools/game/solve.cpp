#include "reality/engine-core/solver/solve.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/authoring/companions.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/content.hpp"
#include "reality/tools/game/paths.hpp"

namespace reality::game {
namespace {

using engine::ProofStatus;

constexpr std::size_t steps_shown_max = 12;

/// Those that were named, or else those that quest'n'click keeps beside a game.
std::vector<std::string> scenario_paths(const Arguments& arguments) {
    if (arguments.has("--scenario")) return arguments.each("--scenario");
    std::vector<std::string> paths;
    for (const char* folder : {"reality/scenarios", "replays"}) {
        std::error_code absent;
        for (const auto& file : std::filesystem::directory_iterator(
                 from_utf8(arguments.text("--game")).parent_path() / folder, absent)) {
            if (file.path().extension() == ".json" && !to_utf8(file.path().filename()).starts_with('.'))
                paths.push_back(to_utf8(file.path()));
        }
    }
    std::ranges::sort(paths);
    return paths;
}

engine::SolveOptions read_solve_options(const Arguments& arguments, const engine::Game& game) {
    engine::SolveOptions options{
        .checkpoint = arguments.find("--checkpoint"),
        .states_max = static_cast<std::size_t>(arguments.integer("--max-states", 1, INT32_MAX))};
    if (const auto goal = arguments.find("--goal"))
        options.goal = naming_source("--goal", [&] { return engine::goal_named(*goal); });
    for (const std::string& path : scenario_paths(arguments)) {
        const Json document = read_json_file(path, engine::session_bytes_max);
        naming_source(path, [&] {
            engine::add_scenarios(options, game, Field(document), to_utf8(from_utf8(path).filename()));
        });
    }
    return options;
}

/// Writes into `--out`, as `softlocks-1.json`, `softlocks-2.json`, `witness-1.json`…
class SessionFolder {
public:
    explicit SessionFolder(const Arguments& arguments) {
        if (!arguments.has("--out")) return;
        folder_ = path_in(arguments, "--out");
        std::error_code failure;
        std::filesystem::create_directories(from_utf8(*folder_), failure);
        if (failure) throw Error(*folder_ + ": " + failure.message());
    }

    /// The file's path; nothing without `--out`.
    std::optional<std::string> write(const engine::Session& session, std::string_view kind) {
        if (!folder_) return std::nullopt;
        const std::string name =
            std::string(kind) + "-" + std::to_string(++written_[std::string(kind)]) + ".json";
        const std::string path = to_utf8(from_utf8(*folder_) / name);
        replace_file(path, engine::session_text(session, wall_clock_ms()), FileAccess::everyone);
        return path;
    }

private:
    std::optional<std::string> folder_;
    engine::ById<int> written_;
};

void tell_finding(const std::string& heading, const engine::ProofFinding& finding, SessionFolder& folder) {
    print_line("✖  " + heading + finding.message);
    const std::size_t count = finding.session.log.size();
    const std::size_t first = count - std::min(count, steps_shown_max);
    if (first > 0) print_line("     …");
    for (std::size_t index = first; index < count; ++index)
        print_line("     " + std::to_string(index + 1) + ". " + describe(finding.session.log[index].input));
    if (const auto path = folder.write(finding.session, to_string(finding.kind)))
        print_line("   Session: " + *path);
}

void tell_solution(const engine::Solution& solution, SessionFolder& folder) {
    const std::string goal = solution.is_for_ending ? "an ending" : "the objectives";
    for (const engine::WorldProof& world : solution.worlds) {
        const std::string heading =
            "Played " + world.name + ", " + engine::counted(world.states, "state", "states") + ": ";
        if (world.status() == ProofStatus::solved)
            print_done((heading + "from each, a player can reach ").append(goal));
        if (!world.unproved.empty()) print_warning(heading + "not proved, since " + world.unproved);
        for (const engine::ProofFinding& finding : world.findings) tell_finding(heading, finding, folder);
        if (const auto path = world.witness ? folder.write(*world.witness, "witness") : std::nullopt)
            print_line("   One way through: " + *path);
    }
    for (const engine::ProofFinding& finding : solution.fallbacks) tell_finding("", finding, folder);
    for (const std::string& assumption : solution.assumptions) print_line("Assumed: " + assumption);
}

int run_solve(const Arguments& arguments) {
    const engine::Game game = in_chosen_world(Content(arguments).game, arguments);
    const engine::SolveOptions options = read_solve_options(arguments, game);
    SessionFolder folder(arguments);
    const engine::Solution solution =
        naming_source(arguments.text("--game"), [&] { return engine::solve(game, options); });
    const ProofStatus status = solution.status();
    const bool has_findings = status < ProofStatus::truncated;
    if (arguments.has("--json")) {
        print_line(exact_json(
            engine::solution_json(
                solution,
                [&](const engine::Session& session, std::string_view kind) {
                    return Json(
                        folder.write(session, kind).value_or(engine::session_text(session, wall_clock_ms())));
                }),
            2));
    } else {
        tell_solution(solution, folder);
        if (has_findings && !arguments.has("--out"))
            print_line("With --out=DIR, each of these is written as a game session for replay.");
        print_line(std::string("Verdict: ") + (has_findings                    ? "a player can get stuck"
                                               : status == ProofStatus::solved ? "proved"
                                                                               : "not proved"));
    }
    return has_findings ? exit_refused : status == ProofStatus::solved ? exit_done : exit_inconclusive;
}

}  // namespace

Command solve_command() {
    return {.name = "solve",
            .summary =
                "Prove that the game can be finished, whatever signals come; exit 0 is proved, 1 refuted, 3 "
                "not proved",
            .examples = {"reality-game solve --game=game.json",
                         "reality-game solve --game=game.json --scenario=scenario.json --out=sessions"},
            .options = {game_option(),
                        layouts_option(),
                        {.name = "--scenario",
                         .value_name = "FILE",
                         .help = "Also play with these signals, in their order",
                         .repeats = true},
                        {.name = "--goal",
                         .value_name = "GOAL",
                         .help = "ending, or objectives for all that are not optional"},
                        {.name = "--checkpoint", .value_name = "ID", .help = "Begin at this checkpoint"},
                        world_option(),
                        mode_option(),
                        {.name = "--max-states",
                         .value_name = "N",
                         .help = "Give up on a search past this many states",
                         .fallback = std::to_string(engine::states_max_default)},
                        {.name = "--out",
                         .value_name = "DIR",
                         .help = "Write a game session there for each finding, and for each way through"},
                        {.name = "--json", .help = "Print the result as JSON"}},
            .run = run_solve};
}

}  // namespace reality::game
