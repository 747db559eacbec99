#include "reality/tools/bench/parts.hpp"

#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/host.hpp"
#include "reality/tools/bench/report.hpp"

namespace reality::bench {

namespace {

std::vector<Player> pair_on(const BridgeSetup& setup, std::size_t count) {
    RunningServer bridge(setup);
    const std::int64_t start_us = steady_clock_us();
    std::vector<Player> players = pair_players(bridge.address(), setup.token(), count);
    print_line("Paired " + count_text(count) + " players in " +
               figure(static_cast<double>(steady_clock_us() - start_us) / 1e6, 1) + " s");
    bridge.stop();
    return players;
}

}  // namespace

Stock::Stock(const Plan& plan, const std::string& parent_folder)
    : folder(parent_folder),
      setup(plan.bridge_program, folder.path()),
      players(pair_on(setup, plan.players)),
      proposals(players, setup.token()) {
    RunningServer bridge(setup);
    store_signals(bridge.address(), proposals, plan.stored);
    bridge.stop();
}

Stock::Stock(const Stock& original, const std::string& parent_folder)
    : folder(parent_folder),
      setup(original.setup.copy_to(folder.path())),
      players(original.players),
      proposals(players, original.proposals) {
    sync_files(folder.path());
}

void add_round(Series& series, const Measurement& round) {
    series.rounds.push_back(round);
    print_line("  " + series.name + ", round " + count_text(series.rounds.size()) + ": " +
               figure(series.rates().back()) + "/s");
}

void print_method(const Plan& plan, const std::string& details) {
    print_line("\nMedian (lowest to highest) of " + count_text(plan.rounds) + " rounds. " + details + "\n");
}

void store_signals(const Server& bridge, Proposals& proposals, std::size_t count) {
    constexpr std::size_t storing_batch_size = 500;
    const std::int64_t start_us = steady_clock_us();
    proposals.set_batch_size(storing_batch_size);
    run_load(bridge, proposals, {.clients = 4, .requests = count / storing_batch_size});
    proposals.set_batch_size(count % storing_batch_size);
    run_load(bridge, proposals, {.requests = count % storing_batch_size == 0 ? 0U : 1U});
    proposals.set_batch_size(0);
    print_line("Stored " + count_text(count) + " signals in " +
               figure(static_cast<double>(steady_clock_us() - start_us) / 1e6, 1) + " s");
}

void reach_steady_state(const Plan& plan, const Server& bridge, Proposals& proposals) {
    constexpr std::size_t two_index_windows = 262'144;
    store_signals(bridge, proposals, std::min(plan.stored, two_index_windows));
    run_load(bridge, proposals, plan.warm_up());
}

}  // namespace reality::bench
