#include "reality/bridge/takeover/takeover.hpp"

#include <array>
#include <list>

#include <unistd.h>

#include "reality/bridge/store/sqlite/connection.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/postgres.hpp"
#include "reality/tests/support/test.hpp"
#include "reality/transport/wire/signal.hpp"

namespace reality::test {
namespace {

const PairedPlayer ada{"p-00000000000000aa", std::string(43, 'a'), "s-00000000000000aa"};
const PairedPlayer bob{"p-00000000000000bb", std::string(43, 'b'), "s-00000000000000bb"};
constexpr std::int64_t far_future_ms = 4'000'000'000'000;

// Records have their members sorted, so that the compact form of a backup is what its digest covers.
JsonObject player_row(const PairedPlayer& player) {
    return {{"capabilityExpiresAt", far_future_ms},
            {"capabilityHash", sha256_hex(player.capability)},
            {"gameId", "lighthouse"},
            {"origin", "https://game.example"},
            {"playerId", player.id},
            {"sessionId", player.session_id}};
}

JsonObject signal_row(const PairedPlayer& player, std::int64_t sequence) {
    const Signal signal{.id = "s-" + std::to_string(sequence),
                        .sequence = sequence,
                        .game_id = "lighthouse",
                        .player_id = player.id,
                        .name = "hook.door",
                        .source = "hook",
                        .occurred_at_ms = 900,
                        .received_at_ms = 1000,
                        .dedupe_key = "key-" + std::to_string(sequence)};
    return {{"at", 1000},
            {"dedupeKey", signal.dedupe_key},
            {"id", signal.id},
            {"jws", sign_signal(signal, "old", SigningKey(std::string(32, 'k')))},
            {"playerId", player.id},
            {"sequence", sequence}};
}

JsonObject with(JsonObject row, const std::string& key, Json value) {
    row.set(key, std::move(value));
    return row;
}

std::string player_line(const JsonObject& row) {
    return compact_json(JsonObject{{"t", "player"}, {"p", row}}) + "\n";
}

std::string signal_line(const PairedPlayer& player, std::int64_t sequence) {
    const JsonObject row = signal_row(player, sequence);
    const Json payload = payload_of(row.find("jws")->text());
    return compact_json(JsonObject{{"t", "signal"}, {"e", with(row, "payload", payload)}}) + "\n";
}

std::string small_journal() {
    return player_line(player_row(ada)) + signal_line(ada, 1);
}

Words names_delivered(const TestBridge& bridge, const PairedPlayer& player) {
    Words names;
    for (const std::string& jws : bridge.signals_of(player))
        names.emplace_back(payload_of(jws)["signal"].text());
    return names;
}

void check_start_is_refused(const TestBridge& bridge, const std::string& file, const std::string& reason) {
    const std::string before = bridge.files().read(file);
    const Finished finished = bridge.command({"start", "--port=0"});
    CHECK(finished.exit_code == 1);
    CHECK_CONTAINS(finished.errors, file);
    CHECK_CONTAINS(finished.errors, reason);
    CHECK(bridge.files().read(file) == before);
    CHECK_FALSE(bridge.files().exists("reality.sqlite"));
    CHECK_FALSE(bridge.files().exists("reality.sqlite.draft"));
}

const std::string first_tables = R"sql(
CREATE TABLE schema_migrations (version INTEGER PRIMARY KEY, applied_at BIGINT);
CREATE TABLE players (tenant_id TEXT, player_id TEXT, game_id TEXT, capability_hash TEXT,
    capability_expires_at BIGINT, issued_at BIGINT, revoked INTEGER, session_id TEXT, origin TEXT, acked BIGINT,
    PRIMARY KEY (tenant_id, player_id));
CREATE TABLE pairings (tenant_id TEXT, code TEXT, game_id TEXT, expires_at BIGINT, player_id TEXT,
    claimed INTEGER, origin TEXT, PRIMARY KEY (tenant_id, code));
CREATE TABLE signals (tenant_id TEXT, player_id TEXT, sequence BIGINT, id TEXT, dedupe_key TEXT, jws TEXT,
    at BIGINT, kid TEXT, payload TEXT, PRIMARY KEY (tenant_id, player_id, sequence));
CREATE TABLE revoked_tokens (tenant_id TEXT, token_id TEXT, PRIMARY KEY (tenant_id, token_id));
CREATE TABLE quarantine (tenant_id TEXT, player_id TEXT, sequence BIGINT, reason TEXT, at BIGINT,
    PRIMARY KEY (tenant_id, player_id, sequence));
)sql";

// Schema 5, with ada's three signals, of which the first is acknowledged and the second quarantined.
std::string old_postgres_database() {
    std::string url = fresh_postgres_database();
    std::string script = first_tables + R"sql(
CREATE TABLE maintenance (instance_id TEXT, kind TEXT, acquired_at BIGINT, expires_at BIGINT);
INSERT INTO schema_migrations VALUES (5, 0);
INSERT INTO revoked_tokens VALUES ('north', 'AB');
INSERT INTO pairings VALUES ('default', 'ABCDEFGH', 'lighthouse', 4000000000000, NULL, 0, NULL);
INSERT INTO quarantine VALUES ('default', 'p-00000000000000aa', 2, 'damaged', 0);
INSERT INTO players VALUES ('default', 'p-00000000000000aa', 'lighthouse', ')sql" +
                         sha256_hex(ada.capability) + "', 4000000000000, NULL, 0, NULL, NULL, 1);";
    for (const int sequence : {3, 1, 2}) {
        const Json row = signal_row(ada, sequence);
        script += "INSERT INTO signals VALUES ('default', '" +
                  join(Words{ada.id, std::to_string(sequence), row["id"].as_string(),
                             row["dedupeKey"].as_string(), row["jws"].as_string()},
                       "', '") +
                  "', 1000, NULL, NULL);";
    }
    sql(url, script);
    return url;
}

class OldDatabase {
public:
    explicit OldDatabase(int schema) : connection_(files_.write("db", "")) {
        connection_.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;" + first_tables);
        if (schema >= 2)
            run("CREATE TABLE daily_kv (k, v, created_at); INSERT INTO daily_kv VALUES ('k', 'v', 1)");
        if (schema >= 5) run("CREATE TABLE maintenance (instance_id, kind, acquired_at, expires_at BIGINT)");
        connection_.execute("INSERT INTO schema_migrations VALUES (?, 0)", schema);
    }

    void run(const std::string& sql) { connection_.run_script(sql); }

    void add_player(const std::string& tenant, const PairedPlayer& player, int signals) {
        connection_.execute("INSERT INTO players VALUES (?, ?, 'lighthouse', ?, ?, NULL, 0, ?, ?, 0)", tenant,
                            player.id, sha256_hex(player.capability), far_future_ms, player.session_id,
                            std::string("https://game.example"));
        for (int sequence = 1; sequence <= signals; ++sequence) {
            const Json row = signal_row(player, sequence);
            connection_.execute("INSERT INTO signals VALUES (?, ?, ?, ?, ?, ?, 1000, 'old', ?)", tenant,
                                player.id, sequence, row["id"].text(), row["dedupeKey"].text(),
                                row["jws"].text(), compact_json(payload_of(row["jws"].text())));
        }
    }

    /// With its WAL, it is as a killed process leaves it.
    void copy_to(const TestBridge& bridge, const std::string& name, bool with_wal = false) {
        if (!with_wal) run("PRAGMA wal_checkpoint(TRUNCATE)");
        bridge.files().write(name, files_.read("db"));
        if (with_wal) bridge.files().write(name + "-wal", files_.read("db-wal"));
    }

private:
    TempDir files_;
    sqlite::Connection connection_;
};

TEST_CASE("a journal is imported once and its links and cursors and keys still work") {
    TestBridge bridge({.running = false});
    const std::string journal =
        signal_line(ada, 3) + "\n" + player_line(with(player_row(ada), "capabilityHash", sha256_hex("old"))) +
        signal_line(ada, 4) + player_line(player_row(ada)) +
        player_line(with(player_row(bob), "revoked", true)) +
        R"({"t":"ack","playerId":"p-00000000000000aa","through":3,"more":1})"
        "\r\n"
        R"({"t":"pairing","p":{"code":"ABCDEFGH","expiresAt":4000000000000,"playerId":"p-00000000000000aa"}})"
        "\n"
        R"({"t":"signal","e":{"pla)";
    bridge.files().write("journal.jsonl", journal);
    CHECK(bridge.command({"check"}).exit_code == 0);
    bridge.start();
    CHECK_CONTAINS(bridge.daemon().wait_for_line("imported"), "2 player(s), 2 signal(s) and 2 filler(s)");
    CHECK_CONTAINS(bridge.daemon().wait_for_line("cut short"), "line 9");

    CHECK(names_delivered(bridge, ada) == Words{"bridge.gap", "bridge.gap", "hook.door", "hook.door"});
    const std::string jws = bridge.signals_of(ada).at(3);
    CHECK(payload_of(jws) == payload_of(signal_row(ada, 4).find("jws")->text()));
    CHECK(verify_ed25519(from_base64url(bridge.config()["eventKey"]["raw"].text()).value(),
                         jws.substr(0, jws.rfind('.')), from_base64url(split(jws, '.').at(2)).value()));
    CHECK(bridge.export_player(ada).json["acked"] == Json(3));
    CHECK(bridge.poll(bob).status == 401);
    CHECK(bridge.poll({.capability = "old"}).status == 401);
    CHECK(bridge.claim("ABCDEFGH").status == 404);
    CHECK(bridge.propose(ada, "key-3").text("id") == "s-3");
    CHECK(bridge.propose(ada, "new").json["sequence"] == Json(5));

    bridge.stop();
    CHECK(bridge.files().read("journal.jsonl") == journal);
    CHECK(bridge.command({"migrate"}).output.find("journal") == std::string::npos);
    bridge.files().write("journal.jsonl", small_journal());
    bridge.start();
    CHECK_CONTAINS(bridge.daemon().wait_for_line("store.note"), "not the file that was imported");
    CHECK(bridge.signals_of(ada).size() == 5);
}

TEST_CASE("a journal keeps its revoked tokens and forgets its forgotten players") {
    const TestBridge bridge({.running = false});
    bridge.files().write("journal.jsonl", small_journal() +
                                              R"({"t":"forget","playerId":"p-00000000000000aa"})"
                                              "\n"
                                              R"({"t":"revoke-token","id":"abcd"})");
    CHECK_CONTAINS(bridge.command({"migrate"}).output, "0 player(s), 0 signal(s)");
    const auto database = sqlite::open_database(bridge.files() / "reality.sqlite");
    CHECK_FALSE(database->find_player("default", ada.id));
    CHECK(database->is_token_revoked("default", "abcd"));
}

TEST_CASE("commands that only read see a journal without importing it and those that write import it") {
    const TestBridge bridge({.running = false});
    bridge.files().write("journal.jsonl", small_journal());
    CHECK_CONTAINS(bridge.command({"doctor"}).output, R"("players":1,"signals":1,"gaps":[])");
    CHECK_CONTAINS(bridge.command({"tenant", "export"}).output, ada.id);
    CHECK_CONTAINS(bridge.command({"backup", "--out=" + bridge.files() / "b"}).output,
                   "1 players and 1 signals");
    CHECK(run({"ls", bridge.files().path()}).output.find("reality.sqlite") == std::string::npos);

    CHECK_CONTAINS(bridge.command({"compact"}).output, "1 signals before");
    CHECK(bridge.files().exists("reality.sqlite"));
    CHECK(bridge.files().read("journal.jsonl") == small_journal());
}

TEST_CASE("a damaged or held journal is refused and imports once that is mended") {
    TestBridge bridge({.running = false});
    for (const std::string& line : Words{"{\"t\":\n", "{\"t\":\"later\"}\n", signal_line(ada, 1),
                                         player_line(with(player_row(bob), "capabilityHash", "ab"))}) {
        bridge.files().write("journal.jsonl", small_journal() + line);
        check_start_is_refused(bridge, "journal.jsonl", "line 3");
    }
    for (const std::string& whole : Words{"no journal", join(split(small_journal(), '\n'), "\r")}) {
        bridge.files().write("journal.jsonl", whole);
        check_start_is_refused(bridge, "journal.jsonl", "line 1");
    }
    bridge.files().write("journal.jsonl", small_journal());
    bridge.files().write("journal.jsonl.lock", std::to_string(::getpid()) + "\n");
    check_start_is_refused(bridge, "journal.jsonl.lock", "holds the journal");
    bridge.files().write("journal.jsonl.lock", "me\n");
    check_start_is_refused(bridge, "journal.jsonl.lock", "no process id");

    bridge.files().write("journal.jsonl.lock", "2147483647\n");
    bridge.files().write("reality.sqlite.draft", "left by an import that was killed");
    bridge.start();
    CHECK(bridge.signals_of(ada).size() == 1);
}

TEST_CASE("a database of any schema is imported with its WAL and left untouched") {
    const int schema = GENERATE(1, 2, 3, 4, 5);
    const bool with_wal = schema % 2 == 1;
    const std::string name = schema < 3 ? "bridge.sqlite" : "old 100%?.db";
    TestBridge bridge({.init_flags = {"--store=sqlite:" + name}, .running = false});
    OldDatabase old(schema);
    old.add_player("default", ada, 4);
    old.add_player("default", bob, 0);
    old.run(R"sql(
UPDATE players SET acked = 1 WHERE player_id LIKE '%aa';
UPDATE signals SET kid = NULL, payload = NULL WHERE sequence = 1;
UPDATE signals SET payload = '{' WHERE sequence = 3;
INSERT INTO quarantine VALUES ('default', 'p-00000000000000aa', 2, 'payload', 1);
INSERT INTO pairings VALUES ('default', 'AAAAAAAA', 'lighthouse', 4000000000000, NULL, 0, NULL),
    ('default', 'BBBBBBBB', 'lighthouse', 4000000000000, 'p-00000000000000bb', 0, NULL),
    ('default', 'CCCCCCCC', 'lighthouse', 4000000000000, 'p-00000000000000aa', 1, NULL))sql");
    old.copy_to(bridge, name, with_wal);
    const auto originals = [&] {
        return sha256_hex(bridge.files().read(name) + (with_wal ? bridge.files().read(name + "-wal") : ""));
    };
    const std::string before = originals();

    bridge.start();
    if (schema >= 2) CHECK_CONTAINS(bridge.daemon().wait_for_line("leaderboards"), "1 daily record(s)");
    CHECK(names_delivered(bridge, ada) == Words{"hook.door", "bridge.gap", "bridge.gap", "hook.door"});
    CHECK(bridge.export_player(ada).json["acked"] == Json(1));
    CHECK(bridge.propose(ada, "key-2").json["duplicate"] == Json(true));
    CHECK(bridge.propose(ada, "new").json["sequence"] == Json(5));
    CHECK(bridge.confirm("AAAAAAAA", bridge.token()).status == 200);
    CHECK(bridge.claimed_player("BBBBBBBB").session_id == bob.session_id);
    CHECK(bridge.claim("CCCCCCCC").status == 410);

    bridge.stop();
    CHECK(originals() == before);
    CHECK(bridge.files().exists(name + "-wal") == with_wal);
    CHECK_FALSE(bridge.files().exists(name + "-shm"));
    native_file_system().remove(bridge.files() / name);
    bridge.start();
    CHECK(bridge.signals_of(ada).size() == 5);
}

TEST_CASE("the tenants of one database stay apart") {
    TestBridge north({.init_flags = {"--store=sqlite", "--tenant=north"}, .running = false});
    TestBridge south({.init_flags = {"--store=sqlite", "--tenant=south"}, .running = false});
    OldDatabase old(5);
    old.add_player("north", ada, 1);
    old.add_player("south", bob, 2);
    old.copy_to(north, "bridge.sqlite");
    north.start({"--tenant-header", "--tenants=" + north.files().path() + "," + south.files().path()});
    south.reach_through(north.port(), {{"X-Web-Scumm-Tenant", "south"}});

    CHECK(south.poll(ada).status == 401);
    const Json payload = payload_of(south.signals_of(bob).at(1));
    CHECK(payload["tenantId"] == Json("south"));
    CHECK(payload["sessionId"] == Json(bob.session_id));
    CHECK(payload["audience"] == Json("https://game.example"));
    CHECK(south.propose(bob, "new").json["sequence"] == Json(3));
}

TEST_CASE("a database that is newer or damaged or in use is refused") {
    const TestBridge bridge({.init_flags = {"--store=sqlite"}, .running = false});
    OldDatabase(6).copy_to(bridge, "bridge.sqlite");
    check_start_is_refused(bridge, "bridge.sqlite", "schema 6");

    OldDatabase(4).copy_to(bridge, "bridge.sqlite");
    {
        sqlite::Connection running(bridge.files() / "bridge.sqlite");
        running.integer("SELECT count(*) FROM players");
        CHECK_CONTAINS(bridge.command({"migrate", "--lock-timeout=0"}).errors, "has it open");
    }

    OldDatabase old(5);
    old.add_player("default", ada, 50);
    old.run("INSERT INTO maintenance VALUES ('serving-1-00000000', 'serving', 0, 4000000000000)");
    old.copy_to(bridge, "bridge.sqlite", true);
    check_start_is_refused(bridge, "bridge.sqlite", "lease");

    old.run("UPDATE maintenance SET expires_at = 1");
    old.copy_to(bridge, "bridge.sqlite");
    native_file_system().remove(bridge.files() / "bridge.sqlite-wal");
    const std::string whole = bridge.files().read("bridge.sqlite");
    bridge.files().write("bridge.sqlite", whole.substr(0, whole.size() - 8192));
    check_start_is_refused(bridge, "bridge.sqlite", "malformed");
    bridge.files().write("bridge.sqlite", whole);
    CHECK_CONTAINS(bridge.command({"migrate", "--schema=5"}).output, "50 signal(s)");
}

TEST_CASE("migrate adds a journal as one tenant or adds nothing") {
    TestBridge bridge({.running = false});
    const auto migrate = [&](const std::string& flag) {
        return bridge.command({"migrate", "--from=jsonl", "--to=sqlite:all.db", flag});
    };
    bridge.files().write("journal.jsonl", player_line(player_row(bob)));
    CHECK(bridge.command({"migrate", "--from=jsonl", "--to=sqlite:all.db", "--tenant=north", "--no-config"})
              .exit_code == 0);
    CHECK(bridge.config()["store"].is_null());
    CHECK_CONTAINS(migrate("--tenant=north").errors, "already in the store");

    bridge.files().write("journal.jsonl", small_journal() + signal_line(ada, 1));
    CHECK(migrate("--tenant=default").exit_code == 1);
    bridge.files().write("journal.jsonl", small_journal());
    CHECK_CONTAINS(migrate("--tenant=default").output, "1 player(s), 1 signal(s)");
    CHECK(bridge.config()["store"] == Json("sqlite:all.db"));

    CHECK(bridge.command({"migrate", "--from=jsonl"}).exit_code == 2);
    CHECK(bridge.command({"migrate", "--lock-timeout=soon"}).exit_code == 2);
    CHECK_CONTAINS(bridge.command({"migrate", "--schema=0"}).errors, "cannot go down");
    bridge.start();
    CHECK(bridge.signals_of(ada).size() == 1);
}

Json reversed_members(const Json& value) {
    if (value.is_array()) {
        JsonArray items;
        for (const Json& item : value.as_array()) items.push_back(reversed_members(item));
        return items;
    }
    if (!value.is_object()) return value;
    JsonObject object;
    for (const JsonMember* member = value.as_object().end(); member-- != value.as_object().begin();)
        object.set(member->key, reversed_members(member->value));
    return object;
}

// A lone surrogate, a pair, and all that could be taken for the end of a row.
const std::string awkward_key = parse_json(R"("\ud800 \ud83d\ude00 \\ud ],\"}\\")").as_string();

