#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/audience.hpp"
#include "reality/tools/bench/hook_events.hpp"
#include "reality/tools/bench/parts.hpp"
#include "reality/tools/bench/peers.hpp"

namespace reality::bench {
namespace {

constexpr double target_singles_ratio = 0.7;
constexpr double target_batches_ratio = 0.6;
constexpr double target_whole_path_ratio = 0.35;
constexpr double target_hook_path_ratio = 0.25;
constexpr std::size_t target_batch_size = 100;

/// All take turns in each round, so that a slow spell of the machine or its disk falls on all.
class BridgePart {
public:
    BridgePart(const Plan& plan, Stock& stock) : plan_(plan), stock_(stock) {}

    void measure() {
        run_load(nats_.address(), nats_publications_, plan_.warm_up());
        run_load(nchan_.address(), nchan_publications_, plan_.warm_up());
        run_load(redis_.address(), appends_, plan_.warm_up());
        reach_steady_state(plan_, bridge_.address(), stock_.proposals);
        // Twice round the viewers, so that their cooldowns are stored and the history is full.
        run_load(bridge_.address(), hooks_, {.clients = plan_.round.clients, .requests = plan_.stored / 5});
        for (std::size_t round = 0; round < plan_.rounds; ++round) {
            add_peer_rounds();
            add_round(singles_, run_load(bridge_.address(), stock_.proposals, plan_.round));
            add_listening_rounds();
            stock_.proposals.set_batch_size(plan_.batch_size);
            add_round(batches_, run_load(bridge_.address(), stock_.proposals, batch_load_));
            stock_.proposals.set_batch_size(0);
        }
        hooks_.check_accepted(bridge_.address(), stock_.setup);
        bridge_.stop();
        report();
    }

private:
    void add_peer_rounds() {
        add_round(jetstream_, run_load(nats_.address(), nats_publications_, plan_.round));
        // NATS leaves its writes to the kernel, which would finish them in another's turn.
        sync_files(nats_folder_.path());
        add_round(published_, run_load(nchan_.address(), nchan_publications_, plan_.round));
        // Short, because Redis holds in memory all that it is sent.
        add_round(pipelined_,
                  run_load(redis_.address(), pipelined_appends_,
                           {.clients = batch_clients, .duration_ms = plan_.round.duration_ms / 4}));
        add_round(unbatched_, run_load(redis_.address(), appends_, plan_.round));
    }

    void add_listening_rounds() {
        stock_.proposals.set_recipients(plan_.listeners());
        hooks_.set_recipients(plan_.listeners());
        {
            Audience audience(bridge_.address(), std::span(stock_.players).first(plan_.listeners()),
                              plan_.round.clients);
            add_round(whole_path_, audience.measure(stock_.proposals, plan_.round));
            add_round(hook_path_, audience.measure(hooks_, plan_.round));
            audience.set_ack_clients(0);
            add_round(heard_, audience.measure(stock_.proposals, plan_.round));
        }
        wait_for_no_streams(bridge_.address());
        stock_.proposals.set_recipients(stock_.players.size());
    }

    static std::string comparison(const Series& ours, const Series& theirs) {
        return ours.name + ": " + with_spread(ratios_of(ours.rates(), theirs.rates()), 2) + " times " +
               theirs.name;
    }

    static void judge(const Series& ours, const Series& theirs, double target, bool is_full_size) {
        print_target(comparison(ours, theirs) + "; target at least " + figure(target, 2), is_full_size,
                     median(ratios_of(ours.rates(), theirs.rates())) >= target);
    }

    void report() const {
        print_method(plan_,
                     "Each lasts " + count_text(plan_.round.duration_ms) + " ms, with " +
                         count_text(plan_.round.clients) + " clients (" + count_text(batch_clients) +
                         " for batches and pipelines).\nLatency is per request, or to the stream where " +
                         count_text(plan_.listeners()) + " players listen. CPU time is per signal.");
        print_line(table_of({unbatched_, pipelined_, jetstream_, published_, singles_, batches_, heard_,
                             whole_path_, hook_path_}));
        print_line("   " + comparison(singles_, jetstream_));
        print_line("   " + comparison(singles_, published_));
        print_line("   " + comparison(batches_, unbatched_));
        print_line("   " + comparison(heard_, unbatched_));
        const bool is_full_store = plan_.stored >= target_stored;
        judge(singles_, unbatched_, target_singles_ratio, is_full_store);
        judge(batches_, pipelined_, target_batches_ratio,
              is_full_store && plan_.batch_size == target_batch_size);
        judge(whole_path_, unbatched_, target_whole_path_ratio, plan_.is_full_size());
        judge(hook_path_, unbatched_, target_hook_path_ratio, plan_.is_full_size());
    }

    const Plan& plan_;
    Stock& stock_;
    Load batch_load_{.clients = batch_clients, .duration_ms = plan_.round.duration_ms};
    ScratchFolder nats_folder_{stock_.folder.path()};
    RunningServer bridge_{stock_.setup};
    Peer redis_ = Peer::redis(plan_, stock_.folder.path());
    Peer nats_ = Peer::nats(plan_, nats_folder_.path());
    Peer nchan_ = Peer::nchan(plan_, stock_.folder.path());
    HookEvents hooks_{"cheers", stock_.players};
    RedisAppends appends_{1};
    RedisAppends pipelined_appends_{plan_.batch_size};
    NatsPublications nats_publications_{nats_.address()};
    NchanPublications nchan_publications_{peer_keys, false};
    Series unbatched_{"Redis XADD"};
    Series pipelined_{"Redis XADD, pipelines of " + count_text(plan_.batch_size), plan_.batch_size};
    Series jetstream_{"NATS JetStream (no sync)"};
    Series published_{"nchan (memory only)"};
    Series singles_{"Single proposals"};
    Series batches_{"Batches of " + count_text(plan_.batch_size), plan_.batch_size};
    Series heard_{"Single proposals while all listen"};
    Series whole_path_{"Accepted, signed, streamed and acknowledged"};
    Series hook_path_{"The same from a webhook"};
};

}  // namespace

void measure_bridge(const Plan& plan, Stock& stock) {
    const std::string& folder = stock.folder.path();
    print_line("\nOn SQLite, beside " + version_of(plan.redis_program, folder) + ", " +
               version_of(plan.nats_program, folder) + " and nchan on " +
               version_of(plan.nginx_program, folder, "-v"));
    stock.setup.set(
        "connectors",
        JsonObject{{"cheers", HookEvents::connector_entry(stock.setup, {HookEvents::metered_rule()})}});
    BridgePart(plan, stock).measure();
}

}  // namespace reality::bench
