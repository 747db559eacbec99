#include <map>
#include <random>

#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/tests/support/temp_dir.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

using namespace bridge;

namespace {

/// What a store that wrote straight into its rows would hold of one player.
struct Account {
    Player player;
    std::map<std::string, std::int64_t> expiries;
};

Account open_account(Database& store, const std::string& id) {
    Account account{.player = {.tenant_id = "north", .id = id},
                    .expiries = {{id + "/phone", 1}, {id + "/desk", 2}}};
    account.player.key = store.add_player(account.player);
    for (const auto& [hash, expiry] : account.expiries)
        store.put_capability({.hash = hash, .player = account.player.key, .expires_at_ms = expiry});
    return account;
}

void change_at_random(Database& store, Account& account, std::mt19937& random) {
    const auto number = [&] { return static_cast<std::int64_t>(random() % 1000); };
    Player& player = account.player;
    const Capability renewed{.hash = player.id + (random() % 4 == 0 ? "/phone" : "/desk"),
                             .player = player.key,
                             .expires_at_ms = number()};
    const auto choice = random() % 16;
    if (choice != 0) {
        player.acknowledged = number();
        player.unacknowledged_exempt = number();
    }
    if (choice != 1) account.expiries[renewed.hash] = renewed.expires_at_ms;

    if (choice == 0) return store.put_capability(renewed);
    if (choice == 1) return store.update_player(player);
    store.record_acknowledgement(player, renewed);
}

void flush(Database& store) {
    store.begin();
    store.flush();
    store.commit();
}

void require_account(Database& store, const Account& account) {
    // One of these fills the cache of players, and the other only reads it.
    for (const auto& found :
         {store.find_player(account.player.key), store.find_player("north", account.player.id)}) {
        REQUIRE(found.value().acknowledged == account.player.acknowledged);
        REQUIRE(found.value().unacknowledged_exempt == account.player.unacknowledged_exempt);
    }
    const auto capabilities = store.capabilities_of(account.player.key);
    REQUIRE(capabilities.size() == 2);
    REQUIRE(capabilities[0].expires_at_ms <= capabilities[1].expires_at_ms);
    for (const Capability& capability : capabilities) {
        REQUIRE(capability.expires_at_ms == account.expiries.at(capability.hash));
        REQUIRE(store.find_capability(capability.hash).value().expires_at_ms == capability.expires_at_ms);
    }
}

}  // namespace

TEST_CASE("acknowledgements and renewals hold through other writes and rollbacks and reopenings") {
    const unsigned seed = GENERATE(range(1U, 7U));
    INFO("seed " << seed);
    std::mt19937 random(seed);
    const TempDir folder;
    const std::int64_t window = seed % 2 == 0 ? 16 : 1024;
    auto store = sqlite::open_database(folder / "store", window);
    std::vector<Account> committed;
    while (committed.size() < std::size_t{3} * seed)
        committed.push_back(open_account(*store, std::to_string(committed.size())));

    for (int round = 0; round < 120; ++round) {
        std::vector<Account> accounts = committed;
        store->begin();
        for (auto count = random() % 16; count > 0; --count)
            change_at_random(*store, accounts[random() % accounts.size()], random);
        if (random() % 20 == 0) {
            const Player erased = accounts.back().player;
            store->erase_player(erased);
            REQUIRE(store->sql().integer("SELECT count(*) FROM acknowledgements WHERE player = ?",
                                         erased.key) == 0);
            accounts.back() = open_account(*store, erased.id);
        }
        if (random() % 8 == 0) {
            store->rollback();
        } else {
            store->commit();
            committed = accounts;
        }
        if (random() % 40 == 0) flush(*store);
        if (random() % 10 == 0) {
            store.reset();
            store = sqlite::open_database(folder / "store", window);
        }
        for (const Account& account : committed) require_account(*store, account);
        REQUIRE(store->sql().integer("SELECT count(*) FROM acknowledgements") <= window * 2 / 3);
    }
    flush(*store);
    CHECK(store->sql().integer("SELECT count(*) FROM acknowledgements") == 0);
    for (const Account& account : committed) require_account(*store, account);
}

}  // namespace reality::test
