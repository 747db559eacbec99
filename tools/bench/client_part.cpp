#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/game_client.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/report.hpp"
#include "reality/tools/bench/servers.hpp"

namespace reality::bench {

void measure_game(const Plan& plan, const std::string& folder) {
    constexpr double target_catch_up_ratio = 2;
    const BridgeSetup setup(plan.bridge_program, folder);
    print_line("\nA game's client");
    RunningServer bridge(setup);
    std::vector<Player> players = pair_players(bridge.address(), setup.token(), 1);
    Proposals proposals(players, setup.token());
    store_signals(bridge.address(), proposals, plan.backlog);

    std::vector<ClientRound> rounds;
    std::vector<double> ratios;
    while (rounds.size() < plan.rounds) {
        rounds.push_back(measure_client(bridge.address(), players.front(), folder));
        ratios.push_back(rounds.back().catch_up_us / rounds.back().signature_checks_us);
    }
    bridge.stop();

    const auto print_figure = [&](const std::string& name, double ClientRound::*member, double scale) {
        std::vector<double> values;
        values.reserve(rounds.size());
        for (const ClientRound& round : rounds) values.push_back(round.*member / scale);
        print_line("  " + name + ": " + with_spread(values, 1));
    };
    print_line("CPU time of the game's process, median (lowest to highest) of " + count_text(plan.rounds) +
               " rounds:");
    print_figure("Idle update, us", &ClientRound::idle_update_us, 1);
    print_figure("Catching up " + count_text(plan.backlog) + " signals, ms", &ClientRound::catch_up_us, 1e3);
    print_figure("Their bare signature checks, ms", &ClientRound::signature_checks_us, 1e3);
    print_figure("Longest update while catching up, ms", &ClientRound::longest_update_us, 1e3);
    print_target("Catching up: " + with_spread(ratios, 2) + " times the signature checks; target " +
                     figure(target_catch_up_ratio) + " with " + count_text(target_backlog),
                 plan.backlog >= target_backlog, median(ratios) <= target_catch_up_ratio);
}

}  // namespace reality::bench
