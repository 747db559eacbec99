#include "reality/codec/json/write.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/game_client.hpp"
#include "reality/tools/bench/report.hpp"
#include "reality/tools/bench/servers.hpp"
#include "reality/tools/bench/workloads.hpp"

namespace reality::bench {
namespace {

// The targets, and the sizes at which they are judged.
constexpr double target_ratio = 0.25;
constexpr double target_megabytes = 60;
constexpr std::size_t target_stored = 1'000'000;
constexpr std::size_t target_streams = 10'000;
constexpr double target_catch_up_ratio = 2;
constexpr std::size_t target_backlog = 1'000;

constexpr std::size_t storing_batch_size = 500;
constexpr std::size_t batch_clients = 8;

struct Plan {
    bool measures_bridge = true;
    bool measures_client = true;
    std::string bridge_program;
    std::string redis_program;
    std::size_t players = 0;
    std::size_t stored = 0;
    std::size_t streams = 0;
    std::size_t backlog = 0;
    std::size_t rounds = 0;
    std::size_t batch_size = 0;
    Load round;
};

Plan read_plan(const Arguments& arguments) {
    const auto count = [&](std::string_view name, std::int64_t least, std::int64_t most) {
        return static_cast<std::size_t>(arguments.integer(name, least, most));
    };
    const auto only = arguments.find("--only");
    if (only && only != "bridge" && only != "client")
        throw UsageError("--only: expected bridge or client, got " + in_quotes(*only));
    return {.measures_bridge = only != "client",
            .measures_client = only != "bridge",
            .bridge_program = arguments.find("--bridge").value_or(program_folder() + "/reality-bridge"),
            .redis_program = arguments.text("--redis"),
            .players = count("--players", 1, 1'000'000),
            .stored = count("--stored", 0, 100'000'000),
            .streams = count("--streams", 1, 25'000),
            .backlog = count("--backlog", 1, 100'000),
            .rounds = count("--rounds", 1, 100),
            .batch_size = count("--batch", 1, 500),
            .round = {.clients = count("--clients", 1, 1'000),
                      .duration_ms = arguments.integer("--round-ms", 10, 600'000)}};
}

void print_target(const std::string& result, bool is_full_size, bool is_met) {
    if (!is_full_size) return print_line("   " + result + ": not judged at this size");
    if (is_met) return print_done(result + ": met");
    print_warning(result + ": missed");
}

void store_signals(const Server& bridge, Proposals& proposals, std::size_t count) {
    const std::int64_t start_us = steady_clock_us();
    proposals.set_batch_size(storing_batch_size);
    run_load(bridge, proposals, {.clients = 4, .requests = count / storing_batch_size});
    proposals.set_batch_size(count % storing_batch_size);
    run_load(bridge, proposals, {.requests = count % storing_batch_size == 0 ? 0U : 1U});
    print_line("Stored " + count_text(proposals.sent()) + " signals in " +
               figure(static_cast<double>(steady_clock_us() - start_us) / 1e6, 1) + " s");
}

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

void measure_bridge(const Plan& plan, const BridgeSetup& setup, const std::string& folder) {
    RunningServer bridge(setup);
    std::vector<Player> players = pair_players(bridge.address(), setup.token(), plan.players);
    print_line("Paired " + count_text(players.size()) + " players");
    Proposals proposals(players, setup.token());
    store_signals(bridge.address(), proposals, plan.stored);
    measure_throughput(plan, bridge.address(), proposals, folder);
    bridge.stop();

    measure_idle_streams(setup, players, plan.streams);
}

void measure_game(const Plan& plan, const BridgeSetup& setup, const std::string& folder) {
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

int run_benchmark(const Arguments& arguments) {
    const Plan plan = read_plan(arguments);
    prepare_process((plan.measures_bridge ? plan.streams + plan.round.clients : 0) + 128);
    const ScratchFolder folder(arguments.find("--dir").value_or(program_folder()));
    if (folder.is_in_memory())
        print_warning(folder.path() + " is in memory, where a sync is free; give --dir a folder on a disk");
    const std::string beside =
        plan.measures_bridge ? " beside " + version_of(plan.redis_program, folder.path()) : "";
    print_line(version_of(plan.bridge_program, folder.path()) + beside + ", on " + describe_processors());

    const BridgeSetup setup(plan.bridge_program, folder.path());
    if (plan.measures_bridge) measure_bridge(plan, setup, folder.path());
    if (plan.measures_client) measure_game(plan, setup, folder.path());
    return exit_done;
}

Command bench_command() {
    return {
        .name = "reality-bench",
        .summary =
            "Measures the bridge beside Redis, both syncing before they answer, then a game's client. All on "
            "loopback.",
        .examples = {"reality-bench", "reality-bench --only=client",
                     "reality-bench --players=100 --stored=10000 --streams=100 --rounds=3 --round-ms=500"},
        .options = {{"--only", "PART", "Measure only the bridge, or only the client"},
                    {"--players", "N", "Players to pair", "10000"},
                    {"--stored", "N", "Signals to store before measuring", std::to_string(target_stored)},
                    {"--clients", "N", "Clients, each with one request in flight", "64"},
                    {"--rounds", "N", "Rounds of each workload", "5"},
                    {"--round-ms", "MS", "Length of a round", "4000"},
                    {"--batch", "N", "Proposals in a batch", "100"},
                    {"--streams", "N", "Idle streams to hold", std::to_string(target_streams)},
                    {"--backlog", "N", "Signals for the client to catch up", std::to_string(target_backlog)},
                    {"--dir", "FOLDER",
                     "Where to keep the stores during the run (default: beside this program)"},
                    {"--bridge", "PROGRAM", "The reality-bridge to measure (default: beside this program)"},
                    {"--redis", "PROGRAM", "The Redis server", "redis-server"}},
        .run = run_benchmark};
}

}  // namespace
}  // namespace reality::bench

int main(int argc, char** argv) {
    return reality::run_program(reality::bench::bench_command(), argc, argv);
}
