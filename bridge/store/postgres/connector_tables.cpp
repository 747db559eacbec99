#include "reality/bridge/store/postgres/connector_tables.hpp"

#include "reality/bridge/store/rows.hpp"

// Whatever writes here holds the store's exclusive lock, so counting and then inserting is safe.
namespace reality::postgres {
namespace {

class PostgresConnectorTables final : public ConnectorTables {
public:
    explicit PostgresConnectorTables(Session& session) : session_(session) {}

    const std::string& hashing_key(std::string_view tenant_id) override {
        return session_.sender_key(tenant_id);
    }

    std::optional<SenderLink> find_sender(std::string_view hash) override {
        return take_first(
            sql().query(
                "SELECT hash, id, player, connector, linked_at, expires_at FROM senders WHERE hash = $1",
                Bytes{hash}),
            take_sender);
    }

    std::vector<SenderLink> senders_of(PlayerKey player) override {
        return take_all(
            sql().query(
                "SELECT hash, id, player, connector, linked_at, expires_at FROM senders WHERE player = $1 "
                "ORDER BY position",
                player),
            take_sender);
    }

    void put_sender(const SenderLink& sender) override {
        erase_sender(sender.hash);
        sql().execute("INSERT INTO senders VALUES (DEFAULT, $1, $2, $3, $4, $5, $6)", Bytes{sender.hash},
                      sender.id, sender.player, sender.connector, sender.linked_at_ms, sender.expires_at_ms);
    }

    void erase_sender(std::string_view hash) override {
        sql().execute("DELETE FROM senders WHERE hash = $1", Bytes{hash});
    }

    std::optional<std::string> find_mark(std::string_view hash) override {
        return sql().text("SELECT value FROM marks WHERE hash = $1", Bytes{hash});
    }

    void add_mark(std::string_view tenant_id, std::string_view hash, std::string_view value,
                  std::int64_t now_ms) override {
        sql().execute("INSERT INTO marks VALUES ($1, $2, $3, $4)", Bytes{hash}, Bytes{value}, now_ms,
                      tenant_id);
    }

    std::optional<std::string> forget_marks(std::string_view tenant_id, std::int64_t before_ms,
                                            std::string_view after_hash, std::int64_t limit) override {
        auto last = sql().text(
            "SELECT hash FROM (SELECT hash FROM marks WHERE hash > $1 ORDER BY hash LIMIT $2) page "
            "ORDER BY hash DESC LIMIT 1",
            Bytes{after_hash}, limit);
        if (last) {
            sql().execute("DELETE FROM marks WHERE hash > $1 AND hash <= $2 AND tenant_id = $3 AND at < $4",
                          Bytes{after_hash}, Bytes{*last}, tenant_id, before_ms);
        }
        return last;
    }

    std::optional<std::string> find_checkpoint(std::string_view tenant_id,
                                               std::string_view connector) override {
        return sql().text("SELECT json FROM checkpoints WHERE tenant_id = $1 AND connector = $2", tenant_id,
                          connector);
    }

    void put_checkpoint(std::string_view tenant_id, std::string_view connector,
                        std::string_view json) override {
        sql().execute(
            "INSERT INTO checkpoints VALUES ($1, $2, $3) ON CONFLICT (tenant_id, connector) DO UPDATE SET "
            "json = $3",
            tenant_id, connector, Bytes{json});
    }

    void add_history(std::string_view tenant_id, const HistoryEntry& entry,
                     std::int64_t entries_max) override {
        sql().execute(
            "INSERT INTO history SELECT $1, coalesce(max(number), 0) + 1, $2, $3, $4, $5, $6, $7 FROM "
            "history "
            "WHERE tenant_id = $1",
            tenant_id, entry.at_ms, entry.connector, Bytes{entry.kind}, entry.outcome, entry.signal,
            entry.player_id);
        sql().execute(
            "DELETE FROM history WHERE tenant_id = $1 "
            "AND number <= (SELECT max(number) FROM history WHERE tenant_id = $1) - $2",
            tenant_id, entries_max);
    }

    std::vector<HistoryEntry> read_history(std::string_view tenant_id, const HistoryQuery& query) override {
        return take_all(
            sql().query("SELECT number, at, connector, kind, outcome, signal, player_id FROM history "
                        "WHERE tenant_id = $1 AND number < $2 AND ($3 IS NULL OR connector = $3) "
                        "AND ($5 IS NULL OR signal = $5) AND ($6 IS NULL OR outcome = $6) "
                        "AND ($7 IS NULL OR player_id = $7) ORDER BY number DESC LIMIT $4",
                        tenant_id, query.before, query.connector, query.limit, query.signal, query.outcome,
                        query.player_id),
            take_history_entry);
    }

private:
    Connection& sql() { return session_.connection(); }

