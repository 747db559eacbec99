#include "reality/bridge/store/postgres/database.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/postgres.hpp"
#include "reality/tests/support/test.hpp"

// What every store promises. Each case runs on both.
namespace reality::test {

using namespace bridge;

namespace {

using namespace std::string_literals;

/// Pairs of these differ only where a text column would mend or cut them.
const Words odd_texts{"a", "a\0b"s, "a\0c"s, "\xED\xA0\x80", "\xED\xB0\x80", "\xEF\xBF\xBD", "'); --\\\"{,}",
                      "A", "a "};

struct StoreUnderTest {
    explicit StoreUnderTest(std::string_view kind)
        : location(kind == "sqlite" ? files / "store" : fresh_postgres_database()) {
        reopen();
        REQUIRE(database->kind() == kind);
        database->begin();
    }

    void reopen() {
        database.reset();
        if (postgres::is_url(location)) {
            database = postgres::open_database(location, postgres::Role::tool);
        } else {
            database = sqlite::open_database(location);
        }
    }

    /// Checks inside the open transaction, after its commit, and from disk. Then opens another.
    void holds(const std::function<void()>& checks) {
        checks();
        database->commit();
        checks();
        reopen();
        checks();
        database->begin();
    }

    Player add(const std::string& id, const std::string& tenant_id = "north") const {
        Player player{.tenant_id = tenant_id, .id = id, .game_id = "game", .session_id = "s-" + id};
        player.key = database->add_player(player);
        return player;
    }

    Database* operator->() const { return database.get(); }

