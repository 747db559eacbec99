#include <algorithm>
#include <set>

#include "reality/bridge/store/postgres/database.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/bridge/api/peers.hpp"

// The console's page, and the routes that it reads.
namespace reality::test {

using namespace bridge;

namespace {

Response admin_get(const TestBridge& bridge, const std::string& path) {
    return bridge.get("/v1/admin/" + path, bridge.admin_token());
}

/// One member of every item of a list, read page by page. `path` ends with the cursor's parameter.
Words across_pages(const TestBridge& bridge, const std::string& path, const char* list, const char* member) {
    Words values;
    std::string next;
    do {
        const Response page = admin_get(bridge, path + next);
        REQUIRE(page.status == 200);
        for (const Json& item : page.json[list].as_array()) values.emplace_back(item[member].text());
        next = page.text("next");
    } while (!next.empty());
    return values;
}

std::string schedule_for_later(const TestBridge& bridge, JsonObject body, std::int64_t due_ms) {
    body.set("signal", "hook.bell");
    body.set("deliverAt", due_ms);
    return bridge.post("/v1/admin/signals", body, bridge.admin_token()).text("id");
}

Response cancel_scheduled(const TestBridge& bridge, const std::string& id) {
    return bridge.send({"DELETE", "/v1/admin/schedule/" + id, "", bridge.admin_token()});
}

double series_total(const Json& overview, const char* member) {
    double total = 0;
    for (const Json& step : overview["series"].as_array()) total += step[member].as_number();
    return total;
}

/// Every thousandth has a name.
void seed_crowd(const TestBridge& bridge, int count) {
    if (is_postgres_run()) {
        const std::string url = bridge.config()["store"].as_string();
        postgres::open_database(url, postgres::Role::tool);
        sql(url,
            "INSERT INTO reality.players (tenant_id, id, game_id, session_id, name, created_at, revoked, "
            "acknowledged) "
            "SELECT 'default', 'p-' || (1000000000000000 + i), 'lighthouse', 's', "
            "CASE WHEN i % 1000 = 0 THEN 'room' || i / 1000 END, 0, false, 0 FROM generate_series(0, " +
                std::to_string(count - 1) + ") i");
        return;
    }
    const auto database = sqlite::open_database(bridge.files() / "reality.sqlite");
    database->begin();
    for (int i = 0; i < count; ++i) {
        Player player{.tenant_id = "default",
                      .id = "p-" + std::to_string(1'000'000'000'000'000 + i),
                      .game_id = "lighthouse"};
        player.session_id = "s";
        if (i % 1000 == 0) player.name = "room" + std::to_string(i / 1000);
        database->add_player(player);
    }
    database->commit();
}

}  // namespace

TEST_CASE("the console is served under a prefix and a strict policy until it is switched off") {
    const TestBridge bridge({.start_flags = {"--path-prefix=/b"}});
    const Response page = bridge.get("/b/console");
    CHECK(page.header("Content-Type") == "text/html; charset=utf-8");
    CHECK_CONTAINS(page.header("Content-Security-Policy"), "default-src 'none'; script-src 'self';");
    CHECK(page.header("X-Content-Type-Options") == "nosniff");
    CHECK(bridge.get("/b/console/app.js").header("Content-Type") == "text/javascript; charset=utf-8");
    CHECK(bridge.get("/b/console/").header("Location") == "../console");
    CHECK(bridge.get("/b/console/missing.js").outcome() == "404 not found");

    bridge.set_config("console", false);
    REQUIRE(bridge.post("/b/v1/admin/reload", JsonObject(), bridge.admin_token()).status == 204);
    for (const char* path : {"/b/console", "/b/console/", "/b/console/app.js"})
        CHECK(bridge.get(path).outcome() == "404 not found");
    CHECK(bridge.get("/b/v1/admin/overview", bridge.admin_token()).status == 200);
}

TEST_CASE("the timeline and the overview follow signals from accepted to saved") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    bridge.fill(player, 3);
    bridge.poll(player, "?limit=2");
    bridge.acknowledge(player, 1);
    bridge.acknowledge(player, 1);
    CHECK(across_pages(bridge, "players/" + player.id + "/timeline?limit=2&before=", "signals", "state") ==
          Words{"accepted", "sent", "saved"});

    bridge.grant({"--source=mail", "--connector=ending", "--days=2"});
    bridge.grant({"--source=mail", "--connector=renewed", "--days=2"});
    bridge.grant({"--source=mail", "--connector=renewed", "--days=90"});
    bridge.revoke({{"tokenId", revocation_id(bridge, bridge.grant({"--source=mail", "--connector=revoked",
                                                                   "--days=2"}))}});
    const Json overview = admin_get(bridge, "overview").json;
    CHECK(overview["health"]["ok"] == Json(true));
    CHECK(overview["unacknowledged"] == Json(2));
    CHECK(overview["store"]["bytes"].integer() > 0);
    CHECK(series_total(overview, "accepted") == 3);
    CHECK(series_total(overview, "delivered") == 2);
    CHECK(series_total(overview, "acknowledged") == 1);
    REQUIRE(overview["expiring"].as_array().size() == 1);
    CHECK(overview["expiring"].as_array()[0]["name"] == Json("ending"));
}

TEST_CASE("activity merges events and proposals and forgets an erased player") {
    TestBridge bridge({.limits = without_quotas(), .running = false});
    bridge.set_config("connectors", parse_json(R"({"chat": {"type": "program", "remote": true,
        "rules": [{"words": ["open"], "signal": "hook.door"}]}})"));
    const std::string token = bridge.grant({"--connector=chat"});
    bridge.start();
    const PairedPlayer player = bridge.pair();
    bridge.propose(player, "a");
    bridge.propose(player, "b", {{"signal", "hook.typo"}});
    bridge.post("/v1/connectors/chat/events",
                parse_json(R"({"events": [{"id": 1, "text": "open"}, {"id": 2}]})"), token);
    bridge.post("/v1/hooks/mail", JsonObject());