JsonObject backup_tenant() {
    const auto signal = [](int sequence) { return with(signal_row(ada, sequence), "tenantId", "default"); };
    const JsonObject quarantined{
        {"at", 1}, {"playerId", ada.id}, {"reason", "jws"}, {"sequence", 2}, {"tenantId", "default"}};
    return {{"acks", JsonArray{Json(JsonObject{{"playerId", ada.id}, {"through", 1}})}},
            {"keys", JsonArray{}},
            {"players", JsonArray{Json(player_row(ada))}},
            {"quarantine", JsonArray{Json(quarantined)}},
            {"revokedTokens", JsonArray{Json("abcd")}},
            {"signals", JsonArray{with(signal(1), "dedupeKey", awkward_key), signal(2)}},
            {"tenantId", "default"}};
}

std::string backup_text(int schema, const JsonObject& tenant = backup_tenant()) {
    const std::string time = "2026-10-13T08:00:00.000Z";
    JsonObject payload{{"daily", parse_json(R"([{"created_at":1,"k":"k","v":"v"}])")},
                       {"quotas", JsonArray{}},
                       {"runs", JsonArray{}},
                       {"tenants", JsonArray{Json(tenant)}}};
    if (schema < 4) payload.erase("quotas");
    JsonObject backup = with(payload, "at", time);
    if (schema >= 3) {
        Json counts = parse_json(R"({"acks":1,"daily":1,"keys":0,"pairings":0,"players":1,"quarantine":1,)"
                                 R"("quotas":0,"revokedTokens":1,"runs":0,"signals":2,"tenants":1})");
        if (schema == 3) counts.as_object().erase("quotas");
        backup = {{"bridge", JsonObject{{"version", "4.7.2"}}},
                  {"completeness",
                   parse_json(R"({"controlFamilies":[],"families":["tenants"],"scope":"whole-store"})")},
                  {"counts", counts},
                  {"endedAt", time},
                  {"payload", payload},
                  {"startedAt", time},
                  {"store", JsonObject{{"kind", "sqlite"}, {"schema", 5}}}};
        if (schema == 3) backup.erase("completeness");
        const JsonObject digest{{"alg", "sha256"},
                                {"value", sha256_hex(compact_json(schema == 3 ? payload : backup))}};
        backup.set("digest", schema == 3 ? digest : with(digest, "scope", "envelope"));
    }
    return compact_json(
               reversed_members(with(with(backup, "schema", schema), "format", "web-scumm-bridge-backup"))) +
           "\n";
}