    TempDir files;
    std::string location;
    std::unique_ptr<Database> database;
};

#define ON_EACH_STORE(store)                                 \
    const std::string kind = GENERATE("sqlite", "postgres"); \
    INFO(kind);                                              \
    StoreUnderTest store(kind)

StoredSignal plain_signal(std::int64_t sequence, const std::string& key) {
    return {{.id = "id-" + std::to_string(sequence),
             .name = "bell",
             .source = "hook",
             .dedupe_key = key,
             .received_at_ms = 100 * sequence},
            sequence};
}

auto fields_of(const StoredSignal& s) {
    return std::tuple(SignalContent(s), s.sequence, s.is_exempt, s.signature, s.signed_as);
}

auto fields_of(const Player& p) {
    return std::tuple(p.key, p.tenant_id, p.id, p.game_id, p.session_id, p.name, p.origin, p.created_at_ms,
                      p.revoked, p.acknowledged, p.unacknowledged_exempt, p.last_sequence, p.pruned_through,
                      p.restored_sequence);
}

auto fields_of(const PairingCode& p) {
    return std::tuple(p.tenant_id, p.code, p.expires_at_ms, p.origin, p.claim_hash, p.is_link_code,
                      p.confirmed, p.claimed, p.player, p.capability_hash);
}

template <typename Record, typename Member>
std::vector<Member> each(const std::vector<Record>& records, Member Record::*member) {
    std::vector<Member> members;
    members.reserve(records.size());
    for (const Record& record : records) members.push_back(record.*member);
    return members;
}

}  // namespace

TEST_CASE("contract: players are found by key and id and name within their tenant") {
    ON_EACH_STORE(store);
    CHECK_FALSE(store->find_player("north", "ada"));
    Player ada = store.add("ada");
    const Player namesake = store.add("ada", "south");
    ada.name = "Zoë's room";
    ada.origin = "https://game.example";
    ada.revoked = true;
    ada.acknowledged = 1LL << 52;
    ada.unacknowledged_exempt = 2;
    ada.pruned_through = 3;
    ada.restored_sequence = 4;
    Player stale = ada;
    stale.last_sequence = 9;
    store->update_player(stale);
    store->revoke_token("north", "t1");
    store->revoke_token("north", "t1");
    store->touch();
    store.holds([&] {
        CHECK(fields_of(store->find_player("north", "ada").value()) == fields_of(ada));
        CHECK(fields_of(store->find_player(namesake.key).value()) == fields_of(namesake));
        CHECK(store->find_player_named("north", "Zoë's room").value().key == ada.key);
        CHECK_FALSE(store->find_player_named("south", "Zoë's room"));
        CHECK(store->player_after(0).value().key == ada.key);
        CHECK(store->player_after(ada.key).value().key == namesake.key);
        CHECK_FALSE(store->player_after(namesake.key));
        CHECK(store->is_token_revoked("north", "t1"));
        CHECK_FALSE(store->is_token_revoked("south", "t1"));
        for (const std::string& text : odd_texts) {
            CHECK_FALSE(store->find_player("north", "ada" + text.substr(1) + text));
            CHECK_FALSE(store->find_player_named("north", text));
            CHECK_FALSE(store->pairings().find("north", text));
            CHECK_FALSE(store->is_token_revoked("north", text));
        }
    });
}

TEST_CASE("contract: capabilities and pairings are replaced and counted and expire") {
    ON_EACH_STORE(store);
    const Player ada = store.add("ada");
    for (std::size_t i = 0; i < 4; ++i)
        store->put_capability({odd_texts[i], ada.key, 5, 10 + static_cast<std::int64_t>(i)});
    store->put_capability({odd_texts[1], ada.key, 6, 99});
    store->erase_capability(odd_texts[2]);
    store->erase_capability("unknown");
    const PairingCode claimed{"north", "CODE",  20,          "https://game.example", "c", false, true,
                              true,    ada.key, odd_texts[1]};
    store->pairings().put({.tenant_id = "north", .code = "CODE", .expires_at_ms = 1});
    store->pairings().put(claimed);
    store->pairings().put({.tenant_id = "north", .code = "WAITING", .expires_at_ms = 20});
    store->pairings().put({.tenant_id = "south", .code = "CODE", .expires_at_ms = 19});
    store->pairings().put(
        {.tenant_id = "north", .code = "LINK", .expires_at_ms = 30, .is_link_code = true, .player = ada.key});
    CHECK(store->pairings().count_pairing_codes("south", 19) == 1);
    store->pairings().erase_expired(20);
    store.holds([&] {
        CHECK(each(store->capabilities_of(ada.key), &Capability::hash) ==
              Words{odd_texts[0], odd_texts[3], odd_texts[1]});
        const Capability renewed = store->find_capability(odd_texts[1]).value();
        CHECK((renewed.player == ada.key && renewed.issued_at_ms == 5 && renewed.expires_at_ms == 99));
        CHECK_FALSE(store->find_capability(odd_texts[2]));
        CHECK(fields_of(store->pairings().find("north", "CODE").value()) == fields_of(claimed));
        CHECK_FALSE(store->pairings().find("south", "CODE"));
        CHECK(store->pairings().count_pairing_codes("north", 20) == 1);
        CHECK(store->pairings().count_pairing_codes("north", 21) == 0);
        CHECK(store->pairings().count_link_codes(ada.key, 30) == 1);
        CHECK(store->pairings().count_link_codes(ada.key, 31) == 0);
    });
}

TEST_CASE("contract: signals keep every byte whether or not they were announced") {
    ON_EACH_STORE(store);
    const Player ada = store.add("ada");
    const Player namesake = store.add("ada", "south");
    store->put_capability({.hash = "cap", .player = ada.key});
    store->commit();
    Footprint footprint{
        .proposals = {{"north", "nobody", "a"}}, .capability_hashes = {"cap", "none"}, .is_complete = true};
    for (const std::string& key : odd_texts) footprint.proposals.push_back({"north", "ada", key});
    const std::string announced = GENERATE("not at all", "by a footprint", "as recipients");
    INFO(announced);
    if (announced != "by a footprint") footprint = {};

    store->begin_within(footprint);
    std::vector<StoredSignal> signals;
    for (const std::string& key : odd_texts) {
        if (announced == "as recipients") store->expect_keys({{ada.key, key}, {namesake.key, key}});
        REQUIRE_FALSE(store->find_signal(ada.key, key));
        const Player player = store->find_player("north", "ada").value();
        StoredSignal& signal = signals.emplace_back(plain_signal(player.last_sequence + 1, key));
        signal.is_exempt = signals.size() % 2 == 0;
        if (!signal.is_exempt) {
            signal.occurred_at_ms = 0;
            signal.expires_at_ms = 1LL << 52;
            signal.evidence_hash = std::string(64, 'e');
            signal.signature = std::string(64, '\0');
            signal.signed_as = -7;
        }
        store->append_signal(player, signal);
        REQUIRE(store->find_signal(ada.key, key).value().id == signal.id);
    }
    CHECK_THROWS_AS(store->append_signal(ada, plain_signal(1, "again")), std::logic_error);
    const auto checks = [&] {
        CHECK(store->find_player(ada.key).value().last_sequence == std::ssize(signals));
        CHECK_FALSE(store->find_player("north", "nobody"));
        CHECK(store->find_capability("cap").value().player == ada.key);
        CHECK(store->capabilities_of(ada.key).size() == 1);
        CHECK_FALSE(store->find_capability("none"));
        for (const StoredSignal& signal : signals) {
            CHECK(store->find_signal(ada.key, signal.dedupe_key).value().sequence == signal.sequence);
            CHECK(fields_of(store->read_signals(ada.key, signal.sequence - 1, signal.sequence).at(0)) ==
                  fields_of(signal));
            CHECK_FALSE(store->find_signal(namesake.key, signal.dedupe_key));
        }
        CHECK(each(store->read_signals(ada.key, 2, 5), &StoredSignal::sequence) == Sequences{3, 4, 5});
    };
    store.holds(checks);
    store->commit();
    store->begin_reads(footprint);
    checks();
    store->end_reads();
}

TEST_CASE("contract: pruning and skipping leave joined gaps and keys outlive their signals") {
    ON_EACH_STORE(store);
    const Player ada = store.add("ada");
    for (std::int64_t at = 1; at <= 6; ++at) store->append_signal(ada, plain_signal(at, odd_texts[at]));
    store->skip_to(ada, 10);
    store->skip_to(ada, 8);
    store->append_signal(ada, plain_signal(11, "last"));
    for (const std::int64_t at : {1, 3, 2, 6}) store->prune_signal(ada.key, plain_signal(at, odd_texts[at]));
    store.holds([&] {
        CHECK(each(store->read_signals(ada.key, 0, 99), &StoredSignal::sequence) == Sequences{4, 5, 11});
        CHECK(each(store->gaps_of(ada.key, 0, 99), &Gap::first) == Sequences{1, 6});
        CHECK(each(store->gaps_of(ada.key, 0, 99), &Gap::last) == Sequences{3, 10});
        CHECK(each(store->gaps_of(ada.key, 1, 7), &Gap::first) == Sequences{2, 6});
        CHECK(each(store->gaps_of(ada.key, 1, 7), &Gap::last) == Sequences{3, 7});
        CHECK(store->gaps_of(ada.key, 3, 5).empty());
        CHECK(store->find_signal(ada.key, odd_texts[2]).value().id == "id-2");
    });
    CHECK(store->find_signal(ada.key, odd_texts[1]));
    CHECK(store->forget_keys(ada.key, 300, 1) == 1);
    CHECK(store->forget_keys(ada.key, 300, 9) == 1);
    store->skip_to(ada, 1LL << 52);
    store.holds([&] {
        CHECK_FALSE(store->find_signal(ada.key, odd_texts[1]));
        CHECK_FALSE(store->find_signal(ada.key, odd_texts[2]));
        CHECK(store->find_signal(ada.key, odd_texts[3]).value().sequence == 3);
        CHECK(store->find_player(ada.key).value().last_sequence == 1LL << 52);
    });
}

TEST_CASE("contract: the operator's lists keep to one tenant and to their order") {
    ON_EACH_STORE(store);
    const Player ada = store.add("p-a");
    Player bea = store.add("p-b");
    bea.name = "p-room";
    store->update_player(bea);
    CHECK(store->listings().bytes_if_alone("north") > 0);
    store.add("p-c", "south");
    store->schedule().add("north", {.signal = plain_signal(1, "a"), .player = ada.key, .due_at_ms = 9});
    store->schedule().add("north", {.signal = plain_signal(2, "b"), .due_at_ms = 5});
    store.holds([&] {
        ListingTables lists = store->listings();
        CHECK(each(store->players_of("north", ada.key, 9), &Player::id) == Words{"p-b"});
        CHECK(lists.players_by_name("north", {"p-", "", 9}) == Sequences{bea.key});
        CHECK(lists.players_by_name("north", {"p-", "p-room", 9}).empty());
        CHECK(lists.players_by_id("north", {"p-", "", 9}) == Sequences{ada.key});
        CHECK(lists.players_by_id("north", {"p-b", "", 9}) == Sequences{bea.key});
        CHECK(each(lists.waiting("north", 0, "", 9), &WaitingSignal::id) == Words{"id-2", "id-1"});
        CHECK(lists.waiting("north", 5, "id-2", 9).at(0).player_id == "p-a");
        CHECK(store->schedule().find("north", "id-1"));
        CHECK_FALSE(store->schedule().find("south", "id-1"));
        CHECK_FALSE(lists.bytes_if_alone("north"));
    });
}

TEST_CASE("contract: senders and marks and checkpoints and history") {
    ON_EACH_STORE(store);
    const Player ada = store.add("ada");
    const std::string secret = store->hashing_key("north");
    CHECK(secret.size() >= 16);
    for (const std::string& text : odd_texts) {
        store->connectors().put_sender({text, "s", ada.key, "chat", 1});
        store->connectors().add_mark("north", text, text, 10);
        store->history("north").add({0, 7, text == "A" ? "mail" : "chat", text, "accepted", "bell", "ada"},
                                    7);
    }
    store->connectors().put_sender({odd_texts[0], "moved", ada.key, "mail", 2, 3});
    store->connectors().erase_sender(odd_texts[1]);
    store->connectors().add_mark("south", "theirs", "", 1);
    store->connectors().add_mark("north", "newer", "", 11);
    store->connectors().put_checkpoint("north", "chat", "1");
    store->connectors().put_checkpoint("north", "chat", R"({"b":"\u0000\ud800", "a":9007199254740993})");
    store.holds([&] {
        ConnectorTables tables = store->connectors();
        CHECK(store->hashing_key("north") == secret);
        Words oldest_first(odd_texts.begin() + 2, odd_texts.end());
        oldest_first.push_back(odd_texts[0]);
        CHECK(each(tables.senders_of(ada.key), &SenderLink::hash) == oldest_first);
        const SenderLink moved = tables.find_sender(odd_texts[0]).value();
        CHECK((moved.id == "moved" && moved.connector == "mail" && moved.linked_at_ms == 2 &&
               moved.expires_at_ms == 3));
        CHECK_FALSE(tables.find_sender(odd_texts[1]));
        for (const std::string& text : odd_texts) CHECK(tables.find_mark(text) == text);
        CHECK(tables.find_checkpoint("north", "chat") == R"({"b":"\u0000\ud800", "a":9007199254740993})");
        CHECK_FALSE(tables.find_checkpoint("south", "chat"));
        CHECK(each(store->history("north").read({{}, 99, 99}), &HistoryEntry::kind) ==
              Words(odd_texts.rbegin(), odd_texts.rend() - 1));
        CHECK(each(store->history("north").read({"chat", 9, 2}), &HistoryEntry::number) == Sequences{7, 6});
        CHECK(store->history("north").read({"chat\0"s, 99, 99}).empty());
        CHECK(store->history("south").read({{}, 99, 99}).empty());
    });
    int pages = 0;
    for (std::optional<std::string> after = "";
         (after = store->connectors().forget_marks("north", 11, *after, 4));)
        ++pages;
    CHECK(pages == 3);
    store.holds([&] {
        for (const std::string& text : odd_texts) CHECK_FALSE(store->connectors().find_mark(text));
        CHECK(store->connectors().find_mark("theirs") == "");
        CHECK(store->connectors().find_mark("newer") == "");
    });
}

TEST_CASE("contract: the schedule is ordered by time and then by acceptance") {
    ON_EACH_STORE(store);
    const Player ada = store.add("ada");
    const Player stranger = store.add("ben", "south");
    const Player cleo = store.add("cleo");
    CHECK(store->schedule().count("north") == 0);
    for (std::int64_t at = 0; at < 5; ++at) {
        CHECK_FALSE(store->schedule().find_id(ada, odd_texts[at]));
        store->schedule().add(
            "north", {.signal = plain_signal(at, odd_texts[at]), .player = ada.key, .due_at_ms = at % 2});
    }
    SignalContent news = plain_signal(0, odd_texts[1]);
    news.occurred_at_ms = 1;
    news.expires_at_ms = 2;
    news.evidence_hash = std::string(64, 'e');
    store->schedule().add("north", {.signal = news, .due_at_ms = 5, .origin = "operator", .is_exempt = true});
    CHECK(store->schedule().find_id(ada, odd_texts[0]) == "id-0");
    store->schedule().erase("north", store->schedule().earliest("north", false, 1).at(0));
    store.holds([&] {
        ScheduleTable& tables = store->schedule();
        CHECK(tables.count("north") == 5);
        CHECK(tables.count("south") == 0);
        CHECK_FALSE(tables.find_id(ada, odd_texts[0]));
        CHECK(tables.find_id(ada, odd_texts[2]) == "id-2");
        CHECK_FALSE(store->find_signal(ada.key, odd_texts[2]));
        CHECK(each(each(tables.earliest("north", false, 3), &ScheduledSignal::signal),
                   &SignalContent::dedupe_key) == Words{odd_texts[2], odd_texts[4], odd_texts[1]});
        const ScheduledSignal waiting = tables.earliest("north", true, 9).at(0);
        CHECK(waiting.signal == news);
        CHECK(
            (!waiting.player && waiting.due_at_ms == 5 && waiting.origin == "operator" && waiting.is_exempt));
        CHECK(tables.count_like("north", waiting) == 1);
        CHECK(tables.count_like("north", {.player = ada.key}) == 4);
        CHECK(tables.count_like("north", {.player = cleo.key}) == 0);
        CHECK(store->last_player_key() == cleo.key);
        CHECK(store->player_keys("north", 0, cleo.key, 9) == Sequences{ada.key, cleo.key});
        CHECK(store->player_keys("north", 0, cleo.key, 1) == Sequences{ada.key});
        CHECK(store->player_keys("north", ada.key, stranger.key, 9).empty());
    });
}

TEST_CASE("contract: erasing a player or rolling back leaves no trace") {
    ON_EACH_STORE(store);
    store->commit();
    const bool rolls_back = GENERATE(false, true);
    store->begin();
    const Player ada = store.add("ada");
    store->put_capability({.hash = "cap", .player = ada.key});
    store->pairings().put({.tenant_id = "north", .code = "CODE", .player = ada.key});
    store->append_signal(ada, plain_signal(1, "pruned"));
    store->prune_signal(ada.key, plain_signal(1, "pruned"));
    store->connectors().put_sender({"sender", "s", ada.key, "chat"});
    store->history("north").add({.player_id = "ada"}, 9);
    store->schedule().add("north", {.signal = plain_signal(0, "later"), .player = ada.key});
    REQUIRE(store->schedule().count("north") == 1);
    store->append_signal(ada, plain_signal(2, "kept"));
    if (rolls_back) {
        store->revoke_token("north", "t1");
        store->rollback();
        store->begin();
    } else {
        store->erase_player(ada);
        CHECK(store.add("ben").key > ada.key);
    }
    store.holds([&] {
        CHECK_FALSE(store->find_player("north", "ada"));
        CHECK_FALSE(store->find_player(ada.key));
        CHECK_FALSE(store->find_capability("cap"));
        CHECK_FALSE(store->pairings().find("north", "CODE"));
        CHECK_FALSE(store->find_signal(ada.key, "pruned"));
        CHECK_FALSE(store->find_signal(ada.key, "kept"));
        CHECK_FALSE(store->is_token_revoked("north", "t1"));
        CHECK(store->read_signals(ada.key, 0, 9).empty());
        CHECK(store->gaps_of(ada.key, 0, 9).empty());
        CHECK_FALSE(store->connectors().find_sender("sender"));
        CHECK(store->history("north").read({{}, 9, 9}).empty());
        CHECK(store->schedule().count("north") == 0);
    });
}

}  // namespace reality::test
