#pragma once

#include <algorithm>

#include "reality/tools/bench/report.hpp"
#include "reality/tools/bench/servers.hpp"
#include "reality/tools/bench/workloads.hpp"

// The parts of the benchmark. Each starts its own servers, keeps their files in `folder`, and prints its
// figures.
namespace reality::bench {

// The sizes at which the targets are judged.
inline constexpr std::size_t target_stored = 1'000'000;
inline constexpr std::size_t target_streams = 10'000;
inline constexpr std::size_t target_backlog = 1'000;

inline constexpr std::size_t batch_clients = 8;
/// An open loop has this many connections for each client of a closed one, so that a stall does not hold it
/// back.
inline constexpr std::size_t open_loop_spare = 8;

struct Plan {
    std::string bridge_program;
    std::string redis_program;
    std::string nats_program;
    std::string mosquitto_program;
    std::string nginx_program;
    std::string nchan_module;
    std::string postgres_script;
    std::vector<std::string> solver_games;
    std::size_t solver_states = 0;
    std::size_t players = 0;
    std::size_t stored = 0;
    std::size_t streams = 0;
    std::size_t backlog = 0;
    std::size_t rounds = 0;
    std::size_t batch_size = 0;
    std::int64_t idle_ms = 0;
    Load round;

    Load warm_up() const { return {.clients = round.clients, .duration_ms = round.duration_ms / 5}; }
    std::size_t listeners() const { return std::min(streams, players); }
    bool is_full_size() const { return stored >= target_stored && listeners() >= target_streams; }
};

/// A bridge's directory on SQLite, with its players paired and its signals stored. Filling one is slow, so
/// each part takes a copy.
struct Stock {
    Stock(const Plan& plan, const std::string& parent_folder);
    Stock(const Stock& original, const std::string& parent_folder);

    ScratchFolder folder;
    BridgeSetup setup;
    std::vector<Player> players;
    Proposals proposals;
};

void measure_bridge(const Plan& plan, Stock& stock);
void measure_latency(const Plan& plan, Stock& stock);
void measure_broadcast(const Plan& plan, Stock& stock);
void measure_memory(const Plan& plan, Stock& stock);
void measure_growth(const Plan& plan, Stock& stock);
void measure_isolation(const Plan& plan, const std::string& folder);
void measure_rules(const Plan& plan, const std::string& folder);
void measure_actions(const Plan& plan, const std::string& folder);
void measure_game(const Plan& plan, const std::string& folder);
void measure_solver(const Plan& plan, const std::string& folder);
void measure_postgres(const Plan& plan, const std::string& folder);

/// Also prints the round's rate.
void add_round(Series& series, const Measurement& round);
/// Says how the figures that follow were taken.
void print_method(const Plan& plan, const std::string& details);

/// Fills the store in large batches, and says how long that took.
void store_signals(const Server& bridge, Proposals& proposals, std::size_t count);
/// A daemon that has just started has no indexing to do yet, and would look faster than it stays.
void reach_steady_state(const Plan& plan, const Server& bridge, Proposals& proposals);

}  // namespace reality::bench