TEST_CASE("a backup of any schema is read whatever its layout") {
    const int schema = GENERATE(1, 2, 3, 4);
    const TempDir files;
    const std::string text = backup_text(schema);
    const std::string path = files.write(
        "backup.json", GENERATE(false, true) ? "\xEF\xBB\xBF" + exact_json(parse_json(text), 2) : text);
    REQUIRE(is_reference_backup(path));
    CHECK_FALSE(is_reference_backup(files.write("other.json", "{}")));

    const auto database = sqlite::open_database(files / "store");
    const Imported imported = import_reference_backup(path, *database);
    CHECK(imported.taken_at == "2026-10-13T08:00:00.000Z");
    CHECK(imported.signals == 1);
    CHECK_CONTAINS(join(imported.notes, " "), "1 daily record(s)");
    const Player player = database->find_player("default", ada.id).value();
    CHECK(player.acknowledged == 1);
    CHECK(database->find_capability(sha256(ada.capability)).value().player == player.key);
    CHECK(database->find_signal(player.key, awkward_key).value().id == "s-1");
    CHECK(database->read_signals(player.key, 1, 2).at(0).name == "bridge.gap");
    CHECK(database->is_token_revoked("default", "abcd"));
}

TEST_CASE("PostgreSQL tables are imported once by instances that start together") {
    const std::string url = old_postgres_database();
    const std::string theirs =
        "SELECT xmin, xmax, * FROM players; SELECT xmin, xmax, * FROM signals; TABLE maintenance";
    const std::string before = sql(url, theirs);
    TestBridge bridge({.running = false, .store = url});
    CHECK_CONTAINS(bridge.command({"doctor"}).output, "is not imported yet");
    {
        const std::array<TempDir, 3> directories;
        std::list<Process> instances;
        for (const TempDir& directory : directories) {
            directory.write("config.json", bridge.files().read("config.json"));
            instances.emplace_back(
                Words{program_path("reality-bridge"), "start", "--port=0", "--dir=" + directory.path()});
        }
        int imports = 0;
        for (Process& instance : instances) {
            instance.wait_for_line("fsync off");
            if (instance.output().find("imported 1 player(s), 2 signal(s) and 1 filler(s)") !=
                std::string::npos)
                ++imports;
            CHECK(instance.output().find("not imported") == std::string::npos);
        }
        CHECK(imports == 1);
    }
    bridge.start();
    CHECK(names_delivered(bridge, ada) == Words{"hook.door", "bridge.gap", "hook.door"});
    CHECK(bridge.propose(ada, "key-2").json["sequence"] == 2);
    CHECK(bridge.propose(ada, "new").json["sequence"] == 4);
    CHECK(bridge.confirm("ABCDEFGH", bridge.token()).status == 200);
    CHECK(sql(url, "TABLE reality.revoked_tokens; SELECT max(acknowledged) FROM reality.players") ==
          "north|ab\n1");
    bridge.stop();

    for (const char* tenant : {"--tenant=default", "--tenant=north"})
        CHECK(bridge.command({"tenant", "delete", tenant, "--yes"}).exit_code == 0);
    bridge.start();
    CHECK(bridge.poll(ada).status == 401);
    CHECK(sql(url, theirs) == before);
}

