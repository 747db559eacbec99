#include "reality/bridge/store/sqlite/database.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <unistd.h>

#include "reality/bridge/store/sqlite/acknowledgement_log.hpp"
#include "reality/bridge/store/sqlite/schema.hpp"
#include "reality/net/lru_cache.hpp"
#include "reality/platform/system.hpp"

namespace reality::bridge::sqlite {
namespace {

// What spares the disk on the path of a proposal. No other process writes, so it is never stale.
struct Cache {
    Cache(Connection& connection, std::int64_t index_window)
        : signals(connection, index_window),
          acknowledgements(connection, index_window / 2),
          hashing_keys(connection) {
        Rows rows = connection.query("SELECT tenant_id || '/' || revocation_id FROM revoked_tokens");
        while (rows.next()) revoked_tokens.insert(rows.take_string());
    }

    SignalLog signals;
    AcknowledgementLog acknowledgements;
    HashingKeys hashing_keys;
    net::LruCache<Player> players{32768};
    /// A player's place in `players`, by its key.
    net::LruCache<std::string> scoped_ids{32768};
    /// Those that have acknowledged lately.
    net::LruCache<Capability> capabilities{16384};
    std::set<std::string, std::less<>> revoked_tokens;
    /// By tenant.
    std::map<std::string, std::int64_t, std::less<>> last_broadcasts;
};

class SqliteDatabase final : public StoreFile {
public:
    SqliteDatabase(FileLock lock, const std::string& path, std::int64_t index_window)
        : lock_(std::move(lock)), connection_(path), index_window_(index_window) {
        prepare_schema(connection_);
        connection_.secure_recovered_commits();
        connection_.gather_wal_writes();
        cache();
        // Only now, or reading the window would fill the cache with rows that nobody will ask for.
        connection_.run_script("PRAGMA cache_size = -16384");
    }

    explicit SqliteDatabase(const std::string& path)
        : connection_(path, Access::read_only), index_window_(SignalLog::window_default) {
        connection_.run_script("BEGIN");
        cache();
    }

    // An empty name gives a temporary file, which SQLite removes.
    explicit SqliteDatabase(Connection& older) : connection_(""), index_window_(SignalLog::window_default) {
        older.copy_to(connection_, [](std::int64_t, std::int64_t) {});
        prepare_schema(connection_);
        cache();
    }

    SqliteDatabase() : connection_(":memory:"), index_window_(SignalLog::window_default) {
        prepare_schema(connection_);
        cache();
    }

    Connection& sql() override { return connection_; }
    bool has_row(PlayerKey player, std::int64_t sequence) override {
        return cache().signals.has_row(player, sequence);
    }

    std::string_view kind() const override { return "sqlite"; }

    void begin() override {
        cache().signals.begin();
        cache().acknowledgements.begin();
        on_rollback_ = OnRollback::undo;
        connection_.execute("BEGIN IMMEDIATE");
    }

    void commit() override {
        cache().acknowledgements.settle();
        cache().signals.settle();
        connection_.execute("COMMIT");
        on_rollback_ = OnRollback::nothing;
    }

    void flush() override {
        cache().acknowledgements.empty_window();
        cache().signals.empty_window();
        drop_cache();
        on_rollback_ = OnRollback::reload;
    }

    void rollback() noexcept override {
        connection_.rollback();
        const OnRollback action = std::exchange(on_rollback_, OnRollback::nothing);
        if (action == OnRollback::nothing) return;
        if (action == OnRollback::reload || !cache().signals.undo()) return drop_cache();
        cache().acknowledgements.undo();
        cache().players.clear();
        cache().capabilities.clear();
        cache().last_broadcasts.clear();
        scheduled_counts_.clear();
    }

    ScheduleTable& schedule() override { return schedule_; }
    const std::string& hashing_key(std::string_view tenant_id) override {
        return cache().hashing_keys.of(tenant_id);
    }

    std::optional<Player> find_player(std::string_view tenant_id, std::string_view id) override {
        const std::string scoped = scoped_id(tenant_id, id);
        if (const Player* cached = cache().players.find(scoped)) return *cached;
        auto player = Tables::find_player(tenant_id, id);
        if (player) remember(*player);
        return player;
    }

    // It adds nobody to the cache, or a walk through all players would empty it of the busy ones.
    std::optional<Player> find_player(PlayerKey key) override {
        const std::string* scoped = cache().scoped_ids.find(std::to_string(key));
        const Player* cached = scoped ? cache().players.find(*scoped) : nullptr;
        return cached && cached->key == key ? *cached : Tables::find_player(key);
    }

    Player up_to_date(Player player) override {
        player.last_sequence = cache().signals.last_sequence(player.key);
        cache().acknowledgements.bring_up_to_date(player);
        return player;
    }

    void update_player(const Player& player) override {
        cache().acknowledgements.close(player.key);
        Tables::update_player(player);
        if (Player* cached = cached_player(player)) {
            const std::int64_t last_sequence = cached->last_sequence;
            *cached = player;
            cached->last_sequence = last_sequence;
        }
    }

    void record_acknowledgement(const Player& player, const Capability& renewed) override {
        cache().acknowledgements.append(player, renewed);
        cache().capabilities.put(renewed.hash, renewed);
        if (Player* cached = cached_player(player)) cache().acknowledgements.bring_up_to_date(*cached);
    }

    void record_exempt_count(const Player& player) override {
        cache().acknowledgements.append(player);
        if (Player* cached = cached_player(player)) cache().acknowledgements.bring_up_to_date(*cached);
    }

