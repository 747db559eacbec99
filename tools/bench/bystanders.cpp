#include "reality/tools/bench/bystanders.hpp"

#include <algorithm>
#include <future>

#include "reality/config/cli/command_line.hpp"

namespace reality::bench {
namespace {

constexpr double target_wait_ms = 100;
constexpr double probes_per_second = 100;

}  // namespace

double Bystanders::watch(const std::string& name, const Server& bridge, const std::function<void()>& load) {
    std::atomic<bool> is_over = false;
    const Load probing{.clients = 32, .per_second = probes_per_second, .is_over = &is_over};
    FixedRequest readiness("GET /readyz", "");
    auto hooking = std::async(std::launch::async, [&] { return run_load(bridge, hooks_, probing); });
    auto asking = std::async(std::launch::async, [&] { return run_load(bridge, readiness, probing); });
    const std::int64_t start_us = steady_clock_us();
    auto loading = std::async(std::launch::async, load);
    loading.wait();
    const double seconds = static_cast<double>(steady_clock_us() - start_us) / 1e6;
    is_over = true;
    loading.get();

    auto found = std::ranges::find(watched_, name, &Watched::name);
    Watched& watched = found == watched_.end() ? watched_.emplace_back(Watched{name}) : *found;
    const Measurement hooks = hooking.get();
    const Measurement asked = asking.get();
    watched.load_s.push_back(seconds);
    watched.hook_p99_ms.push_back(hooks.latency_p99_ms);
    watched.ready_p99_ms.push_back(asked.latency_p99_ms);
    watched.longest_ms = std::max({watched.longest_ms, hooks.latency_longest_ms, asked.latency_longest_ms});
    return seconds;
}

void Bystanders::report(bool is_full_size) const {
    std::vector<TableRow> rows{
        {"Meanwhile", "It takes, s", "A webhook, p99 ms", "/readyz, p99 ms", "Longest ms"}};
    for (const Watched& each : watched_)
        rows.push_back({each.name, with_spread(each.load_s, 2), with_spread(each.hook_p99_ms, 0),
                        with_spread(each.ready_p99_ms, 0), figure(each.longest_ms)});
    print_line(markdown_table(rows));
    for (const Watched& each : watched_) {
        const double wait_ms = std::max(median(each.hook_p99_ms), median(each.ready_p99_ms));
        print_target(each.name + ": others wait " + figure(wait_ms) + " ms at p99; target at most " +
                         figure(target_wait_ms),
                     is_full_size, wait_ms <= target_wait_ms);
    }
}

}  // namespace reality::bench