TEST_CASE("PostgreSQL tables that are leased or newer or damaged stay due for their import") {
    const std::string url = old_postgres_database();
    const TestBridge bridge({.running = false, .store = url});
    for (const auto& [harm, reason, cure] : std::vector<std::array<std::string, 3>>{
             {"INSERT INTO maintenance VALUES ('a', 'serving', 0, 4000000000000)", "holds a lease",
              "UPDATE maintenance SET expires_at = 1"},
             {"UPDATE schema_migrations SET version = 6", "has schema 6",
              "UPDATE schema_migrations SET version = 5"},
             {"UPDATE pairings SET expires_at = -1", "expiresAt", "UPDATE pairings SET expires_at = 1"}}) {
        sql(url, harm);
        CHECK_CONTAINS(bridge.command({"migrate", "--lock-timeout=0"}).errors, reason);
        CHECK(sql(url, "SELECT count(*) FROM reality.players") == "0");
        sql(url, cure);
    }
    CHECK_CONTAINS(bridge.command({"migrate"}).output, "imported 1 player(s)");
}

TEST_CASE("a journal goes into PostgreSQL beside another program's tables") {
    const std::string url = fresh_postgres_database();
    sql(url, "CREATE TABLE schema_migrations (version text)");
    TestBridge bridge({.running = false});
    bridge.files().write("journal.jsonl", small_journal());
    const Words import{"migrate", "--from=jsonl", "--to=" + url};
    CHECK_CONTAINS(bridge.command(import).output, "imported 1 player(s), 1 signal(s)");
    CHECK_CONTAINS(bridge.command(import).errors, "is already in the store");
    CHECK(bridge.config()["store"] == "postgres");
    bridge.start({"--store=" + url});
    CHECK(names_delivered(bridge, ada) == Words{"hook.door"});
}

