#include <map>
#include <set>

#include "reality/bridge/ledger/links.hpp"
#include "reality/bridge/ledger/pairing.hpp"
#include "reality/bridge/ledger/sequencing.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/bridge/store/store.hpp"
#include "reality/net/task.hpp"
#include "reality/tests/faults/disk_vfs.hpp"
#include "reality/tests/faults/sweep.hpp"
#include "reality/tests/support/temp_dir.hpp"
#include "reality/tests/support/test.hpp"

#include "../bridge/manual_loop.hpp"

namespace reality::test {

using namespace bridge;
using namespace config;
using namespace connectors;
using namespace net;

namespace {

// Small enough that a few commits flush the index, checkpoint, and start the WAL again.
constexpr std::int64_t small_index_window = 3;
constexpr int commits_per_trial = 4;
constexpr int proposals_per_commit = 3;

/// The real store and rules, on a disk.
class RunningStore {
public:
    RunningStore(Disk& disk, const std::string& path) : vfs_(disk) {
        auto database = sqlite::open_database(path, small_index_window);
        database->sql().run_script("PRAGMA wal_autocheckpoint = 6");
        connection_ = &database->sql();
        store_.emplace(std::move(database), loop_);
        static const auto profile =
            std::make_shared<Profile>(Settings{.manifest = {.game_id = "game", .sources = {{"bell", "hook"}}},
                                               .event_key = EventKey::generate()},
                                      Connectors{}, false);
        tenant_.profile = profile;
    }

    /// Throws `StorageError` where the daemon would answer 503.
    void write(const std::function<void(const Ledger&)>& rule) {
        std::exception_ptr failure;
        submit(rule, failure);
        loop_.run_until([&] { return store_->is_idle(); });
        if (failure) std::rethrow_exception(failure);
    }

    sqlite::Connection& sql() { return *connection_; }

private:
    Detached submit(const std::function<void(const Ledger&)>& rule, std::exception_ptr& failure) {
        try {
            co_await store_->write([&](Tables& tables) {
                Effects effects;
                rule({tables, tenant_, *tenant_.profile, 1000, entropy_, effects});
            });
        } catch (...) {
            failure = std::current_exception();
        }
    }

    DiskVfs vfs_;
    Entropy entropy_ = system_entropy;
    Tenant tenant_;
    ManualLoop loop_;
    sqlite::Connection* connection_ = nullptr;
    std::optional<Store> store_;
};

/// A connector's work, and every answer that it has had. Each commit acknowledges its own signals too.
struct Sender {
    struct Answer {
        Proposal proposal;
        Acceptance acceptance;
    };

    void pair(RunningStore& store) {
        std::vector<std::string> paired;
        store.write([&](const Ledger& ledger) {
            while (paired.size() < 2) paired.push_back(confirm_pairing(ledger, start_pairing(ledger, {})).id);
        });
        players = paired;
    }

    void propose_next(RunningStore& store) {
        std::vector<Answer> fresh;
        store.write([&](const Ledger& ledger) {
            for (std::size_t key = answers.size(); fresh.size() < proposals_per_commit; ++key) {
                const Proposal proposal{
                    players[key % players.size()],
                    {.name = "bell", .source = "hook", .dedupe_key = std::to_string(key)}};
                fresh.push_back({proposal, accept_proposal(ledger, proposal, "")});
            }
            for (const std::string& id : players) {
                const Player player = ledger.known_player(id);
                acknowledge(ledger, {player, ledger.tables.capabilities_of(player.key).at(0)},
                            player.last_sequence);
            }
        });
        answers.insert(answers.end(), fresh.begin(), fresh.end());
    }

    void step(RunningStore& store) { players.empty() ? pair(store) : propose_next(store); }
    bool is_done() const { return answers.size() >= std::size_t{commits_per_trial} * proposals_per_commit; }

    /// A signal that was never answered may be there or not.
    void check(RunningStore& store) const {
        std::map<std::string, std::vector<StoredSignal>> stored;
        std::map<std::string, Player> found;
        std::vector<Acceptance> repeats;
        store.write([&](const Ledger& ledger) {
            for (const std::string& id : players) {
                const Player player = ledger.known_player(id);
                stored[id] = ledger.tables.read_signals(player.key, 0, INT64_MAX);
                found[id] = player;
            }
            for (const Answer& answer : answers)
                repeats.push_back(accept_proposal(ledger, answer.proposal, ""));
        });
        for (const auto& [id, signals] : stored) {
            promise(std::ssize(signals) == found[id].last_sequence, "a signal is missing");
            promise(found[id].acknowledged == found[id].last_sequence, "an acknowledgement is lost");
            std::set<std::string> keys;
            for (const StoredSignal& signal : signals) {
                promise(keys.insert(signal.dedupe_key).second, "a key was accepted twice");
                promise(signal.sequence == std::ssize(keys), "the sequences have a gap");
            }
        }
        for (std::size_t index = 0; index < answers.size(); ++index) {
            const auto& [proposal, first] = answers[index];
            const auto& signals = stored[proposal.player_id];
            promise(first.sequence <= std::ssize(signals) && signals[first.sequence - 1].id == first.id,
                    "an accepted signal is lost");
            promise(repeats[index].duplicate && repeats[index].id == first.id, "a dedupe key is forgotten");
        }
    }

