#include "reality/tests/support/postgres.hpp"

#include <algorithm>
#include <filesystem>
#include <future>

#include "reality/bridge/store/sqlite/connection.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/tests/bridge/data/desk.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

using namespace bridge;

namespace {

std::string done(const Finished& finished) {
    INFO(finished.output << finished.errors);
    REQUIRE(finished.exit_code == 0);
    return finished.output;
}

Json first_line(const std::string& output) {
    return parse_json(output.substr(0, output.find('\n')));
}

std::string as_user(std::string url, const std::string& credentials) {
    return url.replace(url.find("bridge@"), 6, credentials);
}

Finished with_variable(const TestBridge& bridge, const std::string& variable, Words words) {
    words.insert(words.begin(), {"env", variable, program_path("reality-bridge")});
    words.push_back("--dir=" + bridge.files().path());
    return run(words);
}

void check_refusal(const Finished& finished, const std::string& reason) {
    INFO(finished.output << finished.errors);
    CHECK(finished.exit_code == 1);
    CHECK_CONTAINS(finished.errors, reason);
    // A slow machine also prints the progress, before it.
    const std::string refusal = finished.errors.substr(finished.errors.find("✖"));
    CHECK(std::ranges::count(refusal, '\n') == 1);
    CHECK((finished.output + finished.errors).find("hunter2") == std::string::npos);
}

Words replacing(const TestBridge& bridge, const std::string& backup) {
    return {"restore", "--from=" + backup, "--mode=replace-store", "--yes-replace-store",
            "--safety-out=" + bridge.files() / "safety"};
}

}  // namespace

TEST_CASE("a store moves to PostgreSQL and back with every table and its damage") {
    TestBridge bridge({.limits = without_quotas(), .running = false});
    bridge.set_config("connectors", parse_json(R"({"desk": {"type": "program", "remote": true, "rules": [
            {"id": "thanks", "kind": "note", "limit": {"count": 9, "distinct": "sender"}, "reply": "Thanks", "continue": true},
            {"kind": "note", "signal": "hook.bell"}]}})"));
    bridge.set_config("actions",
                      parse_json(R"({"tell": {"on": {"saved": "hook.door"}, "connector": "desk"}})"));
    bridge.start();
    const PairedPlayer pruned = bridge.pair();
    const PairedPlayer damaged = bridge.pair();
    const PairedPlayer linked = bridge.pair();
    for (const char* key : {"a", "b", "clé", "d"}) REQUIRE(bridge.propose(pruned, key).status == 202);
    bridge.acknowledge(pruned, 3);
    bridge.fill(damaged, 600);
    desk_event(
        bridge, "1",
        std::string(bridge.post("/v1/link-codes", JsonObject{}, linked.capability).json["code"].text()));
    desk_event(bridge, "2", "ring");
    REQUIRE(bridge.signals_of(linked).size() == 1);
    done(bridge.command({"send", "hook.door", "--player=" + linked.id, "--delay-ms=86400000"}));
    done(bridge.command({"revoke", "--token=" + std::string(128, 'a')}));
    done(bridge.command({"send", "hook.door", "--everyone", "--ttl-ms=1"}));
    REQUIRE(
        bridge.send({"DELETE", "/v1/admin/players/" + bridge.pair().id, "", bridge.admin_token()}).status ==
        204);

    const std::string url = as_user(fresh_postgres_database(), "bridge:hunter2");
    const std::string url_file = "BRIDGE_STORE_FILE=" + bridge.files().write("url", url + "\n");
    const Words outward{"migrate", "--from=sqlite", "--to=postgres"};
    check_refusal(with_variable(bridge, url_file, outward), "is in use");
    bridge.stop();
    done(bridge.command({"compact", "--retention-days=0"}));
    sqlite::Connection(bridge.files() / "reality.sqlite")
        .run_script(
            "UPDATE signals SET name = CAST(x'ff00' AS TEXT) WHERE sequence = 7; DELETE FROM signals WHERE "
            "sequence = 64;"
            "UPDATE signals SET checksum = 1 << 40 WHERE sequence = 9; INSERT INTO sender_keys VALUES "
            "('north', x'00ff');"
            "INSERT INTO connections VALUES ('default', 'c-1', 'twitch', 1, x'00ff', 'connected', 1, "
            "x'ff00');"
            "INSERT INTO receipts VALUES (1, 's-1', x'ff00')");
    const Json diagnosis = first_line(bridge.command({"doctor"}).output)["tenants"];
    CHECK(diagnosis.as_array().at(0)["quarantined"] == 2);
    const std::string exported = done(bridge.command({"tenant", "export"}));

    const std::string output = done(with_variable(bridge, url_file, outward));
    const Json report = first_line(output);
    CHECK(report["from"]["digest"] == report["to"]["digest"]);
    for (const auto& [table, rows] : report["to"]["rows"].as_object()) {
        INFO(table);
        CHECK(rows != 0);
        CHECK(compact_json(rows) == sql(url, "SELECT count(*) FROM reality." + table));
    }
    CHECK((output + bridge.files().read("config.json")).find("hunter2") == std::string::npos);
    check_refusal(bridge.command({"start", "--port=0"}), "BRIDGE_STORE");
    check_refusal(with_variable(bridge, url_file, outward), "already holds");
    const Json moved = first_line(with_variable(bridge, url_file, {"doctor"}).output);
    CHECK(moved["kind"] == "postgres");
    CHECK(moved["tenants"] == diagnosis);
    CHECK(done(with_variable(bridge, url_file, {"tenant", "export"})) == exported);

    check_refusal(bridge.command({"migrate", "--from=" + url, "--to=sqlite"}), "already holds");
    const Json returned =
        first_line(done(bridge.command({"migrate", "--from=" + url, "--to=sqlite:back.sqlite"})));
    CHECK(returned["to"]["digest"] == report["from"]["digest"]);
    CHECK(first_line(bridge.command({"doctor"}).output)["tenants"] == diagnosis);

    for (const std::string& store : Words{url, "sqlite:back.sqlite"}) {
        bridge.start({"--store=" + store});
        CHECK(bridge.propose(pruned, "clé").json["sequence"] == 3);
        CHECK(bridge.propose(pruned, "d").json["sequence"] == 4);
        CHECK(bridge.propose(pruned, "e").json["sequence"] == 5);
        CHECK(bridge.signals_of(damaged).size() == 600);
        desk_event(bridge, "2", "ring");
        desk_event(bridge, "3", "ring");
        CHECK(bridge.signals_of(linked).size() == 2);
        CHECK(bridge.propose(bridge.pair(), "a").json["sequence"] == 1);
        CHECK(bridge.propose(linked, "later", {{"deliverAt", wall_clock_ms() + 86'400'000}}).status == 202);
        bridge.stop();
    }
}

