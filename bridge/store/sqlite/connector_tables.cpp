#include "reality/bridge/store/sqlite/connector_tables.hpp"

#include <map>

#include "reality/bridge/store/rows.hpp"
#include "reality/bridge/store/tables.hpp"

namespace reality::sqlite {
namespace {

class SqliteConnectorTables final : public ConnectorTables {
public:
    explicit SqliteConnectorTables(Connection& connection)
        : connection_(connection),
          hashing_key_(connection.text("SELECT sender_key FROM store").value_or("")) {
        if (hashing_key_.empty()) throw StorageError("the table \"store\" has lost its sender key");
        Rows rows = connection.query("SELECT tenant_id, sender_key FROM sender_keys");
        while (rows.next()) {
            const std::string tenant_id = rows.take_string();
            merged_keys_[tenant_id] = rows.take_string();
        }
    }

    const std::string& hashing_key(std::string_view tenant_id) override {
        const auto merged = merged_keys_.find(tenant_id);
        return merged == merged_keys_.end() ? hashing_key_ : merged->second;
    }

    std::optional<SenderLink> find_sender(std::string_view hash) override {
        return take_first(
            connection_.query(
                "SELECT hash, id, player, connector, linked_at, expires_at FROM senders WHERE hash = ?",
                Blob{hash}),
            take_sender);
    }

    std::vector<SenderLink> senders_of(PlayerKey player) override {
        return take_all(connection_.query("SELECT hash, id, player, connector, linked_at, expires_at FROM "
                                          "senders WHERE player = ? ORDER "
                                          "BY rowid",
                                          player),
                        take_sender);
    }

    void put_sender(const SenderLink& sender) override {
        connection_.execute("REPLACE INTO senders VALUES (?, ?, ?, ?, ?, ?)", Blob{sender.hash}, sender.id,
                            sender.player, sender.connector, sender.linked_at_ms, sender.expires_at_ms);
    }

    void erase_sender(std::string_view hash) override {
        connection_.execute("DELETE FROM senders WHERE hash = ?", Blob{hash});
    }

    std::optional<std::string> find_mark(std::string_view hash) override {
        return connection_.text("SELECT value FROM marks WHERE hash = ?", Blob{hash});
    }

    void add_mark(std::string_view tenant_id, std::string_view hash, std::string_view value,
                  std::int64_t now_ms) override {
        connection_.execute("INSERT INTO marks VALUES (?, ?, ?, ?)", Blob{hash}, Blob{value}, now_ms,
                            tenant_id);
    }

    std::optional<std::string> forget_marks(std::string_view tenant_id, std::int64_t before_ms,
                                            std::string_view after_hash, std::int64_t limit) override {
        auto last = connection_.text(
            "SELECT max(hash) FROM (SELECT hash FROM marks WHERE hash > ? ORDER BY hash LIMIT ?)",
            Blob{after_hash}, limit);
        if (last) {
            connection_.execute("DELETE FROM marks WHERE hash > ? AND hash <= ? AND tenant_id = ? AND at < ?",
                                Blob{after_hash}, Blob{*last}, tenant_id, before_ms);
        }
        return last;
    }

    std::optional<std::string> find_checkpoint(std::string_view tenant_id,
                                               std::string_view connector) override {
        return connection_.text("SELECT json FROM checkpoints WHERE tenant_id = ? AND connector = ?",
                                tenant_id, connector);
    }

    void put_checkpoint(std::string_view tenant_id, std::string_view connector,
                        std::string_view json) override {
        connection_.execute("REPLACE INTO checkpoints VALUES (?, ?, ?)", tenant_id, connector, json);
    }

    void add_history(std::string_view tenant_id, const HistoryEntry& entry,
                     std::int64_t entries_max) override {
        const std::int64_t number =
            connection_.integer("SELECT max(number) FROM history WHERE tenant_id = ?", tenant_id) + 1;
        connection_.execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)", tenant_id, number,
                            entry.at_ms, entry.connector, entry.kind, entry.outcome, entry.signal,
                            entry.player_id);
        connection_.execute("DELETE FROM history WHERE tenant_id = ? AND number <= ?", tenant_id,
                            number - entries_max);
    }

