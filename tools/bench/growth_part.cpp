#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/parts.hpp"

namespace reality::bench {
namespace {

constexpr std::size_t growth_factor = 10;
constexpr double target_grown_rate_ratio = 0.7;
/// Up to this ratio, a cost counts as level.
constexpr double level_ratio = 1.5;

/// The rounds on a store of one size, each with a new daemon.
struct StoreRounds {
    explicit StoreRounds(Stock& measured)
        : stock(measured), singles{count_text(stock.proposals.sent()) + " stored"} {}

    void add(const Plan& plan) {
        const std::int64_t start_us = steady_clock_us();
        RunningServer bridge(stock.setup);
        fetch_json(bridge.address(), "/healthz");
        start_up_ms.push_back(static_cast<double>(steady_clock_us() - start_us) / 1e3);
        run_load(bridge.address(), stock.proposals, plan.warm_up());
        add_round(singles, run_load(bridge.address(), stock.proposals, plan.round));
        megabytes.push_back(static_cast<double>(resident_bytes(bridge.address().pid)) / 1e6);
        bridge.stop();
    }
    TableRow row() const {
        return {singles.name, with_spread(singles.rates(), 0), with_spread(megabytes, 1),
                with_spread(start_up_ms, 0)};
    }

    Stock& stock;
    Series singles;
    std::vector<double> megabytes;
    std::vector<double> start_up_ms;
};

}  // namespace

void measure_growth(const Plan& plan, Stock& stock) {
    print_line("\nWith " + count_text(growth_factor) + " times the stored signals");
    Stock grown(stock, stock.folder.path());
    RunningServer filling(grown.setup);
    store_signals(filling.address(), grown.proposals, plan.stored * (growth_factor - 1));
    filling.stop();

    StoreRounds before(stock);
    StoreRounds after(grown);
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        before.add(plan);
        after.add(plan);
    }
    grown.proposals.check_sequences();

    print_method(plan, "Each starts a daemon, times its first answer, and loads it for " +
                           count_text(plan.round.duration_ms) + " ms.");
    print_line(
        markdown_table({{"Signals at first", "Single proposals a second", "MB after the load", "Start-up ms"},
                        before.row(),
                        after.row()}));
    const bool is_full_size = plan.stored >= target_stored;
    const std::vector<double> rates = ratios_of(after.singles.rates(), before.singles.rates());
    print_target("Rate when grown: " + with_spread(rates, 2) + " times; target at least " +
                     figure(target_grown_rate_ratio, 1),
                 is_full_size, median(rates) >= target_grown_rate_ratio);
    const auto judge_level = [&](const std::string& name, const std::vector<double>& ratios) {
        print_target(name + " when grown: " + with_spread(ratios, 2) + " times; target at most " +
                         figure(level_ratio, 1),
                     is_full_size, median(ratios) <= level_ratio);
    };
    judge_level("Memory", ratios_of(after.megabytes, before.megabytes));
    judge_level("Start-up time", ratios_of(after.start_up_ms, before.start_up_ms));
}

}  // namespace reality::bench