TEST_CASE("an acknowledgement and its renewal just before a kill are merged and moved") {
    TestBridge guest({.init_flags = {"--tenant=guest"}});
    const PairedPlayer ada = guest.pair();
    guest.fill(ada, 3);
    REQUIRE(guest.acknowledge(ada, 2).status == 204);
    guest.daemon().kill();
    REQUIRE(
        sqlite::Connection(guest.files() / "reality.sqlite").integer("SELECT acknowledged FROM players") ==
        0);
    const Json expected = parse_json(done(guest.command({"tenant", "export"})));
    REQUIRE(expected["acks"].as_array().at(0)["through"] == 2);
    const auto check_export_from = [&](const std::string& store) {
        const Json exported = parse_json(done(guest.command({"tenant", "export", "--store=" + store})));
        CHECK(exported["acks"] == expected["acks"]);
        CHECK(exported["players"] == expected["players"]);
    };

    const std::string backup = guest.files() / "saved.backup";
    done(guest.command({"backup", "--out=" + backup}));
    TestBridge host;
    host.stop();
    done(host.command({"restore", "--mode=merge", "--from=" + backup}));
    check_export_from("sqlite:" + host.files() / "reality.sqlite");

    const std::string url = fresh_postgres_database();
    done(guest.command({"migrate", "--from=sqlite", "--to=" + url}));
    check_export_from(url);
}

TEST_CASE("a last signal that PostgreSQL has lost keeps its number in SQLite") {
    const std::string url = fresh_postgres_database();
    TestBridge bridge({.store = url});
    const PairedPlayer player = bridge.pair();
    bridge.fill(player, 3);
    const Words inward{"migrate", "--from=postgres", "--to=sqlite"};
    check_refusal(bridge.command(inward), "stop every instance");
    bridge.stop();
    sql(url, "DELETE FROM reality.signals WHERE sequence = 3");
    CHECK_CONTAINS(bridge.command({"doctor"}).output, "sequence 3 is missing");
    done(bridge.command(inward));
    CHECK(bridge.start()["store"] == "sqlite");
    CHECK(bridge.propose(player, "next").json["sequence"] == 4);
}