    std::vector<HistoryEntry> read_history(std::string_view tenant_id, const HistoryQuery& query) override {
        return take_all(
            connection_.query("SELECT number, at, connector, kind, outcome, signal, player_id FROM history "
                              "WHERE tenant_id = ?1 AND number < ?2 AND (?3 IS NULL OR connector = ?3) "
                              "AND (?5 IS NULL OR signal = ?5) AND (?6 IS NULL OR outcome = ?6) "
                              "AND (?7 IS NULL OR player_id = ?7) ORDER BY number DESC LIMIT ?4",
                              tenant_id, query.before, query.connector, query.limit, query.signal,
                              query.outcome, query.player_id),
            take_history_entry);
    }

private:
    Connection& connection_;
    std::string hashing_key_;
    std::map<std::string, std::string, std::less<>> merged_keys_;
};

class SqliteScheduleTables final : public ScheduleTables {
public:
    explicit SqliteScheduleTables(Connection& connection)
        : connection_(connection),
          may_hold_any_(connection.integer("SELECT 1 FROM scheduled LIMIT 1") != 0) {}

    void add(std::string_view tenant_id, const ScheduledSignal& scheduled) override {
        const StoredSignal& signal = scheduled.signal;
        ++counted(tenant_id);
        may_hold_any_ = true;
        connection_.execute(
            "INSERT INTO scheduled (tenant_id, player, is_broadcast, due_at, id, name, source, dedupe_key, "
            "received_at, "
            "occurred_at, expires_at, evidence_hash, reached) VALUES (?1, ?2, ?2 IS NULL, ?3, ?4, ?5, ?6, "
            "?7, ?8, ?9, ?10, ?11, 0)",
            tenant_id, scheduled.player, scheduled.due_at_ms, signal.id, signal.name, signal.source,
            signal.dedupe_key, signal.received_at_ms, signal.occurred_at_ms, signal.expires_at_ms,
            signal.evidence_hash);
    }

    void record_progress(const ScheduledSignal& broadcast) override {
        connection_.execute("UPDATE scheduled SET reached = ?, last_player = ? WHERE key = ?",
                            broadcast.reached, broadcast.last_player, broadcast.key);
    }

    void erase(std::string_view tenant_id, std::int64_t key) override {
        --counted(tenant_id);
        connection_.execute("DELETE FROM scheduled WHERE key = ?", key);
    }

    std::int64_t count(std::string_view tenant_id) override { return counted(tenant_id); }

    std::optional<std::string> find_id(PlayerKey player, std::string_view dedupe_key) override {
        if (!may_hold_any_) return std::nullopt;
        return connection_.text("SELECT id FROM scheduled WHERE player = ? AND dedupe_key = ?", player,
                                dedupe_key);
    }

    std::vector<ScheduledSignal> earliest(std::string_view tenant_id, bool broadcasts,
                                          std::int64_t limit) override {
        return take_all(connection_.query("SELECT key, player, due_at, id, name, source, dedupe_key, "
                                          "received_at, occurred_at, expires_at, "
                                          "evidence_hash, "
                                          "reached, last_player FROM scheduled WHERE tenant_id = ? AND "
                                          "is_broadcast = ? ORDER BY due_at, "
                                          "key LIMIT ?",
                                          tenant_id, broadcasts ? 1 : 0, limit),
                        take_scheduled);
    }

    std::vector<PlayerKey> player_keys(std::string_view tenant_id, PlayerKey after, PlayerKey through,
                                       std::int64_t limit) override {
        // The plus keeps SQLite from sorting the whole tenant for each page.
        return take_all(
            connection_.query(
                "SELECT key FROM players WHERE key > ? AND key <= ? AND +tenant_id = ? ORDER BY key LIMIT ?",
                after, through, tenant_id, limit),
            take_key);
    }

    PlayerKey last_player_key() override { return connection_.integer("SELECT max(key) FROM players"); }

private:
    // Each delayed signal asks, and counting rows takes time in proportion to them.
    std::int64_t& counted(std::string_view tenant_id) {
        const auto known = counts_.find(tenant_id);
        if (known != counts_.end()) return known->second;
        return counts_
            .emplace(tenant_id,
                     connection_.integer("SELECT count(*) FROM scheduled WHERE tenant_id = ?", tenant_id))
            .first->second;
    }

    Connection& connection_;
    /// Spares each proposal a query in a store that delays nothing.
    bool may_hold_any_;
    std::map<std::string, std::int64_t, std::less<>> counts_;
};

}  // namespace

std::unique_ptr<ConnectorTables> make_connector_tables(Connection& connection) {
    return std::make_unique<SqliteConnectorTables>(connection);
}
std::unique_ptr<ScheduleTables> make_schedule_tables(Connection& connection) {
    return std::make_unique<SqliteScheduleTables>(connection);
}

}  // namespace reality::sqlite
