#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/tools/bench/bystanders.hpp"
#include "reality/tools/bench/http.hpp"
#include "reality/tools/bench/parts.hpp"

namespace reality::bench {
namespace {

/// Each of the first players reads their last signals once, by poll or by stream.
class CatchingUp : public Workload {
public:
    CatchingUp(const std::vector<Player>& players, std::size_t backlog, bool by_stream)
        : players_(players), backlog_(backlog), by_stream_(by_stream) {}

    std::uint64_t write_request(std::string& out) override {
        const Player& player = players_.at(sent_);
        const std::string route = by_stream_ ? "GET /v1/events" : "GET /v1/signals";
        append_request(out, route + "?after=" + std::to_string(player.highest - backlog_), player.capability);
        return sent_++;
    }

    bool check_reply(std::uint64_t ticket, std::string_view bytes) override {
        const std::string last = std::to_string(players_.at(ticket).highest);
        const auto body = reply_body(bytes, 200);
        if (!body) return false;
        const std::string_view end = body->substr(body->size() - std::min<std::size_t>(body->size(), 2048));
        if (by_stream_) return end.find("id: " + last + "\n") != std::string_view::npos;
        if (end.find(last + "]") == std::string_view::npos) throw Error("a poll lacks the last signal");
        return true;
    }

private:
    const std::vector<Player>& players_;
    std::size_t backlog_;
    bool by_stream_;
    std::size_t sent_ = 0;
};

}  // namespace

void measure_isolation(const Plan& plan, const std::string& folder) {
    print_line("\nWhat others wait while something heavy runs, on SQLite");
    const BridgeSetup setup(plan.bridge_program, folder);
    setup.set("connectors",
              JsonObject{{"probe", HookEvents::connector_entry(setup, {HookEvents::fitting_rule()})}});
    RunningServer running(setup);
    const Server bridge = running.address();
    std::vector<Player> players = pair_players(bridge, setup.token(), plan.players * 10);
    std::vector<Player> others = pair_players(bridge, setup.token(), 10);
    Proposals proposals(players, setup.token());
    store_signals(bridge, proposals, plan.stored * 2);
    Bystanders bystanders("probe", others);

    // The signals are new each time, so that none has been signed before.
    const auto catch_up = [&](std::size_t wanted_games, std::size_t backlog, bool by_stream) {
        const std::size_t games = std::min({wanted_games, players.size(), plan.streams});
        proposals.set_recipients(games, true);
        store_signals(bridge, proposals, games * backlog);
        CatchingUp reading(players, backlog, by_stream);
        bystanders.watch(count_text(games) + (by_stream ? " streams catch up on " : " games fetch ") +
                             count_text(backlog) + " each",
                         bridge, [&] { run_load(bridge, reading, {.clients = games, .requests = games}); });
        wait_for_no_streams(bridge);
    };
    FixedRequest status("GET /v1/admin/status", setup.operator_token());
    for (std::size_t round = 0; round < plan.rounds; ++round) {
        catch_up(150, plan.backlog, false);
        catch_up(999, std::max<std::size_t>(plan.backlog / 10, 1), true);
        bystanders.watch("status over and over, with " + count_text(players.size()) + " players", bridge,
                         [&] { run_load(bridge, status, {.duration_ms = plan.round.duration_ms}); });
    }
    proposals.check_sequences();
    running.stop();

    print_method(
        plan, "A webhook and /readyz are each sent 100 times a second, and timed from when they were due.");
    bystanders.report(plan.is_full_size() && plan.backlog >= target_backlog);
}

}  // namespace reality::bench