TEST_CASE("PostgreSQL is backed up under load and restored whole or not at all") {
    const std::string url = fresh_postgres_database();
    TestBridge bridge({.limits = without_quotas(), .store = url});
    const PairedPlayer player = bridge.pair();
    const std::string backup = bridge.files() / "saved.backup";
    REQUIRE(bridge.propose(player, "early").status == 202);
    auto load = std::async(std::launch::async, [&] { bridge.fill(player, 200); });
    done(bridge.command({"backup", "--out=" + backup}));
    load.get();
    REQUIRE(bridge.propose(player, "forgotten").json["sequence"] == 202);
    check_refusal(bridge.command(replacing(bridge, backup)), "stop every instance");
    bridge.stop();

    check_refusal(bridge.command({"restore", "--from=" + backup, "--mode=merge"}), "already holds tenant");
    const std::string before = done(bridge.command({"tenant", "export"}));
    sql(url, "ALTER TABLE reality.capabilities ADD CONSTRAINT breaks CHECK (false) NOT VALID");
    check_refusal(bridge.command({"restore", "--from=" + backup, "--mode=merge", "--force"}), "breaks");
    CHECK(done(bridge.command({"tenant", "export"})) == before);
    sql(url, "ALTER TABLE reality.capabilities DROP CONSTRAINT breaks");

    done(bridge.command(replacing(bridge, backup)));
    done(bridge.command({"doctor"}));
    bridge.start();
    CHECK(bridge.propose(player, "early").json["sequence"] == 1);
    CHECK(bridge.propose(player, "forgotten").json["sequence"] == 203);
    bridge.stop();
    bridge.start({"--after-restore", "--skip=10"});
    CHECK(bridge.propose(player, "after").json["sequence"] == 214);
    CHECK_CONTAINS(done(bridge.command(
                       {"restore", "--from=" + bridge.files() / "safety", "--mode=merge", "--store=sqlite"})),
                   "1 players and 202 signals");
    for (const auto& entry : std::filesystem::directory_iterator(bridge.files().path()))
        CHECK_FALSE(entry.is_directory());
}

TEST_CASE("a tenant is merged into PostgreSQL and compacted and deleted beside another") {
    const std::string url = fresh_postgres_database();
    TestBridge north({.init_flags = {"--tenant=north"}});
    const PairedPlayer northerner = north.pair();
    north.fill(northerner, 5);
    north.acknowledge(northerner, 5);
    north.stop();
    const std::string backup = north.files() / "saved.backup";
    done(north.command({"backup", "--out=" + backup}));

    TestBridge bridge({.store = url});
    const PairedPlayer player = bridge.pair();
    bridge.fill(player, 2);
    const Words deletion{"tenant", "delete", "--tenant=north", "--yes"};
    check_refusal(bridge.command(deletion), "stop every instance");
    bridge.stop();
    done(bridge.command({"restore", "--from=" + backup, "--mode=merge"}));
    CHECK_CONTAINS(done(bridge.command({"compact", "--tenant=north", "--retention-days=0"})),
                   "7 signals before, 3 after");
    north.start({"--store=" + url});
    CHECK(north.propose(northerner, "next").json["sequence"] == 106);
    north.stop();
    CHECK_CONTAINS(done(bridge.command(deletion)), "its 1 players");
    CHECK(
        sql(url,
            "SET search_path = reality; SELECT (SELECT count(*) FROM signals), (SELECT count(*) FROM gaps), "
            "(SELECT count(*) FROM pruned_keys), (SELECT count(*) FROM capabilities)") == "2|0|0|1");
    bridge.start();
    CHECK(bridge.signals_of(player).size() == 2);
}

