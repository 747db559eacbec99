#include <memory>

#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/parts.hpp"

namespace reality::bench {
namespace {

constexpr std::size_t growth_factor = 10;
constexpr double target_grown_rate_ratio = 0.9;
/// Up to this ratio, a cost counts as level.
constexpr double level_ratio = 1.5;

/// The rounds on a store of one size.
struct StoreRounds {
    StoreRounds(const Plan& plan, Stock& measured)
        : stock(measured), singles{count_text(stock.proposals.sent()) + " stored"} {
        reach_steady_state(plan, bridge->address(), stock.proposals);
    }

    void add_load(const Plan& plan) {
        add_round(singles, run_load(bridge->address(), stock.proposals, plan.round));
        megabytes.push_back(static_cast<double>(resident_bytes(bridge->address().pid)) / 1e6);
    }

    /// Nothing is indexed between these, so each finds as much to read again as a kill under load leaves.
    void add_start_after_kill() {
        bridge->kill();
        after_kill_ms.push_back(time_start());
    }

    void add_start_after_stop() {
        bridge->stop();
        after_stop_ms.push_back(time_start());
    }

    double time_start() {
        const std::int64_t start_us = steady_clock_us();
        bridge = std::make_unique<RunningServer>(stock.setup);
        fetch_json(bridge->address(), "/healthz");
        return static_cast<double>(steady_clock_us() - start_us) / 1e3;
    }

    TableRow row() const {
        return {singles.name, with_spread(singles.rates(), 0), with_spread(megabytes, 1),
                with_spread(after_stop_ms, 0), with_spread(after_kill_ms, 0)};
    }

    Stock& stock;
    std::unique_ptr<RunningServer> bridge = std::make_unique<RunningServer>(stock.setup);
    Series singles;
    std::vector<double> megabytes;
    std::vector<double> after_stop_ms;
    std::vector<double> after_kill_ms;
};

}  // namespace

void measure_growth(const Plan& plan, Stock& stock) {
    print_line("\nWith " + count_text(growth_factor) + " times the stored signals");
    Stock grown(stock, stock.folder.path());
    RunningServer filling(grown.setup);
    store_signals(filling.address(), grown.proposals, plan.stored * (growth_factor - 1));
    filling.stop();

    StoreRounds before(plan, stock);
    StoreRounds after(plan, grown);
    const auto in_turns = [&](const auto& add) {
        for (std::size_t round = 0; round < plan.rounds; ++round) {
            add(before);
            add(after);
        }
    };
    in_turns([&](StoreRounds& rounds) { rounds.add_load(plan); });
    in_turns([](StoreRounds& rounds) { rounds.add_start_after_kill(); });
    in_turns([](StoreRounds& rounds) { rounds.add_start_after_stop(); });
    before.bridge->stop();
    after.bridge->stop();
    grown.proposals.check_sequences();

    print_method(plan, "Loads last " + count_text(plan.round.duration_ms) +
                           " ms. A start is timed until its first answer.");
    print_line(markdown_table({{"Signals at first", "Single proposals a second", "MB under load",
                                "Start-up ms", "After kill -9, ms"},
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
    judge_level("Start-up time", ratios_of(after.after_stop_ms, before.after_stop_ms));
    judge_level("Recovery time", ratios_of(after.after_kill_ms, before.after_kill_ms));
}

}  // namespace reality::bench
