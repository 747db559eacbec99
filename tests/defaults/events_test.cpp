#include "reality/codec/json/parse.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/tests/defaults/venue.hpp"

namespace reality::test {

TEST_CASE("5000 rows of a program all reach a game that is open but slow") {
    TestBridge bridge;
    const std::string code = bridge.request_code().text("code");
    REQUIRE(bridge.command({"pair", code, "--name=room1"}).exit_code == 0);
    ShippedGame game(bridge, bridge.claimed_player(code));
    const EventStream unread = bridge.stream(game.player);
    bridge.files().write("rows.sh", R"(seq 5000 | sed 's/.*/{"id":&,"kind":"row"}/'; exec sleep 600)");
    bridge.set_config("connectors", parse_json(R"({"rows": {"type": "exec", "command": ["sh", "rows.sh"],
        "rules": [{"to": {"player": "room1"}, "signal": "hook.door"}]}})"));
    REQUIRE(bridge.command({"reload"}).exit_code == 0);
    REQUIRE(eventually([&] { return bridge.poll(game.player, "?limit=1").json["last"] == 5000; }));
    CHECK(game.play().size() == 5000);
}

TEST_CASE("events use none of the room of direct proposals and the reverse") {
    Venue venue;
    ShippedGame game(venue.bridge, venue.link("ana"));
    venue.flood("ana", "lever", 1500);
    const auto send = [&](int) {
        return Request{"POST", "/v1/admin/signals",
                       R"({"signal":"hook.bell","playerId":")" + game.player.id + "\"}",
                       venue.bridge.admin_token()};
    };
    CHECK(count_with_status(in_bulk(venue.bridge, 1010, send), 202) == 1000);
    CHECK(venue.bridge.propose(game.player, "over").outcome() == "429 pending");
    CHECK(venue.outcome_of({{"sender", "ana"}, {"kind", "tip"}}) == "accepted");

    REQUIRE(venue.bridge.acknowledge(game.player, 1500).status == 204);
    CHECK(venue.bridge.propose(game.player, "over").outcome() == "429 pending");
    REQUIRE(venue.bridge.acknowledge(game.player, 1501).status == 204);
    CHECK(venue.bridge.propose(game.player, "over").status == 202);
    CHECK(game.play().size() == 2502);
}

TEST_CASE("past eventsPerPlayer a source is not acknowledged and loses nothing by sending again") {
    Venue venue({{"eventsPerPlayer", 3}});
    ShippedGame game(venue.bridge, venue.link("ana"));
    JsonArray events;
    for (const char* id : {"a", "b", "c", "d", "e"})
        events.emplace_back(JsonObject{{"id", id}, {"sender", "ana"}, {"kind", "lever"}});
    const Response refused = venue.hand_over(events, "chat", "e");
    CHECK(refused.outcome() == "503 backlog-full");
    CHECK(refused.header("Retry-After") == "5");
    const auto checkpoint = [&] {
        return venue.bridge.get("/v1/connectors/chat/checkpoint", venue.bridge.grant({"--connector=chat"}))
            .json["checkpoint"];
    };
    CHECK(checkpoint().is_null());
    CHECK(game.play().size() == 3);
    CHECK(venue.hand_over(events, "chat", "e").status == 200);
    CHECK(checkpoint() == "e");
    CHECK(game.play().size() == 2);
}

TEST_CASE("a player who fills the schedule takes no room from another player or connector") {
    Venue venue({{"scheduledSignals", 300}});
    const PairedPlayer ana = venue.link("ana");
    venue.link("ben");
    venue.flood("ana", "timer", 300);
    CHECK(venue.outcome_of({{"sender", "ana"}, {"kind", "timer"}}) == "503 backlog-full");
    CHECK(venue.outcome_of({{"sender", "ben"}, {"kind", "timer"}}) == "scheduled");
    CHECK(venue.outcome_of({{"kind", "order"}, {"data", JsonObject{{"for", ana.id}}}}, "shop") ==
          "scheduled");
    CHECK(venue.bridge.propose(ana, "later", {{"deliverAt", wall_clock_ms() + 3'600'000}}).status == 202);
}

TEST_CASE("chat does not push a payment out of the history") {
    Venue venue;
    venue.link("ana");
    REQUIRE(venue.outcome_of({{"sender", "ana"}, {"kind", "tip"}}) == "accepted");
    venue.flood("ana", "chatter", 10'800);
    const Json found = venue.as_operator("GET", "/v1/admin/history?before=101").json["events"];
    REQUIRE(found.as_array().size() == 1);
    CHECK(found.as_array().front()["signal"] == "mail.answer");
}

TEST_CASE("a signal that has expired by the bridge's clock is withheld and the cursor moves on") {
    Venue venue;
    ShippedGame game(venue.bridge, venue.link("ana"));
    for (const char* kind : {"spark", "lever", "flash"}) venue.flood("ana", kind, 1);
    venue.restart_with_clock_moved(20);
    CHECK(game.play_names() == Words{"hook.door"});
    CHECK(game.fillers == Words{"bridge.expired:1"});
    CHECK(game.cursor == 2);
}

TEST_CASE("the bridge tells its clock only to a client that asks") {
    Venue venue;
    const PairedPlayer player = venue.link("ana");
    const std::int64_t before_ms = wall_clock_ms() - 600'000;
    venue.restart_with_clock_moved(-600);
    CHECK_FALSE(venue.bridge.poll(player).json.find("now"));
    const std::int64_t told_ms = venue.bridge.poll(player, "?clock=1").json["now"].integer().value();
    CHECK((told_ms >= before_ms && told_ms <= wall_clock_ms() - 600'000));

    EventStream plain = venue.bridge.stream(player);
    EventStream timed = venue.bridge.stream(player, "?clock=1");
    CHECK(plain.next_block() == ": keep-alive\n\n");
    CHECK(timed.next_block().value().starts_with(": now "));
    REQUIRE(venue.bridge.propose(player, "brief", {{"ttlMs", 60'000}}).status == 202);
    CHECK(plain.next_block().value().starts_with("id: 1\n"));
    CHECK(timed.next_block().value().ends_with(" 1\n\n"));
    CHECK(timed.next_block().value().starts_with("id: 1\n"));
}

}  // namespace reality::test