    std::vector<std::string> players;
    std::vector<Answer> answers;
};

struct StoreSweeps {
    StoreSweeps() {
        start.find_or_create(path);
        start.sync_folder();
    }

    /// Leaves the schema on the disk, so that a sweep begins at a later start.
    void create_store() { const RunningStore store(start, path); }

    /// Closing would checkpoint, and so make up for a missing sync.
    static void kill(std::optional<RunningStore>& store, Disk& disk) {
        const Disk running = disk;
        disk.fail_after(0);
        store.reset();
        disk = running;
    }

    void work_until_stopped(Disk& disk, Sender& sender) const {
        std::optional<RunningStore> store;
        const std::string error = error_of([&] {
            store.emplace(disk, path);
            while (!sender.is_done()) sender.step(*store);
        });
        if (error != "(no error)") kill(store, disk);
        promise(sender.is_done() || disk.has_failed(), "the store failed on a sound disk");
    }

    void check_power_cut(Disk disk, Sender sender, Survivors survivors, unsigned seed) const {
        disk.cut_power(survivors, seed);
        try {
            RunningStore store(disk, path);
            promise(store.sql().integer(
                        "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'") == 0,
                    "the database is damaged");
            sender.step(store);
            sender.check(store);
        } catch (const std::exception& error) {
            throw BrokenPromise{std::string("after the power cut: ") + error.what()};
        }
    }

    std::string power_cuts(Survivors survivors) const {
        return sweep(start, Disk::for_good, [&](Disk& disk, unsigned seed) {
            Sender sender;
            work_until_stopped(disk, sender);
            check_power_cut(disk, sender, survivors, seed);
        });
    }

    std::string errors(int failures) const {
        return sweep(start, failures, [&](Disk& disk, unsigned seed) {
            int refusals = 0;
            const auto insist = [&](const std::function<void()>& action) {
                for (std::string error; (error = error_of(action)) != "(no error)";)
                    promise(++refusals <= failures, "the store does not recover: " + error);
            };
            Sender sender;
            std::optional<RunningStore> store;
            insist([&] { store.emplace(disk, path); });
            while (!sender.is_done()) insist([&] { sender.step(*store); });
            insist([&] { sender.check(*store); });
            kill(store, disk);
            check_power_cut(disk, sender, Survivors::none, seed);
        });
    }

    /// The killed bridge may have written a commit and not synced it. The next one finds it, and answers the
    /// sender's second try as a duplicate, which writes nothing.
    std::string kills_then_power_cuts(std::int64_t failures = Disk::for_good) const {
        return sweep(start, failures, [&](Disk& disk, unsigned seed) {
            Sender sender;
            work_until_stopped(disk, sender);
            disk.mend();
            std::optional<RunningStore> store(std::in_place, disk, path);
            sender.step(*store);
            kill(store, disk);
            check_power_cut(disk, sender, Survivors::none, seed);
        });
    }

    TempDir folder;
    std::string path = folder.write("store", "");
    Disk start;
};

TEST_CASE_METHOD(StoreSweeps, "accepted signals outlast a power cut at any call from the first start on") {
    CHECK(power_cuts(Survivors::some) == "kept");
}

TEST_CASE_METHOD(StoreSweeps, "accepted signals outlast a power cut that spares nothing unsynced") {
    create_store();
    CHECK(power_cuts(Survivors::none) == "kept");
}

TEST_CASE_METHOD(StoreSweeps, "the store recovers without a restart from errors at any call") {
    create_store();
    CHECK(errors(GENERATE(1, 4)) == "kept");
}

TEST_CASE_METHOD(StoreSweeps, "a duplicate that is answered after a kill outlasts a power cut") {
    create_store();
    CHECK(kills_then_power_cuts() == "kept");
}

TEST_CASE_METHOD(StoreSweeps, "what is accepted after an error and a kill outlasts a power cut") {
    create_store();
    CHECK(kills_then_power_cuts(1) == "kept");
}

// The database file is synced only by a checkpoint, so that case also shows that the sweeps pass through one.
TEST_CASE_METHOD(StoreSweeps, "each sweep of the store catches a missing sync") {
    create_store();
    start.ignored_syncs = GENERATE("store-wal", "store", "/");
    CAPTURE(start.ignored_syncs);
    CHECK_CONTAINS(power_cuts(Survivors::some), "broken");
    CHECK_CONTAINS(errors(1), "broken");
    CHECK_CONTAINS(kills_then_power_cuts(), "broken");
}

TEST_CASE_METHOD(StoreSweeps, "the work that the sweeps interrupt flushes the index") {
    Sender sender;
    RunningStore store(start, path);
    while (!sender.is_done()) sender.step(store);
    CHECK(store.sql().integer("SELECT count(*) FROM signals_by_key") > small_index_window);
    CHECK(store.sql().integer("SELECT indexed_through FROM store") > 0);
    CHECK(store.sql().integer("SELECT max(acknowledged) FROM players") > 0);
}

}  // namespace
}  // namespace reality::test