    const auto outcomes = [&](const std::string& filter) {
        Words found = across_pages(bridge, "activity?" + filter + "&limit=1&before=", "events", "outcome");
        std::ranges::sort(found);
        return join(found, " ");
    };
    CHECK(outcomes("") == "accepted bad-signature no-rule not-linked refused");
    CHECK(outcomes("connector=chat") == "no-rule not-linked");
    CHECK(outcomes("signal=hook.door") == "accepted not-linked");
    CHECK(outcomes("outcome=no-rule") == "no-rule");
    CHECK(outcomes("player=+" + player.id) == "accepted refused");
    CHECK_CONTAINS(admin_get(bridge, "activity?signal=hook.typo").body, "does not declare");
    CHECK(admin_get(bridge, "activity?before=soon").outcome() == "400 shape");

    const auto tried = [&](const char* sample) {
        return bridge.post("/v1/admin/connectors/chat/try", JsonObject{{"sample", sample}},
                           bridge.admin_token());
    };
    CHECK_CONTAINS(tried(R"({"sender": "ana", "text": "Open!"})").body, "would send hook.door");
    CHECK_CONTAINS(tried(R"({"text": "shut"})").body, "no rule fits");
    CHECK(tried("{").outcome() == "400 shape");
    CHECK(across_pages(bridge, "connectors", "connectors", "type") == Words{"program", "demo", "demo"});

    bridge.send({"DELETE", "/v1/admin/players/" + player.id, "", bridge.admin_token()});
    CHECK(outcomes("") == "bad-signature no-rule not-linked");
}

TEST_CASE("what is scheduled is listed soonest first and can be cancelled") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    const std::int64_t later_ms = wall_clock_ms() + 3'600'000;
    const std::string last = schedule_for_later(bridge, {{"playerId", player.id}}, later_ms + 1);
    Words tied{schedule_for_later(bridge, {{"everyone", true}}, later_ms),
               schedule_for_later(bridge, {{"playerId", player.id}}, later_ms)};
    std::ranges::sort(tied);
    CHECK(across_pages(bridge, "schedule?limit=1&after=", "scheduled", "id") ==
          Words{tied[0], tied[1], last});
    CHECK(cancel_scheduled(bridge, tied[0]).outcome() == "204");
    CHECK(cancel_scheduled(bridge, tied[0]).outcome() == "404 scheduled");
    CHECK(cancel_scheduled(bridge, tied[1]).outcome() == "204");
    CHECK(across_pages(bridge, "schedule?after=", "scheduled", "playerId") == Words{player.id});
    CHECK(admin_get(bridge, "status").json["scheduled"] == Json(1));
}

TEST_CASE("one tenant's operator sees nothing of another's") {
    TestBridge north({.init_flags = {"--tenant=north", "--hosts=north.example"}, .running = false});
    TestBridge south({.init_flags = {"--tenant=south", "--hosts=south.example"}, .running = false});
    north.start({"--tenants=" + north.files().path() + "," + south.files().path()});
    south.reach_through(north.port(), {{"Host", "south.example"}});
    north.reach_through(north.port(), {{"Host", "north.example"}});
    const PairedPlayer player = south.pair();
    south.fill(player, 2);
    const std::string waiting = schedule_for_later(south, {{"everyone", true}}, wall_clock_ms() + 3'600'000);

    CHECK(admin_get(north, "players").body == R"({"players":[]})");
    CHECK(admin_get(north, "activity").body == R"({"events":[]})");
    CHECK(admin_get(north, "schedule").body == R"({"scheduled":[]})");
    CHECK(admin_get(north, "players/" + player.id + "/timeline").outcome() == "404 player");
    CHECK(cancel_scheduled(north, waiting).outcome() == "404 scheduled");
    const Json overview = admin_get(north, "overview").json;
    CHECK(overview["players"] == Json(0));
    CHECK(series_total(overview, "accepted") == 0);
    CHECK(members_of(overview["store"]) == "kind");
    CHECK(south.get("/v1/admin/players", north.admin_token()).outcome() == "401 admin");
    CHECK(across_pages(south, "schedule?after=", "scheduled", "id") == Words{waiting});
}

TEST_CASE("a hundred thousand players are paged through once each and found by prefix") {
    TestBridge bridge({.running = false});
    seed_crowd(bridge, 100'000);
    bridge.start();
    const Words ids = across_pages(bridge, "players?limit=500&after=", "players", "playerId");
    CHECK(ids.size() == 100'000);
    CHECK(std::set(ids.begin(), ids.end()).size() == 100'000);
    CHECK(across_pages(bridge, "players?q=room9&limit=4&after=", "players", "name").size() == 11);
    CHECK(across_pages(bridge, "players?q=p-10000000000990&limit=7&after=", "players", "name").size() == 100);
    CHECK(admin_get(bridge, "players?q=%25").body == R"({"players":[]})");
    CHECK(admin_get(bridge, "players?q=%00%FF").body == R"({"players":[]})");
    CHECK(admin_get(bridge, "players?after=7").outcome() == "400 shape");
    CHECK(admin_get(bridge, "overview").json["players"] == Json(100'000));
}

}  // namespace reality::test
