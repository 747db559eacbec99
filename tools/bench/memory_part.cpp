#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/peers.hpp"

namespace reality::bench {
namespace {

constexpr double target_stream_ratio = 0.25;
constexpr double target_idle_megabytes = 20;

struct Footprints {
    std::string name;
    std::vector<double> idle_megabytes;
    std::vector<double> stream_bytes;

    template <typename OpenStreams>
    void add(const Server& server, const OpenStreams& open_streams) {
        const auto before = static_cast<double>(resident_bytes(server.pid));
        const std::vector<Connection> streams = open_streams();
        const auto after = static_cast<double>(resident_bytes(server.pid));
        idle_megabytes.push_back(before / 1e6);
        stream_bytes.push_back((after - before) / static_cast<double>(streams.size()));
    }
    TableRow row() const { return {name, with_spread(idle_megabytes, 1), with_spread(stream_bytes, 0)}; }
};

}  // namespace

// Each round has new processes, whose memory has no room left over from other work.
void measure_memory(const Plan& plan, Stock& stock) {
    print_line("\nMemory with " + count_text(plan.streams) + " idle streams");
    Footprints theirs{"nchan"};
    Footprints ours{"Bridge"};
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        const Peer nchan = Peer::nchan(plan, stock.folder.path());
        // nginx lays out its table of connections after it listens, and before its first answer.
        open_nchan_streams(nchan.address(), 1);
        theirs.add(nchan.address(), [&] { return open_nchan_streams(nchan.address(), plan.streams); });
        RunningServer bridge(stock.setup);
        wait_for_no_streams(bridge.address());
        ours.add(bridge.address(),
                 [&] { return open_idle_streams(bridge.address(), stock.players, plan.streams); });
        bridge.stop();
    }
    print_method(plan, "Resident memory, without the kernel's for the sockets.");
    print_line(markdown_table({{"Server", "Idle MB", "Bytes per idle stream"}, theirs.row(), ours.row()}));
    const std::vector<double> ratios = ratios_of(ours.stream_bytes, theirs.stream_bytes);
    print_target("Memory per idle stream: " + with_spread(ratios, 2) + " times nchan's; target at most " +
                     figure(target_stream_ratio, 2),
                 plan.is_full_size(), median(ratios) <= target_stream_ratio);
    print_target("The idle daemon: " + with_spread(ours.idle_megabytes, 1) + " MB; target under " +
                     figure(target_idle_megabytes),
                 plan.stored >= target_stored, median(ours.idle_megabytes) < target_idle_megabytes);
}

}  // namespace reality::bench