TEST_CASE("a damaged or newer backup is refused by name") {
    const auto edited = [](int schema, const std::string& from, const std::string& to) {
        std::string text = backup_text(schema);
        return text.replace(text.find(from), from.size(), to);
    };
    const std::vector<std::pair<std::string, std::string>> cases{
        {backup_text(5), "has schema 5"},
        {backup_text(4).substr(0, 900), "ends too early"},
        {backup_text(4) + "{}  ", "not valid JSON"},
        {edited(4, "4.7.2", "4.7.3"), "digest: does not match"},
        {edited(3, "key-2", "key-3"), "digest: does not match"},
        {edited(2, R"("through":1)", R"("through":1,"through":2)"), "is there twice"},
        {edited(2, R"("through":1)", R"("through":1,"more":2)"), "acks[0].more: is not known"},
        {edited(2, R"("default")", R"("north")"), "quarantine[0].tenantId"},
        {backup_text(4, with(backup_tenant(), "players", JsonArray{})), "a player of this tenant"},
        {backup_text(4, with(backup_tenant(), "acks", JsonArray{})), "counts.acks"}};
    for (const auto& [text, reason] : cases) {
        const TempDir files;
        const std::string path = files.write("backup.json", text);
        const auto database = sqlite::open_database(files / "store");
        const std::string error = error_of([&] { import_reference_backup(path, *database); });
        CHECK_CONTAINS(error, path);
        CHECK_CONTAINS(error, reason);
    }
}

}  // namespace
}  // namespace reality::test
