#include "reality/connectors/settings/twitch.hpp"

#include <future>

#include <malloc.h>

#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/sources/common/commands.hpp"
#include "reality/connectors/sources/twitch/roster.hpp"
#include "reality/transport/client/link.hpp"

// The source `twitch-live`. Its channels run on one thread, and whatever waits for the bridge on others.
namespace reality::connectors::twitch {
namespace {

/// A channel occupies one for its verdicts, one for its replies, and one for each action that speaks.
constexpr int action_workers = 48;
constexpr std::int64_t work_wait_ms = 1000;
constexpr std::int64_t bridge_silence_ms = 15'000;

Endpoints chosen_endpoints(const Source& source) {
    const Field stand_in = source.options()["standIn"];
    if (!stand_in) return {};
    // Tokens go there, so the rule is that for a bridge: plain HTTP only to this machine.
    std::string base = naming_source(stand_in.path(), [&] { return checked_bridge_url(stand_in.string()); });
    if (base.ends_with('/')) base.pop_back();
    return {base + "/oauth2", base + "/helix", "ws" + base.substr(4) + "/ws"};
}

void check_twitch(Source& source) {
    const Field options = source.options();
    chosen_endpoints(source);
    if (!is_made_of(options["clientId"].string(), "-_")) options["clientId"].expected("letters and digits");
    if (has_secret(options, "clientSecret")) source.secret(options, "clientSecret");
}

ActionResult carry_out_on_loop(Context& context, Roster& roster, const Action& action) {
    const auto done = std::make_shared<std::promise<ActionResult>>();
    std::future<ActionResult> result = done->get_future();
    context.network.post([&roster, action, done] {
        roster.carry_out(action, [done](ActionResult outcome) { done->set_value(std::move(outcome)); });
    });
    while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        if (context.source.is_overdue()) return {.error = "the source was stopping"};
    }
    return result.get();
}

void load_connections(Source& source, Roster& roster) {
    roster.take_work(source.ask("work", {}, "pending"));
    std::string after;
    do {
        const Json page = source.ask("connections?after=" + after, {}, "connections");
        for (const Json& stored : page["connections"].as_array()) roster.take_connection(stored);
        after = page["next"].text();
    } while (!after.empty());
}

void follow_work(Context& context, Roster& roster) {
    Source& source = context.source;
    for (std::int64_t wait_ms = 0; !source.stopping(); wait_ms = work_wait_ms) {
        std::int64_t away_at_ms = steady_clock_ms() + bridge_silence_ms;
        const Waiting waiting{.meanwhile = [&] {
            if (source.stopping()) throw Unanswered("the source is stopping");
            if (steady_clock_ms() < away_at_ms) return;
            away_at_ms = INT64_MAX;
            context.network.post([&roster] { roster.note_bridge_away(); });
        }};
        Json work = source.ask("work?waitMs=" + std::to_string(wait_ms), {}, "pending", wait_ms, waiting);
        context.network.post([&roster, news = std::move(work)] { roster.take_work(news); });
    }
}

/// Runs the loop on a thread. When destroyed, it gives the channels time to pause their rewards and to commit
/// a token that is under way.
class RunningLoop {
public:
    RunningLoop(Context& context, Roster& roster)
        : context_(context),
          roster_(roster),
          timer_(context.network.make_timer([this] { stop_when_idle(); })),
          thread_([&context] { context.network.run(); }) {}
    RunningLoop(const RunningLoop&) = delete;
    RunningLoop& operator=(const RunningLoop&) = delete;

    ~RunningLoop() {
        context_.source.stop();
        context_.network.post([this] {
            roster_.wind_down();
            stop_when_idle();
        });
    }

private:
    void stop_when_idle() {
        const bool is_done = roster_.is_idle() && context_.network.close_sockets();
        if (!is_done && !context_.source.is_overdue()) return timer_->start(10);
        context_.network.stop();
    }

    Context& context_;
    Roster& roster_;
    std::unique_ptr<net::Timer> timer_;
    std::jthread thread_;
};

void run_twitch(Source& source) {
    // The C library would give most of the threads a heap of their own.
    ::mallopt(M_ARENA_MAX, 2);  // NOLINT(concurrency-mt-unsafe): no other thread allocates much yet.
    Network network(source.options()["caFile"].string_or(""));
    Uplink uplink(source, network);
    Context context{source, network, uplink, chosen_endpoints(source)};
    Roster roster(context);
    load_connections(source, roster);
    const ActionWorkers workers(source, action_workers,
                                std::bind_front(carry_out_on_loop, std::ref(context), std::ref(roster)));
    const RunningLoop loop(context, roster);
    try {
        follow_work(context, roster);
    } catch (const Unanswered&) {
        return;
    }
}

}  // namespace
}  // namespace reality::connectors::twitch

namespace reality::connectors {

Command twitch_command() {
    return shipped_command({.type = std::string(twitch_live_type),
                            .summary = "Hear the Twitch channels that are connected, with no public address",
                            .example = "reality-connector twitch-live --config=twitch.json",
                            .check = twitch::check_twitch,
                            .run = twitch::run_twitch});
}

}  // namespace reality::connectors
