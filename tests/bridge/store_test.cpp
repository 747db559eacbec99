#include "reality/bridge/store/store.hpp"

#include <algorithm>
#include <random>
#include <semaphore>

#include "reality/bridge/ledger/pages.hpp"
#include "reality/bridge/ledger/pairing.hpp"
#include "reality/bridge/ledger/sequencing.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/net/task.hpp"
#include "reality/tests/bridge/manual_loop.hpp"
#include "reality/tests/support/temp_dir.hpp"
#include "reality/tests/support/test.hpp"
#include "reality/transport/wire/verify.hpp"

namespace reality::test {

using namespace bridge;
using namespace config;
using namespace connectors;
using namespace net;
using namespace wire;

namespace {

Settings small_settings() {
    Settings settings{.manifest = {.game_id = "game", .sources = {{"bell", "hook"}}},
                      .event_key = EventKey::generate()};
    settings.limits.per_minute_per_connector = settings.limits.pending_per_player = 1'000'000;
    return settings;
}

// The real rules on a real database, without the store's thread.
struct Books {
    explicit Books(std::int64_t index_window = 16, const Settings& settings = small_settings())
        : window(index_window) {
        configure(settings);
        reopen();
    }

    void configure(const Settings& settings) {
        tenant.profile = std::make_shared<Profile>(settings, Connectors{}, false);
    }

    void reopen() {
        database.reset();
        database = sqlite::open_database(dir / "store", window);
    }

    Ledger ledger() { return {*database, tenant, *tenant.profile, 1000, entropy, effects}; }

    Player pair() { return confirm_pairing(ledger(), start_pairing(ledger(), {})); }

    Acceptance propose(const Player& player, const std::string& key) {
        return accept_proposal(ledger(), {player.id, {.name = "bell", .source = "hook", .dedupe_key = key}},
                               "token");
    }

    std::vector<Verification> delivered_to(const Player& player) {
        const Expectation expected{.game_id = "game", .player_id = player.id, .signals = {"bell"}};
        std::vector<Verification> delivered;
        for (const StoredSignal& signal :
             read_page(ledger(), {.player = ledger().known_player(player.id)}, 0, 1000).stored) {
            delivered.push_back(
                verify_signal(tenant.profile->signer.deliverable(player, signal, SignalForm::plain),
                              {tenant.profile->signer.keyring().front()}, expected, 0));
        }
        return delivered;
    }

    std::vector<std::string> keys_of(const Player& player) {
        std::vector<std::string> keys;
        for (const Verification& delivery : delivered_to(player))
            keys.push_back(delivery.signal.value().dedupe_key);
        return keys;
    }

    void edit_by_hand(const std::string& sql) {
        database.reset();
        sqlite::Connection(dir / "store").run_script(sql);
    }

