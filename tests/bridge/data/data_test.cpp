#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>

#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/tests/bridge/data/desk.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"
#include "reality/transport/wire/verify.hpp"

namespace reality::test {

using namespace bridge;
using namespace wire;

namespace {

// A game as shipped, with none of this project's additions: it acknowledges its cursor, reads after it, and
// moves it only over consecutive sequences.
struct ShippedGame {
    explicit ShippedGame(const TestBridge& served_by) : bridge(served_by), player(served_by.pair()) {}

    /// The dedupe keys of the signals that took effect.
    Words connect() {
        if (cursor > 0) REQUIRE(bridge.acknowledge(player, cursor).status == 204);
        const Keyring keyring = read_keyring(bridge.get("/v1/keys").json);
        const Expectation expected{
            .game_id = "lighthouse", .player_id = player.id, .signals = {"hook.door", "hook.bell"}};
        const Response page = bridge.poll(player, "?after=" + std::to_string(cursor));
        REQUIRE(page.status == 200);
        Words applied;
        for (const Json& jws : page.json["signals"].as_array()) {
            const Verification checked = verify_signal(jws.text(), keyring, expected, wall_clock_ms());
            const Signal signal = checked.signal.value();
            REQUIRE(signal.sequence == ++cursor);
            if (checked.verdict == Verdict::ok) applied.push_back(signal.dedupe_key);
        }
        REQUIRE(bridge.acknowledge(player, cursor).status == 204);
        return applied;
    }

    Words send(const std::string& prefix, int count) const {
        Words keys;
        for (int i = 1; i <= count; ++i) {
            keys.push_back(prefix + std::to_string(i));
            REQUIRE(bridge.propose(player, keys.back()).status == 202);
        }
        return keys;
    }