    Session& session_;
};

class PostgresScheduleTables final : public ScheduleTables {
public:
    PostgresScheduleTables(Session& session, SignalTable& signals) : session_(session), signals_(signals) {}

    void add(std::string_view tenant_id, const ScheduledSignal& scheduled) override {
        const StoredSignal& signal = scheduled.signal;
        sql().execute(
            "INSERT INTO scheduled VALUES (DEFAULT, $1, $2, $2 IS NULL, $3, $4, $5, $6, $7, $8, $9, $10, "
            "$11, 0)",
            tenant_id, scheduled.player, scheduled.due_at_ms, signal.id, signal.name, signal.source,
            Bytes{signal.dedupe_key}, signal.received_at_ms, signal.occurred_at_ms, signal.expires_at_ms,
            signal.evidence_hash);
        Memo& memo = session_.memo;
        if (const auto counted = memo.scheduled_counts.find(tenant_id);
            counted != memo.scheduled_counts.end())
            ++counted->second;
        memo.dedupe_keys.erase({scheduled.player.value_or(0), signal.dedupe_key});
        std::int64_t& earliest = session_.cluster.outgoing()
                                     .due_times.try_emplace(std::string(tenant_id), INT64_MAX)
                                     .first->second;
        earliest = std::min(earliest, scheduled.due_at_ms);
    }

    void record_progress(const ScheduledSignal& broadcast) override {
        sql().execute("UPDATE scheduled SET reached = $1, last_player = $2 WHERE key = $3", broadcast.reached,
                      broadcast.last_player, broadcast.key);
    }

    void erase(std::string_view, std::int64_t key) override {
        sql().execute("DELETE FROM scheduled WHERE key = $1", key);
        session_.memo.scheduled_counts.clear();
        std::erase_if(session_.memo.dedupe_keys,
                      [](const auto& known) { return known.second.scheduled_id.has_value(); });
    }

    std::int64_t count(std::string_view tenant_id) override {
        auto& counts = session_.memo.scheduled_counts;
        if (const auto counted = counts.find(tenant_id); counted != counts.end()) return counted->second;
        const std::int64_t count =
            sql().integer("SELECT count(*) FROM scheduled WHERE tenant_id = $1", tenant_id);
        if (session_.is_writing()) counts.emplace(tenant_id, count);
        return count;
    }

    std::optional<std::string> find_id(PlayerKey player, std::string_view dedupe_key) override {
        return signals_.look_up(player, dedupe_key).scheduled_id;
    }

    std::vector<ScheduledSignal> earliest(std::string_view tenant_id, bool broadcasts,
                                          std::int64_t limit) override {
        return take_all(sql().query("SELECT key, player, due_at, id, name, source, dedupe_key, received_at, "
                                    "occurred_at, expires_at, "
                                    "evidence_hash, reached, last_player FROM scheduled WHERE tenant_id = $1 "
                                    "AND is_broadcast = $2 "
                                    "ORDER BY due_at, key LIMIT $3",
                                    tenant_id, broadcasts, limit),
                        take_scheduled);
    }

    std::vector<PlayerKey> player_keys(std::string_view tenant_id, PlayerKey after, PlayerKey through,
                                       std::int64_t limit) override {
        // The concatenation keeps the planner on the primary key.
        return take_all(
            sql().query(
                "SELECT key FROM players WHERE key > $1 AND key <= $2 AND tenant_id || '' = $3 ORDER BY key "
                "LIMIT $4",
                after, through, tenant_id, limit),
            take_key);
    }

    PlayerKey last_player_key() override { return sql().integer("SELECT max(key) FROM players"); }

private:
    Connection& sql() { return session_.connection(); }

    Session& session_;
    SignalTable& signals_;
};

}  // namespace

std::unique_ptr<ConnectorTables> make_connector_tables(Session& session) {
    return std::make_unique<PostgresConnectorTables>(session);
}

std::unique_ptr<ScheduleTables> make_schedule_tables(Session& session, SignalTable& signals) {
    return std::make_unique<PostgresScheduleTables>(session, signals);
}

}  // namespace reality::postgres