    TempDir dir;
    std::int64_t window;
    Entropy entropy = random_bytes;
    Effects effects;
    Tenant tenant;
    std::unique_ptr<Database> database;
};

struct Model {
    Player player;
    std::vector<std::string> keys;
};

void propose_and_compare(Books& books, Model& model, const std::string& key) {
    const auto known = std::ranges::find(model.keys, key);
    const Acceptance accepted = books.propose(model.player, key);
    REQUIRE(accepted.duplicate == (known != model.keys.end()));
    REQUIRE(accepted.sequence == known - model.keys.begin() + 1);
    if (!accepted.duplicate) model.keys.push_back(key);
}

Detached write_and_note(Store& store, std::function<void(Tables&)> operation, std::string& outcome) {
    try {
        co_await store.write([&](Tables& tables) { operation(tables); });
        outcome = "committed";
    } catch (const StorageError&) {
        outcome = "failed";
    } catch (const Refusal& refusal) {
        outcome = refusal.problem.code;
    }
}

}  // namespace

TEST_CASE("sequences and dedupe keys hold through rollbacks and reopenings and erasures") {
    const unsigned seed = GENERATE(range(1U, 7U));
    INFO("seed " << seed);
    std::mt19937 random(seed);
    Books books(seed % 2 == 0 ? 16 : 400);
    std::vector<Model> committed;
    while (committed.size() < 2 + seed) committed.push_back({.player = books.pair()});

    for (int round = 0; round < 120; ++round) {
        std::vector<Model> models = committed;
        books.database->begin();
        for (auto count = random() % 16; count > 0; --count)
            propose_and_compare(books, models[random() % models.size()], std::to_string(random() % 300));
        if (random() % 40 == 0) {
            books.database->erase_player(models.back().player);
            models.back() = {.player = books.pair()};
        }
        if (random() % 8 == 0) {
            books.database->rollback();
        } else {
            books.database->commit();
            committed = models;
        }
        if (random() % 10 == 0) books.reopen();
    }
    for (const Model& model : committed) CHECK(books.keys_of(model.player) == model.keys);
}

TEST_CASE("two dedupe keys with one short hash are two signals") {
    Books books;
    const std::string hash_key(16, '\0');
    books.edit_by_hand("UPDATE store SET hash_key = zeroblob(16)");
    books.reopen();
    std::unordered_map<std::uint32_t, int> seen;
    int second = 0;
    const auto hash_of = [&](int number) {
        return static_cast<std::uint32_t>(short_hash(hash_key, std::to_string(number)));
    };
    while (seen.emplace(hash_of(second), second).second) ++second;

    const Player player = books.pair();
    CHECK_FALSE(books.propose(player, std::to_string(seen[hash_of(second)])).duplicate);
    CHECK_FALSE(books.propose(player, std::to_string(second)).duplicate);
    CHECK(books.propose(player, std::to_string(second)).sequence == 2);
}

TEST_CASE("a damaged signal is delivered as a filler that every client skips") {
    Books books;
    const Player player = books.pair();
    for (const char* key : {"a", "b", "c"}) books.propose(player, key);
    books.edit_by_hand(GENERATE("UPDATE signals SET name = 'door' WHERE sequence = 2",
                                "DELETE FROM signals WHERE sequence = 2",
                                "INSERT INTO signals_by_sequence VALUES (1, 1, 1), (1, 2, 1)"));
    books.reopen();

    const auto delivered = books.delivered_to(player);
    REQUIRE(delivered.size() == 3);
    CHECK(delivered[1].verdict == Verdict::signal);
    CHECK(delivered[1].signal->name == "bridge.gap");
    CHECK(delivered[1].signal->id == books.delivered_to(player)[1].signal->id);
    CHECK(delivered[2].verdict == Verdict::ok);
}

TEST_CASE("a waiting signal is signed again under a new key and version") {
    Books books;
    const Player player = books.pair();
    const Acceptance accepted = books.propose(player, "a");
    Settings changed = GENERATE(true, false) ? small_settings() : books.tenant.profile->settings;
    changed.signal_version = 2;
    books.configure(changed);

    const Verification delivered = books.delivered_to(player).at(0);
    REQUIRE(delivered.verdict == Verdict::ok);
    CHECK(delivered.signal->id == accepted.id);
    CHECK(delivered.signal->binding.has_value());
}

TEST_CASE("a database that is newer or foreign is refused and left alone") {
    Books books;
    const auto [edit, reason] = GENERATE(
        table<std::string, std::string>({{"PRAGMA user_version = 99", "has schema 99, from a newer release"},
                                         {"PRAGMA application_id = 0", "is another program's database"}}));
    books.edit_by_hand(edit);
    const std::string before = books.dir.read("store");
    CHECK_CONTAINS(error_of([&] { books.reopen(); }), books.dir / "store: " + reason);
    CHECK((books.dir.read("store") == before));
}

TEST_CASE("a failed commit is undone in memory without reading the signals again") {
    Books books;
    const Player player = books.pair();
    books.database->begin();
    books.propose(player, "kept");
    books.database->commit();
    books.database->begin();
    books.propose(player, "lost");
    books.database->rollback();
    // Reading them again would now fail.
    books.database->sql().run_script("ALTER TABLE signals RENAME TO hidden");
    CHECK(books.ledger().known_player(player.id).last_sequence == 1);
}

TEST_CASE("all the writes of a failed commit fail and memory forgets them") {
    Settings settings = small_settings();
    settings.limits.per_minute_per_connector = 1;
    Books books(16, settings);
    const Player player = books.pair();
    ManualLoop loop;
    Store store(std::move(books.database), loop);

    Acceptance last;
    const auto propose = [&](Tables& tables) {
        last =
            accept_proposal({tables, books.tenant, *books.tenant.profile, 1000, books.entropy, books.effects},
                            {player.id, {.name = "bell", .source = "hook", .dedupe_key = "key"}}, "token");
    };
    // The first write holds the thread, so that the next three are sure to share a commit.
    std::binary_semaphore holding(0);
    std::binary_semaphore release(0);
    std::array<std::string, 5> outcomes;
    write_and_note(
        store,
        [&](Tables&) {
            holding.release();
            release.acquire();
        },
        outcomes[0]);
    holding.acquire();
    write_and_note(store, propose, outcomes[1]);
    write_and_note(store, propose, outcomes[2]);
    write_and_note(
        store, [](Tables&) { throw StorageError("disk full"); }, outcomes[3]);
    release.release();
    loop.run_until([&] { return store.is_idle(); });
    CHECK(last.duplicate);

    write_and_note(store, propose, outcomes[4]);
    loop.run_until([&] { return store.is_idle(); });
    CHECK(outcomes == std::array<std::string, 5>{"committed", "failed", "failed", "failed", "committed"});
    CHECK_FALSE(last.duplicate);
    CHECK(last.sequence == 1);
}

}  // namespace reality::test
