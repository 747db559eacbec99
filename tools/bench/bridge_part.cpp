#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/report.hpp"
#include "reality/tools/bench/servers.hpp"

namespace reality::bench {
namespace {

constexpr double target_ratio = 0.25;
constexpr double target_megabytes = 60;

void add_round(Series& series, const Server& server, Workload& workload, const Load& load) {
    series.rounds.push_back(run_load(server, workload, load));
    print_line("  " + series.name + ", round " + count_text(series.rounds.size()) + ": " +
               figure(series.rates().back()) + "/s");
}

void measure_throughput(const Plan& plan, const Server& bridge, Proposals& proposals,
                        const std::string& folder) {
    RunningServer redis(plan.redis_program, folder);
    RedisAppends appends;
    proposals.set_batch_size(0);
    const Load warm_up{.clients = plan.round.clients, .duration_ms = plan.round.duration_ms / 5};
    run_load(redis.address(), appends, warm_up);
    run_load(bridge, proposals, warm_up);

    // In turns, so that a slow spell of the machine or its disk falls on both.
    Series baseline{"Redis XADD"};
    Series singles{"Bridge, single proposals"};
    std::vector<double> ratios;
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        add_round(baseline, redis.address(), appends, plan.round);
        add_round(singles, bridge, proposals, plan.round);
        ratios.push_back(singles.rates().back() / baseline.rates().back());
    }
    redis.stop();

    // Last, because they grow the store fastest.
    Series batches{"Bridge, batches of " + count_text(plan.batch_size), plan.batch_size};
    proposals.set_batch_size(plan.batch_size);
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        add_round(batches, bridge, proposals,
                  {.clients = batch_clients, .duration_ms = plan.round.duration_ms});
    }
    proposals.check_sequences();

    print_line("\nMedian (lowest to highest) of " + count_text(plan.rounds) + " rounds of " +
               count_text(plan.round.duration_ms) + " ms, with " + count_text(plan.round.clients) +
               " clients (" + count_text(batch_clients) +
               " for batches).\nLatency is per request, CPU time per signal.\n");
    print_line(table_of({baseline, singles, batches}));
    print_line("   Batches: " + figure(median(batches.rates()) / median(baseline.rates()), 2) +
               " times Redis without batches");
    print_target("Single proposals: " + with_spread(ratios, 3) + " times Redis; target " +
                     figure(target_ratio, 2) + " with " + count_text(target_stored) + " stored",
                 plan.stored >= target_stored, median(ratios) >= target_ratio);
}

void measure_idle_streams(const BridgeSetup& setup, const std::vector<Player>& players, std::size_t count) {
    RunningServer bridge(setup);
    const auto megabytes = [&] { return static_cast<double>(resident_bytes(bridge.address().pid)) / 1e6; };
    const double before = megabytes();
    const std::vector<Connection> streams = open_idle_streams(bridge.address(), players, count);
    const double after = megabytes();
    bridge.stop();
    print_target(count_text(streams.size()) + " idle streams: " + figure(after, 1) + " MB resident, from " +
                     figure(before, 1) + " MB at start; target " + figure(target_megabytes) + " MB with " +
                     count_text(target_streams),
                 count >= target_streams, after <= target_megabytes);
}

}  // namespace

void measure_bridge(const Plan& plan, const std::string& folder) {
    const BridgeSetup setup(plan.bridge_program, folder);
    print_line("\nOn SQLite, beside " + version_of(plan.redis_program, folder));
    RunningServer bridge(setup);
    std::vector<Player> players = pair_players(bridge.address(), setup.token(), plan.players);
    print_line("Paired " + count_text(players.size()) + " players");
    Proposals proposals(players, setup.token());
    store_signals(bridge.address(), proposals, plan.stored);
    measure_throughput(plan, bridge.address(), proposals, folder);
    bridge.stop();

    measure_idle_streams(setup, players, plan.streams);
}

}  // namespace reality::bench
