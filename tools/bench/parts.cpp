#include "reality/tools/bench/parts.hpp"

#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/host.hpp"
#include "reality/tools/bench/report.hpp"

namespace reality::bench {

void store_signals(const Server& bridge, Proposals& proposals, std::size_t count) {
    constexpr std::size_t storing_batch_size = 500;
    const std::int64_t start_us = steady_clock_us();
    proposals.set_batch_size(storing_batch_size);
    run_load(bridge, proposals, {.clients = 4, .requests = count / storing_batch_size});
    proposals.set_batch_size(count % storing_batch_size);
    run_load(bridge, proposals, {.requests = count % storing_batch_size == 0 ? 0U : 1U});
    print_line("Stored " + count_text(proposals.sent()) + " signals in " +
               figure(static_cast<double>(steady_clock_us() - start_us) / 1e6, 1) + " s");
}

}  // namespace reality::bench
