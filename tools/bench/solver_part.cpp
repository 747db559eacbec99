#include "reality/config/cli/command_line.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/bench/long_game.hpp"
#include "reality/tools/bench/parts.hpp"

namespace reality::bench {
namespace {

TableRow solve_rounds(const Plan& plan, const engine::Game& game, int chapters) {
    std::vector<double> rates;
    std::vector<double> seconds;
    std::size_t states = 0;
    engine::Solution solution;
    const PeakMemory memory;
    while (rates.size() < plan.rounds) {
        throw_if_interrupted();
        const std::int64_t start_us = steady_clock_us();
        solution = engine::solve(game, {.states_max = plan.solver_states});
        seconds.push_back(static_cast<double>(steady_clock_us() - start_us) / 1e6);
        states = 0;
        for (const engine::WorldProof& world : solution.worlds) states += world.states;
        rates.push_back(static_cast<double>(states) / seconds.back());
    }
    return {game.id + " x " + std::to_string(chapters),
            count_text(game.rooms.size()),
            std::string(to_string(solution.status())),
            count_text(states),
            figure(median(seconds), 2),
            with_spread(rates, 0),
            figure(static_cast<double>(memory.growth_bytes()) / 1e6, 1)};
}

}  // namespace

void measure_solver(const Plan& plan, const std::string& /*folder*/) {
    print_line("\nThe solver on one core, with no signal and with any; a longer game is a row of copies");
    std::vector<TableRow> rows{
        {"Game", "Rooms", "Result", "States", "Seconds", "States a second", "Memory, MB"}};
    for (const std::string& path : plan.solver_games) {
        const Json document = read_json_file(path, engine::game_bytes_max);
        for (const int chapters : {1, 10})
            rows.push_back(naming_source(path, [&] {
                return solve_rounds(plan, engine::read_game(long_game(document, chapters)), chapters);
            }));
    }
    print_line(markdown_table(std::move(rows)));
}

}  // namespace reality::bench
