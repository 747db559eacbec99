#include <algorithm>
#include <array>
#include <optional>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/engine-core/solver/solve.hpp"
#include "reality/platform/system.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/servers.hpp"

namespace reality::bench {
namespace {

/// Has one of the two functions.
struct Part {
    std::string_view name;
    void (*measure_stocked)(const Plan&, Stock&) = nullptr;
    void (*measure)(const Plan&, const std::string& folder) = nullptr;
    bool holds_streams = true;
};

constexpr std::array all_parts{Part{"bridge", measure_bridge},
                               Part{"latency", measure_latency},
                               Part{"broadcast", measure_broadcast},
                               Part{"memory", measure_memory},
                               Part{"growth", measure_growth, nullptr, false},
                               Part{"isolation", nullptr, measure_isolation},
                               Part{"rules", nullptr, measure_rules, false},
                               Part{"actions", nullptr, measure_actions, false},
                               Part{"client", nullptr, measure_game, false},
                               Part{"solver", nullptr, measure_solver, false},
                               Part{"postgres", nullptr, measure_postgres}};

std::string part_names() {
    std::string names;
    for (const Part& part : all_parts) names.append(names.empty() ? "" : ", ").append(part.name);
    return names;
}

std::vector<Part> chosen_parts(const Arguments& arguments) {
    const auto only = arguments.find("--only");
    if (!only) return {all_parts.begin(), all_parts.end()};
    std::vector<Part> parts;
    for (const std::string_view name : split(*only, ',')) {
        const auto* const part = std::ranges::find(all_parts, trim(name), &Part::name);
        if (part == all_parts.end())
            throw UsageError("--only: expected some of " + part_names() + ", got " + in_quotes(name));
        parts.push_back(*part);
    }
    return parts;
}

std::vector<std::string> solver_games(const Arguments& arguments) {
    if (arguments.has("--solve")) return arguments.list("--solve");
    std::vector<std::string> paths{program_folder() + "/../../examples/lighthouse/game.json"};
    if (const auto vectors = environment_variable("REALITY_VECTORS"))
        paths.push_back(*vectors + "/engine/games/reference-full.game.json");
    return paths;
}

Plan read_plan(const Arguments& arguments) {
    const auto count = [&](std::string_view name, std::int64_t least, std::int64_t most) {
        return static_cast<std::size_t>(arguments.integer(name, least, most));
    };
    return {.bridge_program = arguments.find("--bridge").value_or(program_folder() + "/reality-bridge"),
            .redis_program = arguments.text("--redis"),
            .nats_program = arguments.text("--nats"),
            .mosquitto_program = arguments.text("--mosquitto"),
            .nginx_program = arguments.text("--nginx"),
            .nchan_module = arguments.text("--nchan"),
            .postgres_script =
                arguments.find("--postgres").value_or(program_folder() + "/../../scripts/postgres.sh"),
            .solver_games = solver_games(arguments),
            .solver_states = count("--states", 1, INT32_MAX),
            .players = count("--players", 1, 1'000'000),
            .stored = count("--stored", 0, 100'000'000),
            .streams = count("--streams", 1, 25'000),
            .backlog = count("--backlog", 1, 100'000),
            .rounds = count("--rounds", 1, 100),
            .batch_size = count("--batch", 1, 500),
            .idle_ms = arguments.integer("--idle-ms", 10, 600'000),
            .round = {.clients = count("--clients", 1, 1'000),
                      .duration_ms = arguments.integer("--round-ms", 10, 600'000)}};
}

int run_benchmark(const Arguments& arguments) {
    const Plan plan = read_plan(arguments);
    const std::vector<Part> parts = chosen_parts(arguments);
    prepare_process((std::ranges::any_of(parts, &Part::holds_streams)
                         ? plan.streams + (open_loop_spare + 1) * plan.round.clients
                         : 0) +
                    128);
    const ScratchFolder folder(arguments.find("--dir").value_or(program_folder()));
    if (folder.is_in_memory())
        print_warning(folder.path() + " is in memory, where a sync is free; give --dir a folder on a disk");
    print_line(version_of(plan.bridge_program, folder.path()) + ", on " + describe_processors());
    std::optional<Stock> original;
    for (const Part& part : parts) {
        if (!part.measure && !original) original.emplace(plan, folder.path());
        const StolenTime stolen;
        if (part.measure) {
            part.measure(plan, ScratchFolder(folder.path()).path());
        } else {
            Stock stock(*original, folder.path());
            part.measure_stocked(plan, stock);
            stock.proposals.check_sequences();
        }
        print_line("A hypervisor withheld " + figure(stolen.percent(), 1) +
                   "% of the processors' time meanwhile");
    }
    return exit_done;
}

Command bench_command() {
    return {
        .name = "reality-bench",
        .summary =
            "Measures the bridge beside Redis, NATS JetStream, nchan and pgbench, and a game's client. All "
            "on loopback.",
        .examples = {"reality-bench", "reality-bench --only=bridge,latency",
                     "reality-bench --players=100 --stored=10000 --streams=100 --rounds=3 --round-ms=500"},
        .options =
            {{"--only", "PARTS", "Measure only these, with commas between: " + part_names()},
             {"--players", "N", "Players to pair", "10000"},
             {"--stored", "N", "Signals to store before measuring", std::to_string(target_stored)},
             {"--clients", "N", "Clients, each with one request in flight", "64"},
             {"--rounds", "N", "Rounds of each workload", "5"},
             {"--round-ms", "MS", "Length of a round", "2000"},
             {"--batch", "N", "Proposals in a batch", "100"},
             {"--streams", "N", "Streams to hold", std::to_string(target_streams)},
             {"--idle-ms", "MS", "How long to watch idle servers; the default is one heartbeat", "15000"},
             {"--backlog", "N", "Signals for the client to catch up", std::to_string(target_backlog)},
             {"--solve", "FILES",
              "Games for the solver (default: the example, and the reference game in REALITY_VECTORS)"},
             {"--states", "N", "The solver's bound", std::to_string(engine::states_max_default)},
             {"--dir", "FOLDER", "Where to keep the stores during the run (default: beside this program)"},
             {"--bridge", "PROGRAM", "The reality-bridge to measure (default: beside this program)"},
             {"--redis", "PROGRAM", "The Redis server", "redis-server"},
             {"--nats", "PROGRAM", "The NATS server", "/usr/sbin/nats-server"},
             {"--mosquitto", "PROGRAM", "The MQTT broker", "/usr/sbin/mosquitto"},
             {"--nginx", "PROGRAM", "The nginx that runs nchan", "/usr/sbin/nginx"},
             {"--nchan", "FILE", "The nchan module", "/usr/lib/nginx/modules/ngx_nchan_module.so"},
             {"--postgres", "SCRIPT",
              "What starts PostgreSQL (default: scripts/postgres.sh of this source tree)"}},
        .run = run_benchmark};
}

}  // namespace
}  // namespace reality::bench

int main(int argc, char** argv) {
    return reality::run_program(reality::bench::bench_command(), argc, argv);
}