    void erase_player(const Player& player) override {
        cache().capabilities.clear();
        cache().acknowledgements.close(player.key);
        cache().signals.index(player.key);
        cache().players.erase(scoped_id(player.tenant_id, player.id));
        scheduled_counts_.clear();
        Tables::erase_player(player);
    }

    std::optional<Capability> find_capability(std::string_view hash) override {
        if (const Capability* cached = cache().capabilities.find(hash)) return *cached;
        auto capability = Tables::find_capability(hash);
        if (capability) cache().acknowledgements.bring_up_to_date(*capability);
        return capability;
    }

    std::vector<Capability> capabilities_of(PlayerKey player) override {
        auto capabilities = Tables::capabilities_of(player);
        for (Capability& capability : capabilities) cache().acknowledgements.bring_up_to_date(capability);
        std::ranges::stable_sort(capabilities, {}, &Capability::expires_at_ms);
        return capabilities;
    }

    void put_capability(const Capability& capability) override {
        cache().acknowledgements.close(capability.player);
        cache().capabilities.erase(capability.hash);
        Tables::put_capability(capability);
    }

    PlayerKey erase_capability(std::string_view hash) override {
        cache().capabilities.erase(hash);
        return Tables::erase_capability(hash);
    }

    bool is_token_revoked(std::string_view tenant_id, std::string_view revocation_id) override {
        const auto& revoked = cache().revoked_tokens;
        return !revoked.empty() && revoked.contains(scoped_id(tenant_id, revocation_id));
    }

    void revoke_token(std::string_view tenant_id, std::string_view revocation_id) override {
        cache().revoked_tokens.insert(scoped_id(tenant_id, revocation_id));
        on_rollback_ = OnRollback::reload;
        Tables::revoke_token(tenant_id, revocation_id);
    }

    std::int64_t last_broadcast(std::string_view tenant_id) override {
        auto& known = cache().last_broadcasts;
        if (const auto found = known.find(tenant_id); found != known.end()) return found->second;
        return known.emplace(tenant_id, Tables::last_broadcast(tenant_id)).first->second;
    }

    void add_broadcast(std::string_view tenant_id, const SignalContent& signal, bool is_retained) override {
        Tables::add_broadcast(tenant_id, signal, is_retained);
        ++cache().last_broadcasts.at(std::string(tenant_id));
    }

    std::optional<StoredSignal> find_signal(PlayerKey player, std::string_view dedupe_key) override {
        return cache().signals.find(player, dedupe_key);
    }

    void append_signal(const Player& player, StoredSignal signal) override {
        Player* cached = cached_player(player);
        const std::int64_t last_sequence =
            cached ? cached->last_sequence : cache().signals.last_sequence(player.key);
        if (signal.sequence != last_sequence + 1)
            throw std::logic_error("a signal was appended out of sequence");
        if (cached) cached->last_sequence = signal.sequence;
        cache().signals.append(player.key, signal);
    }

    std::vector<StoredSignal> read_signals(PlayerKey player, std::int64_t after,
                                           std::int64_t through) override {
        return cache().signals.read(player, after, through);
    }

    void skip_to(const Player& player, std::int64_t last_sequence) override {
        const std::int64_t reached = cache().signals.last_sequence(player.key);
        if (last_sequence <= reached) return;
        cache().signals.index(player.key);
        cache().players.erase(scoped_id(player.tenant_id, player.id));
        add_gap(player.key, {reached + 1, last_sequence});
    }

    void prune_signal(PlayerKey player, const StoredSignal& signal) override {
        cache().signals.remove(player, signal);
        Tables::prune_signal(player, signal);
    }

private:
    enum class OnRollback { nothing, undo, reload };

    Cache& cache() {
        if (!cache_) cache_.emplace(connection_, index_window_);
        return *cache_;
    }

    void drop_cache() noexcept {
        cache_.reset();
        scheduled_counts_.clear();
    }

    void remember(const Player& player) {
        cache().players.put(
            cache().scoped_ids.put(std::to_string(player.key), scoped_id(player.tenant_id, player.id)),
            player);
    }

    Player* cached_player(const Player& player) {
        return cache().players.find(scoped_id(player.tenant_id, player.id));
    }

    std::optional<FileLock> lock_;
    Connection connection_;
    std::int64_t index_window_;
    std::optional<Cache> cache_;
    OnRollback on_rollback_ = OnRollback::nothing;
    ScheduleTable::Counts scheduled_counts_;
    ScheduleTable schedule_{*this, scheduled_counts_};
};

}  // namespace

std::unique_ptr<StoreFile> open_snapshot(const std::string& path) {
    return naming_source(path, [&] {
        Connection file(path, Access::read_only);
        file.run_script("BEGIN");
        return read_schema(file) < latest_schema() ? std::make_unique<SqliteDatabase>(file)
                                                   : std::make_unique<SqliteDatabase>(path);
    });
}

std::unique_ptr<StoreFile> open_database(const std::string& path, std::int64_t index_window) {
    auto lock = FileLock::try_take(path + ".lock");
    if (!lock) throw Error(path + ": is in use by another bridge that is running");
    if (::access(path.c_str(), F_OK) != 0) {
        // SQLite would create it readable by all. Its WAL takes the mode of this file.
        native_file_system().write_synced(path, "", FileAccess::owner_only);
        native_file_system().sync_folder_of(path);
    }
    return naming_source(
        path, [&] { return std::make_unique<SqliteDatabase>(std::move(*lock), path, index_window); });
}

std::unique_ptr<StoreFile> open_in_memory() {
    return std::make_unique<SqliteDatabase>();
}

void remove_log(const std::string& path) {
    for (const char* suffix : {"-wal", "-shm"}) native_file_system().remove(path + suffix);
}

}  // namespace reality::bridge::sqlite
