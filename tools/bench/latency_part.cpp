#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/audience.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/peers.hpp"

namespace reality::bench {
namespace {

constexpr double target_light_ratio = 1.8;
constexpr double target_tail_ratio = 5;
/// A signal that is later than this has met a stall.
constexpr double stall_ms = 100;
constexpr std::size_t light_streams = 100;

void measure_light_load(const Plan& plan, Stock& stock, const Server& bridge) {
    const std::size_t count = std::min(light_streams, plan.listeners());
    const Peer nchan = Peer::nchan(plan, stock.folder.path());
    NchanPublications publications(count, true);
    const std::vector<Connection> nchan_streams = open_nchan_streams(nchan.address(), count);
    const std::vector<Connection> streams = open_idle_streams(bridge, stock.players, count);
    stock.proposals.set_recipients(count);

    const std::int64_t duration_ms = plan.round.duration_ms / 4;
    std::vector<double> sync_us;
    std::vector<double> nchan_us;
    std::vector<double> bridge_us;
    std::vector<double> ratios;
    while (ratios.size() < plan.rounds) {
        sync_us.push_back(median(time_syncs(stock.folder.path(), duration_ms)));
        nchan_us.push_back(median(time_to_stream(nchan.address(), publications, nchan_streams, duration_ms)));
        bridge_us.push_back(median(time_to_stream(bridge, stock.proposals, streams, duration_ms)));
        ratios.push_back(bridge_us.back() / (sync_us.back() + nchan_us.back()));
    }
    stock.proposals.set_recipients(stock.players.size());

    print_method(plan, "One at a time for " + count_text(duration_ms) + " ms, to a random one of " +
                           count_text(count) + " streams.");
    print_line(markdown_table({{"Lightly loaded", "p50 us"},
                               {"One fdatasync", with_spread(sync_us, 0)},
                               {"nchan, publication to stream", with_spread(nchan_us, 0)},
                               {"Bridge, proposal to stream", with_spread(bridge_us, 0)}}));
    print_target("Lightly loaded p50: " + with_spread(ratios, 2) +
                     " times fdatasync plus nchan; target at most " + figure(target_light_ratio, 1),
                 plan.stored >= target_stored, median(ratios) <= target_light_ratio);
}

/// The rounds of an open loop at one rate.
struct PacedRounds {
    std::string name;
    double per_second = 0;
    std::vector<double> p50_ms;
    std::vector<double> p99_ms;
    std::vector<double> longest_ms;

    void add(const std::vector<double>& delays_ms) {
        p50_ms.push_back(median(delays_ms));
        p99_ms.push_back(percentile(delays_ms, 99));
        longest_ms.push_back(std::ranges::max(delays_ms));
    }
    std::vector<double> tail_ratios() const { return ratios_of(p99_ms, p50_ms); }
    TableRow row() const {
        return {name,
                figure(per_second),
                with_spread(p50_ms, 2),
                with_spread(p99_ms, 2),
                with_spread(longest_ms, 1),
                with_spread(tail_ratios(), 1)};
    }
};

void measure_open_loop(const Plan& plan, Stock& stock, const Server& bridge) {
    Proposals& proposals = stock.proposals;
    const std::size_t rate_rounds = std::min<std::size_t>(plan.rounds, 3);
    proposals.set_recipients(plan.listeners());
    Audience audience(bridge, std::span(stock.players).first(plan.listeners()), plan.round.clients);
    Series top{"The whole path"};
    while (top.rounds.size() < rate_rounds) add_round(top, audience.measure(proposals, plan.round));

    PacedRounds half{"Half the whole path's rate", median(top.rates()) / 2};
    const Load load{.clients = plan.round.clients * open_loop_spare,
                    .duration_ms = plan.round.duration_ms,
                    .per_second = half.per_second};
    while (half.p50_ms.size() < plan.rounds)
        half.add(audience.follow([&] { return proposals.send_timed(bridge, load); }));

    print_method(
        plan, "Open loop for " + count_text(plan.round.duration_ms) + " ms, with " +
                  count_text(plan.listeners()) +
                  " streams.\nFrom when a proposal was due until its stream has it; each is acknowledged.");
    print_line(markdown_table(
        {{"Open loop", "Per second", "p50 ms", "p99 ms", "Longest ms", "p99 / p50"}, half.row()}));
    print_target("At half the whole path's rate, p99: " + with_spread(half.tail_ratios(), 1) +
                     " times p50; target at most " + figure(target_tail_ratio),
                 plan.is_full_size(), median(half.tail_ratios()) <= target_tail_ratio);
    const double longest_ms = std::ranges::max(half.longest_ms);
    print_target("No stall: the longest delay of any round is " + figure(longest_ms, 1) +
                     " ms; target at most " + figure(stall_ms),
                 plan.is_full_size(), longest_ms <= stall_ms);
}

}  // namespace

void measure_latency(const Plan& plan, Stock& stock) {
    print_line("\nFrom a proposal to its stream, beside nchan on " +
               version_of(plan.nginx_program, stock.folder.path(), "-v"));
    RunningServer bridge(stock.setup);
    reach_steady_state(plan, bridge.address(), stock.proposals);
    measure_light_load(plan, stock, bridge.address());
    wait_for_no_streams(bridge.address());
    measure_open_loop(plan, stock, bridge.address());
    bridge.stop();
}

}  // namespace reality::bench
