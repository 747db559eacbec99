#include "reality/codec/system/system.hpp"
#include "reality/tests/bridge/api/peers.hpp"

// Signals for everyone, and for later.
namespace reality::test {

namespace {

Response broadcast(const TestBridge& bridge, const std::string& key, const JsonObject& changes = {},
                   const std::string& token = "") {
    JsonObject body{{"signal", "hook.bell"}, {"source", "hook"}, {"dedupeKey", key}};
    for (const auto& [member, value] : changes) body.set(member, value);
    return bridge.post("/v1/broadcasts", body, token.empty() ? bridge.token() : token);
}

}  // namespace

TEST_CASE("a wrong time beside a long dedupe key is refused and harms nothing") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    const std::string key(100, 'k');
    for (const char* member : {"ttlMs", "deliverAt"})
        CHECK(bridge.propose(player, key, {{member, "soon"}}).outcome() == "400 shape");
    CHECK(bridge.propose(player, key).status == 202);
}

TEST_CASE("a broadcast reaches each live link once in its own sequence") {
    TestBridge bridge({.limits = without_quotas()});
    const PairedPlayer ahead = bridge.pair();
    const PairedPlayer listening = bridge.pair();
    const PairedPlayer revoked = bridge.pair();
    bridge.fill(ahead, 2);
    bridge.revoke({{"playerId", revoked.id}});
    EventStream stream = bridge.stream(listening);

    const Response first = broadcast(bridge, "news");
    CHECK(first.status == 202);
    CHECK(members_of(first.json) == "id duplicate");
    CHECK(payload_of(stream.next_signal().value().jws)["signal"] == "hook.bell");
    bridge.daemon().wait_for_line("broadcast.finished");
    const PairedPlayer late = bridge.pair();
    bridge.daemon().kill();
    bridge.start();

    const Response again = broadcast(bridge, "news");
    CHECK(again.status == 200);
    CHECK(again.json["id"] == first.json["id"]);
    CHECK(payload_of(bridge.signals_of(ahead).back())["sequence"] == 3);
    CHECK(bridge.signals_of(late).empty());
    CHECK(bridge.export_player(revoked).json["signals"].as_array().empty());
}

TEST_CASE("only a token for any player may broadcast") {
    const TestBridge bridge({.limits = {{"perMinutePerConnector", 1}}});
    CHECK(broadcast(bridge, "a", {}, bridge.grant({"--source=hook", "--players=" + nobody})).outcome() ==
          "403 denied");
    CHECK(broadcast(bridge, "a", {}, attenuate_token(bridge.token(), {.players = Words{nobody}})).outcome() ==
          "403 denied");
    CHECK(broadcast(bridge, "a", {{"playerId", nobody}}).outcome() == "400 shape");
    CHECK(broadcast(bridge, "a", {{"signal", "nope"}}).outcome() == "422 signal");
    CHECK(broadcast(bridge, "a").outcome() == "202");
    CHECK(broadcast(bridge, "b").outcome() == "429 quota");
}

TEST_CASE("broadcasts stand outside a player's backlog") {
    TestBridge bridge({.limits = without_quotas({{"pendingPerPlayer", 2}})});
    const PairedPlayer player = bridge.pair();
    const auto hear_broadcast = [&](const std::string& key) {
        broadcast(bridge, key);
        bridge.daemon().wait_for_line("broadcast.finished");
    };
    hear_broadcast("one");
    CHECK(bridge.propose(player, "a").json["sequence"] == 2);
    CHECK(bridge.propose(player, "b").json["sequence"] == 3);
    hear_broadcast("two");
    bridge.acknowledge(player, 1);
    CHECK(bridge.propose(player, "c").outcome() == "429 pending");
    bridge.acknowledge(player, 2);
    CHECK(bridge.propose(player, "c").json["sequence"] == 5);
    CHECK(bridge.propose(player, "d").outcome() == "429 pending");
}

TEST_CASE("a delayed signal is deduplicated now and sequenced when due") {
    const TestBridge bridge({.limits = without_quotas({{"scheduledSignals", 2}})});
    const PairedPlayer player = bridge.pair();
    const JsonObject next_year{{"deliverAt", wall_clock_ms() + 31'536'000'000}};
    const Response waiting = bridge.propose(player, "far", next_year);
    CHECK(waiting.status == 202);
    CHECK(members_of(waiting.json) == "id duplicate");
    CHECK(bridge.propose(player, "far").json == JsonObject{{"id", waiting.json["id"]}, {"duplicate", true}});
    CHECK(bridge.propose(player, "past", {{"deliverAt", 1}}).json["sequence"] == 1);
    CHECK(bridge.propose(player, "odd", {{"deliverAt", "tomorrow"}}).outcome() == "400 shape");

    EventStream stream = bridge.stream(player, "?after=1");
    const std::int64_t due_at_ms = wall_clock_ms() + 300;
    const Response soon = bridge.propose(player, "soon", {{"deliverAt", due_at_ms}, {"ttlMs", 60'000}});
    const Json payload = payload_of(stream.next_signal().value().jws);
    CHECK(wall_clock_ms() >= due_at_ms);
    CHECK(payload["id"] == soon.json["id"]);
    CHECK(payload["expiresAt"].integer() >= due_at_ms + 60'000);
    CHECK(bridge.propose(player, "soon").json["sequence"] == 2);

    CHECK(broadcast(bridge, "far", next_year).status == 202);
    CHECK(bridge.propose(player, "second", next_year).status == 202);
    CHECK(bridge.propose(player, "one too many", next_year).outcome() == "429 pending");
}

TEST_CASE("a delayed signal and broadcast come once although the daemon is killed before they are due") {
    TestBridge bridge({.limits = without_quotas()});
    const PairedPlayer player = bridge.pair();
    const JsonObject later{{"deliverAt", wall_clock_ms() + 1500}};
    REQUIRE(bridge.propose(player, "fuse", later).status == 202);
    REQUIRE(broadcast(bridge, "dawn", later).status == 202);
    bridge.daemon().kill();
    bridge.start();
    CHECK(bridge.stream(player).next_sequences(2) == Sequences{1, 2});

    bridge.daemon().kill();
    bridge.start();
    CHECK(bridge.propose(player, "fuse", later).outcome() == "200");
    CHECK(bridge.propose(player, "next").json["sequence"] == 3);
}

TEST_CASE("send proposes a signal by hand") {
    const TestBridge bridge;
    const std::string code = bridge.request_code().text("code");
    REQUIRE(bridge.command({"pair", code, "--name=room1"}).exit_code == 0);
    const PairedPlayer player = bridge.claimed_player(code);
    CHECK_CONTAINS(bridge.command({"send", "mail.answer", "--player=room1", "--key=k"}).output, "sequence 1");
    CHECK_CONTAINS(bridge.command({"send", "mail.answer", "--player=" + player.id, "--key=k"}).output,
                   "already accepted");
    CHECK(bridge.command({"send", "hook.bell", "--everyone", "--delay-ms=10"}).exit_code == 0);
    CHECK(bridge.stream(player).next_sequences(2) == Sequences{1, 2});

    CHECK_CONTAINS(bridge.command({"send", "nope", "--everyone"}).errors, "does not declare");
    CHECK_CONTAINS(bridge.command({"send", "hook.bell", "--player=room2"}).errors, "404 player");
    CHECK(bridge.command({"send", "hook.bell"}).exit_code == 2);
    CHECK(bridge
              .post("/v1/admin/signals", JsonObject{{"signal", "hook.bell"}, {"everyone", true}},
                    bridge.token())
              .outcome() == "401 admin");
}

}  // namespace reality::test