TEST_CASE("commands with no local daemon reach the instances on PostgreSQL") {
    const std::string url = fresh_postgres_database();
    TestBridge bridge({.store = url});
    const TempDir desk;
    for (const char* name : {"config.json", "admin-token"}) desk.write(name, bridge.files().read(name));
    const std::string directory = "--dir=" + desk.path();
    const std::string code(bridge.request_code().json["code"].text());
    done(run_bridge({"pair", code, "--name=ada", directory}));
    const PairedPlayer player = bridge.claimed_player(code);
    EventStream stream = bridge.stream(player);
    REQUIRE(stream.head().status == 200);
    done(run_bridge({"send", "hook.door", "--player=ada", directory}));
    CHECK(stream.next_sequences(1) == Sequences{1});
    CHECK_CONTAINS(done(run_bridge({"status", "--player=ada", directory})), "accepted 1");

    // The desk's copy falls behind, and must catch up before it changes anything.
    done(bridge.command({"rotate"}));
    REQUIRE(eventually([&] {
        return sql(url, "SELECT revision FROM reality.shared_settings") ==
               compact_json(bridge.config()["revision"]);
    }));
    done(run_bridge({"rotate", directory}));
    const Json config = parse_json(desk.read("config.json"));
    CHECK(config["previousKeys"].as_array().size() == 2);
    CHECK(eventually([&] { return bridge.config()["eventKey"] == config["eventKey"]; }));
    done(run_bridge({"revoke", "--player=" + player.id, directory}));
    CHECK(bridge.poll(player).status == 401);
}

TEST_CASE("init keeps a URL out of config.json and check changes nothing") {
    const std::string url = as_user(fresh_postgres_database(), "bridge:hunter2");
    TestBridge bridge({.init_flags = {"--store=" + url}, .running = false});
    CHECK(bridge.config()["store"] == "postgres");
    const std::string output = done(with_variable(bridge, "BRIDGE_STORE=" + url, {"check"}));
    CHECK_CONTAINS(output, "store postgres://127.0.0.1:");
    CHECK(output.find("hunter2") == std::string::npos);
    for (const char* command : {"doctor", "compact"})
        check_refusal(with_variable(bridge, "BRIDGE_STORE=" + url, {command}), "holds no store");
    CHECK(sql(url, "SELECT count(*) FROM pg_namespace WHERE nspname = 'reality'") == "0");
}

TEST_CASE("trouble with PostgreSQL is one clear line without the password") {
    PostgresServer server;
    const std::string url = server.create_database();
    TestBridge bridge({.store = url});
    CHECK_CONTAINS(bridge.daemon().wait_for_line("store.note"), "fsync off");
    bridge.stop();
    sql(url,
        "UPDATE reality.store SET version = 99; CREATE USER guest PASSWORD 'hunter2';"
        "COPY (VALUES ('host all guest 127.0.0.1/32 scram-sha-256'), ('host all all 127.0.0.1/32 trust')) TO "
        "'" +
            sql(url, "SHOW hba_file") + "'");
    server.restart();
    const std::string empty = server.create_database();
    const std::string no_server =
        "postgres://guest:hunter2@127.0.0.1:" + std::to_string(free_port()) + "/bridge";

    for (const auto& [store, reason] : std::vector<std::pair<std::string, std::string>>{
             {as_user(empty, "guest:hunter2x"), "password authentication failed"},
             {as_user(url, "guest:hunter2"), "permission denied"},
             {as_user(url, "bridge:hunter2"), "newer release"},
             {as_user(url, "guest:hunter2") + "x", "does not exist"},
             {no_server, "refused"},
             {as_user(url, "guest:p@hunter2"), "%40"},
             {as_user(url, "guest:p/hunter2"), "%2F"},
             {as_user(url, "guest:%hunter2"), "%25"},
             {"postgress://guest:hunter2@127.0.0.1/bridge", "expected sqlite"}}) {
        for (const Words& command : {Words{"start", "--port=0"}, Words{"check"}, Words{"doctor"},
                                     Words{"migrate"}, Words{"status"}}) {
            INFO(reason + " from " + command.front());
            check_refusal(with_variable(bridge, "BRIDGE_STORE=" + store, command), reason);
        }
    }
    for (const Words& command : {Words{"start", "--port=0"}, Words{"check"}})
        check_refusal(with_variable(bridge, "BRIDGE_STORE=" + as_user(empty, "guest:hunter2"), command),
                      "permission denied");
    sql(empty, "CREATE SCHEMA reality AUTHORIZATION guest");
    done(with_variable(bridge, "BRIDGE_STORE=" + as_user(empty, "guest:hunter2"), {"check"}));
    done(with_variable(bridge, "BRIDGE_STORE=" + as_user(empty, "guest:hunter2"), {"migrate"}));
}

}  // namespace reality::test
