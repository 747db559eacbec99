#pragma once

#include "reality/tools/bench/workloads.hpp"

// The parts of the benchmark. Each starts its own servers, keeps their files in `folder`, and prints its
// figures.
namespace reality::bench {

// The sizes at which the targets are judged.
inline constexpr std::size_t target_stored = 1'000'000;
inline constexpr std::size_t target_streams = 10'000;
inline constexpr std::size_t target_backlog = 1'000;

inline constexpr std::size_t batch_clients = 8;

struct Plan {
    std::string bridge_program;
    std::string redis_program;
    std::string postgres_script;
    std::size_t players = 0;
    std::size_t stored = 0;
    std::size_t streams = 0;
    std::size_t backlog = 0;
    std::size_t rounds = 0;
    std::size_t batch_size = 0;
    std::int64_t idle_ms = 0;
    Load round;
};

void measure_bridge(const Plan& plan, const std::string& folder);
void measure_game(const Plan& plan, const std::string& folder);
void measure_postgres(const Plan& plan, const std::string& folder);

/// Fills the store in large batches, and says how long that took.
void store_signals(const Server& bridge, Proposals& proposals, std::size_t count);

}  // namespace reality::bench