    const TestBridge& bridge;
    PairedPlayer player;
    std::int64_t cursor = 0;
};

std::string store_of(const TestBridge& bridge) {
    return bridge.files() / "reality.sqlite";
}

std::string succeeding(const Finished& finished) {
    INFO(finished.output << finished.errors);
    REQUIRE(finished.exit_code == 0);
    return finished.output;
}

std::string refused(const Finished& finished) {
    CHECK(finished.exit_code == 1);
    return finished.errors;
}

std::string back_up(const TestBridge& bridge) {
    std::string path = bridge.files() / "saved.backup";
    succeeding(bridge.command({"backup", "--out=" + path}));
    return path;
}

Finished replace_store(const TestBridge& bridge, const std::string& backup, Words flags = {}) {
    flags.insert(flags.begin(), {"restore", "--from=" + backup, "--mode=replace-store", "--yes-replace-store",
                                 "--safety-out=" + bridge.files() / "safety"});
    return bridge.command(flags);
}

void edit_store(const TestBridge& bridge, const std::string& sql) {
    sqlite::Connection(store_of(bridge)).run_script(sql);
}

void add_remote_source(const TestBridge& bridge) {
    bridge.set_config(
        "connectors",
        parse_json(
            R"({"desk":{"type":"program","remote":true,"rules":[{"kind":"note","signal":"hook.bell"}]}})"));
}

Json checkpoint_of(const TestBridge& bridge) {
    return bridge.get("/v1/connectors/desk/checkpoint", bridge.grant({"--connector=desk"}))
        .json["checkpoint"];
}

}  // namespace

TEST_CASE("back up at 10 and play to 15 and restore and the game applies 8 more once") {
    const std::string fate =
        GENERATE("readable", "lost", "damaged", "lost and too little skipped", "disk snapshot");
    CAPTURE(fate);
    TestBridge bridge({.limits = without_quotas({{"pendingPerPlayer", 10}})});
    ShippedGame game(bridge);
    game.send("early", 10);
    game.connect();
    const std::string backup = back_up(bridge);
    CHECK(bridge.files().mode("saved.backup") == 0600);
    bridge.stop();
    const std::string snapshot = bridge.files().read("reality.sqlite");
    bridge.start();
    game.send("forgotten", 5);
    game.connect();
    bridge.daemon().kill();

    if (fate != "readable") {
        for (const char* suffix : {"", "-wal", "-shm"}) std::filesystem::remove(store_of(bridge) + suffix);
    }
    if (fate == "damaged") bridge.files().write("reality.sqlite", snapshot.substr(0, 9000));
    if (fate == "disk snapshot") {
        bridge.files().write("reality.sqlite", snapshot);
        bridge.start({"--after-restore"});
    } else {
        CHECK_CONTAINS(succeeding(replace_store(bridge, backup,
                                                fate.ends_with("skipped") ? Words{"--skip=0"} : Words{})),
                       "1 players and 10 signals");
        bridge.start();
    }
    if (fate == "damaged") CHECK(bridge.files().read("safety") == snapshot.substr(0, 9000));

    // With too little skipped, the first four take numbers that the game has passed.
    const Words first = game.send("new", 4);
    CHECK(game.connect() == first);
    const Words second = game.send("newer", 4);
    CHECK(game.connect() == second);
    CHECK(game.connect().empty());
    CHECK(game.cursor == (fate == "readable" || fate.ends_with("skipped") ? 23 : 118));
    CHECK(bridge.propose(game.player, "early3").json["sequence"] == 3);
    CHECK(bridge.propose(game.player, "new1").json["duplicate"] == true);
    succeeding(bridge.command({"doctor"}));
    bridge.stop();
    CHECK(bridge.daemon().output().find("quarantined") == std::string::npos);
}

TEST_CASE("a cursor ahead is padded only after a restore and only within the bound") {
    TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    CHECK(bridge.poll(player, "?after=20").outcome() == "409 cursor");
    bridge.stop();
    bridge.start({"--after-restore", "--skip=0"});
    CHECK(bridge.poll(player, "?after=10000001").outcome() == "409 cursor");
    CHECK(bridge.acknowledge(player, 10'000'001).status == 400);
    CHECK(bridge.poll(player, "?after=20").json["last"] == 20);
    EventStream stream = bridge.stream(player, "", {{"Last-Event-ID", "30"}});
    REQUIRE(stream.head().status == 200);
    bridge.fill(player, 1);
    CHECK(stream.next_sequences(1) == Sequences{31});
}

TEST_CASE("the safety backup undoes a restore") {
    TestBridge bridge;
    const std::string empty = back_up(bridge);
    ShippedGame game(bridge);
    const Words keys = game.send("kept", 3);
    CHECK_CONTAINS(refused(replace_store(bridge, empty)), "is running");
    bridge.stop();
    succeeding(replace_store(bridge, empty));
    CHECK_CONTAINS(refused(replace_store(bridge, empty)), "safety: exists already");
    CHECK_CONTAINS(succeeding(bridge.command({"doctor"})), R"("tenants":[])");
    succeeding(bridge.command({"restore", "--mode=merge", "--from=" + bridge.files() / "safety"}));
    bridge.start();
    CHECK(game.connect() == keys);
}

TEST_CASE("a merge adds a tenant with its senders and checkpoints and leaves the others") {
    TestBridge guest({.init_flags = {"--tenant=guest"}, .running = false});
    add_remote_source(guest);
    guest.start();
    const std::string code = guest.request_code().text("code");
    REQUIRE(desk_event(guest, "1", code)["outcome"] == "linked");
    const PairedPlayer ada = guest.claimed_player(code);
    REQUIRE(desk_event(guest, "2", "hello")["outcome"] == "accepted");
    const Words signals = guest.signals_of(ada);
    const std::string backup = back_up(guest);
    guest.stop();

    TestBridge host;
    ShippedGame resident(host);
    const Words keys = resident.send("resident", 3);
    host.stop();
    Words merge{"restore", "--mode=merge", "--from=" + backup};
    CHECK_CONTAINS(succeeding(host.command(merge)), "may repeat events (see --from-now): desk");
    CHECK_CONTAINS(refused(host.command(merge)), R"(already holds tenant "guest")");
    merge.emplace_back("--force");
    succeeding(host.command(merge));
    succeeding(host.command({"doctor"}));

    guest.start({"--store=sqlite:" + store_of(host)});
    CHECK(guest.signals_of(ada).at(0) == signals.at(0));
    CHECK(checkpoint_of(guest) == "2");
    CHECK(desk_event(guest, "2", "hello")["outcome"] == "duplicate");
    CHECK(desk_event(guest, "3", "hello")["sequence"] == 102);
    guest.stop();

    CHECK_CONTAINS(refused(host.command({"tenant", "delete", "--tenant=guest"})), "--yes");
    succeeding(host.command({"tenant", "delete", "--tenant=guest", "--yes"}));
    CHECK_CONTAINS(succeeding(host.command({"doctor"})),
                   R"("tenants":[{"tenant":"default","players":1,"signals":3,"gaps":[],"quarantined":0}])");
    host.start();
    CHECK(resident.connect() == keys);
    CHECK(resident.cursor == 3);
}

TEST_CASE("a restore names what may repeat or starts it from the present") {
    TestBridge bridge({.running = false});
    add_remote_source(bridge);
    bridge.start();
    ShippedGame game(bridge);
    desk_event(bridge, "1", "hello");
    REQUIRE(bridge.propose(game.player, "later", {{"deliverAt", wall_clock_ms() + day_ms}}).status == 202);
    bridge.stop();
    edit_store(bridge, "UPDATE scheduled SET due_at = 1");
    const std::string backup = back_up(bridge);

    const bool from_now = GENERATE(false, true);
    CHECK_CONTAINS(succeeding(replace_store(bridge, backup, from_now ? Words{"--from-now"} : Words{})),
                   from_now ? "are dropped: 1 of hook.door" : "may repeat (see --from-now): 1 of hook.door");
    bridge.start();
    CHECK(checkpoint_of(bridge) == (from_now ? Json() : Json("1")));
    CHECK(bridge.propose(game.player, "later").status == (from_now ? 202 : 200));
}

TEST_CASE("restore reads a backup of the quest'n'click Bridge") {
    TestBridge origin;
    ShippedGame game(origin);
    const Words keys = game.send("moved", 3);
    const Json tenant = parse_json(succeeding(origin.command({"tenant", "export"})));
    CHECK(tenant["signals"].as_array().at(2)["jws"] == origin.signals_of(game.player).at(2));
    succeeding(origin.command({"tenant", "export", "--out=" + origin.files() / "tenant.json"}));
    CHECK(origin.files().read("tenant.json") == exact_json(tenant, 1) + "\n");
    CHECK(origin.files().mode("tenant.json") == 0600);
    origin.stop();
    succeeding(origin.command({"tenant", "delete", "--yes"}));

    const JsonObject backup{{"format", "web-scumm-bridge-backup"},
                            {"schema", 1},
                            {"at", "2026-01-02T03:04:05.000Z"},
                            {"tenants", JsonArray{tenant}}};
    const std::string path = origin.files().write("old.json", compact_json(backup) + "\n");
    CHECK_CONTAINS(succeeding(origin.command({"restore", "--mode=merge", "--from=" + path})), "2026-01-02");
    origin.start();
    CHECK(game.connect() == keys);
}

TEST_CASE("a damaged or newer backup is refused by name and changes nothing") {
    TestBridge bridge;
    bridge.fill(bridge.pair(), 3);
    back_up(bridge);
    bridge.stop();
    const std::string store = bridge.files().read("reality.sqlite");
    const std::string good = bridge.files().read("saved.backup");
    std::string flipped = good;
    flipped.at(good.size() / 2) ^= 1;
    std::string newer = good;
    newer.replace(good.rfind("\"version\":1"), 11, "\"version\":2");

    for (const auto& [bytes, reason] : std::vector<std::pair<std::string, std::string>>{
             {flipped, "is damaged"},
             {good.substr(0, good.size() - 1), "is not a backup"},
             {"", "is not a backup"},
             {store, "is not a backup"},
             {newer, "is a backup of version 2, from a newer release"}}) {
        CHECK_CONTAINS(refused(replace_store(bridge, bridge.files().write("bad", bytes))), "/bad: " + reason);
        CHECK((bridge.files().read("bad") == bytes));
    }
    CHECK_CONTAINS(refused(replace_store(bridge, bridge.files() / "saved.backup", {"--max-rows=3"})),
                   "--max-rows");
    CHECK_CONTAINS(refused(bridge.command({"backup", "--max-bytes=9", "--out=" + bridge.files() / "safety"})),
                   "--max-bytes");
    CHECK_CONTAINS(refused(bridge.command({"backup", "--out=" + store_of(bridge)})), "own files");
    for (const Words& usage : std::vector<Words>{{"backup"},
                                                 {"restore", "--from=x"},
                                                 {"restore", "--from=x", "--mode=replace-store"},
                                                 {"restore", "--from=x", "--mode=merge", "--safety-out=y"},
                                                 {"tenant", "rename"}})
        CHECK(bridge.command(usage).exit_code == 2);
    CHECK((bridge.files().read("reality.sqlite") == store));
    CHECK_FALSE(bridge.files().exists("safety"));
    for (const auto& entry : std::filesystem::directory_iterator(bridge.files().path()))
        CHECK(entry.path().filename().string().find(".tmp") == std::string::npos);
}

TEST_CASE("a damaged or newer store is refused by name and left as it was") {
    TestBridge bridge;
    const std::string backup = back_up(bridge);
    bridge.stop();
    const bool is_newer = GENERATE(false, true);
    if (is_newer) {
        edit_store(bridge, "PRAGMA user_version = 99");
        CHECK_CONTAINS(refused(replace_store(bridge, backup)), "newer release");
    } else {
        bridge.files().write("reality.sqlite",
                             bridge.files().read("reality.sqlite").replace(16384, 4096, 4096, 'x'));
    }
    const std::string store = bridge.files().read("reality.sqlite");
    for (const Words& words : std::vector<Words>{{"doctor"},
                                                 {"compact"},
                                                 {"backup", "--out=" + backup},
                                                 {"restore", "--mode=merge", "--from=" + backup}}) {
        CAPTURE(words);
        CHECK_CONTAINS(refused(bridge.command(words)), store_of(bridge) + ": ");
        CHECK((bridge.files().read("reality.sqlite") == store));
    }
}

TEST_CASE("compact keeps first and unacknowledged signals and a game gets past the rest") {
    TestBridge bridge({.limits = without_quotas()});
    ShippedGame game(bridge);
    REQUIRE(bridge.propose(game.player, "brief", {{"ttlMs", day_ms}}).status == 202);
    game.send("door", 200);
    REQUIRE(bridge.propose(game.player, "bell", {{"signal", "hook.bell"}}).status == 202);
    game.send("again", 2);
    game.connect();
    game.send("waiting", 2);
    CHECK_CONTAINS(refused(bridge.command({"compact"})), "is running");
    bridge.stop();
    CHECK_CONTAINS(succeeding(bridge.command({"compact"})), "206 signals before, 206 after");
    CHECK_CONTAINS(succeeding(bridge.command({"compact", "--retention-days=0"})),
                   "206 signals before, 5 after");
    succeeding(bridge.command({"doctor"}));

    bridge.start();
    game.cursor = 0;
    CHECK(game.connect() == Words{"brief", "door1", "bell", "waiting1", "waiting2"});
    CHECK(bridge.propose(game.player, "door7").json["sequence"] == 8);
    EventStream stream = bridge.stream(game.player, "", {{"Last-Event-ID", "100"}});
    CHECK(stream.next_sequences(106) == sequences_from(101, 206));
    bridge.stop();
    CHECK(bridge.daemon().output().find("quarantined") == std::string::npos);

    // Pruning the newest row must not free its number.
    succeeding(bridge.command({"compact", "--retention-days=0"}));
    bridge.start();
    CHECK(bridge.propose(game.player, "next").json["sequence"] == 207);
}

TEST_CASE("retention runs in the background and forgets keys later than rows") {
    TestBridge bridge({.limits = {{"retentionDays", 30}, {"dedupeDays", 30}}});
    ShippedGame game(bridge);
    bridge.stop();
    {
        const auto store = sqlite::open_database(store_of(bridge));
        Player player = store->find_player("default", game.player.id).value();
        store->begin();
        for (const int age_days : {90, 90, 45, 10}) {
            for (int i = 0; i < 100; ++i) {
                const std::string key = "k" + std::to_string(++player.acknowledged);
                store->append_signal(player,
                                     {{key, "hook.door", "hook", key, wall_clock_ms() - age_days * day_ms},
                                      player.acknowledged});
            }
            store->connectors().add_mark("default", std::to_string(player.acknowledged), "",
                                         wall_clock_ms() - age_days * day_ms);
        }
        store->update_player(player);
        store->commit();
    }
    bridge.start();
    CHECK(parse_json(bridge.daemon().wait_for_line("retention.finished"))["pruned"] == 299);
    CHECK(game.connect().size() == 101);
    CHECK(bridge.propose(game.player, "k250").status == 200);
    CHECK(bridge.propose(game.player, "k150").status == 202);
    const auto store = sqlite::open_snapshot(store_of(bridge));
    CHECK_FALSE(store->connectors().find_mark("200"));
    CHECK(store->connectors().find_mark("300"));
}

TEST_CASE("doctor names damaged and missing rows and a game gets past them") {
    TestBridge bridge;
    ShippedGame game(bridge);
    game.send("k", 4);
    CHECK_CONTAINS(succeeding(bridge.command({"doctor"})), "every sequence is accounted for");
    bridge.stop();
    edit_store(bridge, "UPDATE signals SET name = 'hook.bell' WHERE sequence = 2");
    CHECK_CONTAINS(succeeding(bridge.command({"doctor"})), "sequence 2 is damaged");
    edit_store(bridge, "DELETE FROM signals WHERE sequence = 3");
    const Finished missing = bridge.command({"doctor"});
    CHECK(missing.exit_code == 1);
    CHECK_CONTAINS(missing.output, R"("gaps":[")" + game.player.id + R"("],"quarantined":1)");
    bridge.start();
    CHECK(game.connect() == Words{"k1", "k4"});
    bridge.stop();
    {
        const auto store = sqlite::open_database(store_of(bridge));
        const Player player = store->find_player("default", game.player.id).value();
        StoredSignal unindexed = store->read_signals(player.key, 3, 4).at(0);
        unindexed.sequence = 5;
        store->append_signal(player, unindexed);
    }
    edit_store(bridge, "UPDATE signals SET sequence = 1 << 40 WHERE sequence = 5");
    CHECK_CONTAINS(bridge.command({"doctor"}).errors, "jumps to 1099511627776");
}

TEST_CASE("backing up under load drops no stream and no signal") {
    const TestBridge bridge({.limits = without_quotas({{"streamBufferBytes", 1 << 28}})});
    const PairedPlayer player = bridge.pair();
    EventStream stream = bridge.stream(player);
    std::atomic<int> sent = 0;
    auto backups = std::async(std::launch::async, [&] {
        int failures = eventually([&] { return sent > 0; }) ? 0 : 1;
        for (int i = 0; i < 5; ++i)
            failures += bridge.command({"backup", "--out=" + bridge.files() / "busy.backup"}).exit_code;
        return failures;
    });
    for (; backups.wait_for(std::chrono::seconds(0)) != std::future_status::ready; sent += 20) {
        bridge.fill(player, 20);
        REQUIRE(stream.next_sequences(20) == sequences_from(sent + 1, sent + 20));
    }
    CHECK(backups.get() == 0);

    const TestBridge spare({.running = false});
    const Words merge{"restore", "--mode=merge", "--from=" + bridge.files() / "busy.backup"};
    spare.files().write("journal.jsonl", "");
    CHECK_CONTAINS(succeeding(spare.command(merge)), "journal.jsonl, which is unchanged");
    CHECK_CONTAINS(succeeding(spare.command({"doctor"})), R"("players":1,)");
}

TEST_CASE("the WAL stays bounded over 100000 writes with streams open") {
    const TestBridge bridge({.limits = without_quotas()});
    const PairedPlayer busy = bridge.pair();
    const PairedPlayer quiet = bridge.pair();
    bridge.fill(quiet, 1);
    const EventStream stalled = bridge.stream(busy);
    EventStream waiting = bridge.stream(quiet);
    std::uintmax_t wal_bytes_max = 0;
    for (int batch = 0; batch < 200; ++batch) {
        JsonArray proposals;
        for (int i = 0; i < 500; ++i)
            proposals.push_back(door_proposal(busy, std::string(200, 'k') + std::to_string(batch * 500 + i)));
        REQUIRE(bridge.propose_batch(proposals).status == 200);
        wal_bytes_max = std::max(wal_bytes_max, std::filesystem::file_size(store_of(bridge) + "-wal"));
    }
    CHECK(bridge.poll(busy, "?after=100000").json["last"] == 100'000);
    CHECK(wal_bytes_max < 24 << 20);
    CHECK(std::filesystem::file_size(store_of(bridge)) > 24 << 20);
    bridge.fill(quiet, 1);
    CHECK(waiting.next_sequences(2) == Sequences{1, 2});
}

TEST_CASE("20 events at once of which two share a key give 19 consecutive signals") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    std::vector<std::future<Response>> answers(20);
    for (int i = 0; i < 20; ++i)
        answers.at(i) = std::async(std::launch::async,
                                   [&, i] { return bridge.propose(player, "k" + std::to_string(i % 19)); });
    Sequences accepted;
    for (auto& answer : answers) {
        if (const Response response = answer.get(); response.status == 202)
            accepted.push_back(response.json["sequence"].integer().value());
    }
    std::ranges::sort(accepted);
    CHECK(accepted == sequences_from(1, 19));
    CHECK(bridge.signals_of(player).size() == 19);
}

}  // namespace reality::test
