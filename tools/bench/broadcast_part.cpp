#include <algorithm>
#include <thread>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/peers.hpp"

namespace reality::bench {
namespace {

constexpr double target_broadcast_ratio = 1.3;

double time_bare_signatures_ms(std::size_t count) {
    const SigningKey key = SigningKey::generate();
    const std::string message(message_bytes, 'x');
    std::atomic<std::size_t> begun = 0;
    const std::int64_t start_us = steady_clock_us();
    std::vector<std::jthread> threads(std::max(std::thread::hardware_concurrency(), 1U));
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            while (begun++ < count) key.sign(message);
        });
    }
    threads.clear();
    return static_cast<double>(steady_clock_us() - start_us) / 1e3;
}

std::vector<double> time_nchan_broadcasts_ms(const Plan& plan, const std::string& folder) {
    const Peer nchan = Peer::nchan(plan, folder);
    const std::vector<Connection> streams = open_nchan_streams(nchan.address(), plan.listeners(), 1);
    NchanPublications publications(1, true);
    std::vector<double> times_ms(plan.rounds);
    std::ranges::generate(times_ms,
                          [&] { return time_to_all_streams(nchan.address(), publications, streams) / 1e3; });
    return times_ms;
}

}  // namespace

void measure_broadcast(const Plan& plan, Stock& stock) {
    print_line("\nOne broadcast to " + count_text(plan.listeners()) + " open streams");
    const std::vector<double> nchan_ms = time_nchan_broadcasts_ms(plan, stock.folder.path());
    RunningServer bridge(stock.setup);
    reach_steady_state(plan, bridge.address(), stock.proposals);
    const std::vector<Connection> streams =
        open_idle_streams(bridge.address(), stock.players, plan.listeners());
    std::vector<double> signing_ms;
    std::vector<double> bridge_ms;
    std::vector<double> ratios;
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        const JsonObject body{{"signal", bench_signal},
                              {"source", bench_source},
                              {"dedupeKey", sha256_hex(std::to_string(round))}};
        FixedRequest broadcast("POST /v1/broadcasts", stock.setup.token(), compact_json(body), 202);
        signing_ms.push_back(time_bare_signatures_ms(streams.size()));
        bridge_ms.push_back(time_to_all_streams(bridge.address(), broadcast, streams) / 1e3);
        ratios.push_back(bridge_ms.back() / (signing_ms.back() + nchan_ms[round]));
    }
    bridge.stop();

    print_method(plan, "Until the last stream has it.");
    print_line(markdown_table({{"Broadcast", "ms"},
                               {"As many bare signatures, on all cores", with_spread(signing_ms, 0)},
                               {"nchan, to one channel", with_spread(nchan_ms, 0)},
                               {"Bridge", with_spread(bridge_ms, 0)}}));
    print_target("A broadcast: " + with_spread(ratios, 2) +
                     " times the signatures plus nchan; target at most " + figure(target_broadcast_ratio, 1),
                 plan.is_full_size(), median(ratios) <= target_broadcast_ratio);
}

}  // namespace reality::bench
