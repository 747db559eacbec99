#include "reality/bridge/store/history_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {
namespace {

HistoryEntry take_history_entry(Rows& row) {
    return {.number = row.take_integer(),
            .at_ms = row.take_integer(),
            .connector = row.take_string(),
            .kind = row.take_string(),
            .outcome = row.take_string(),
            .signal = row.take_optional_string(),
            .player_id = row.take_optional_string()};
}

}  // namespace

void HistoryTable::add(const HistoryEntry& entry, std::int64_t entries_min) {
    static const Insertion insertion = [] {
        const std::string columns = "tenant_id, connector, signal, at, kind, outcome, player_id";
        // PostgreSQL draws the number from a sequence, so that instances need not take turns.
        Insertion both("history (" + columns + ")", 7);
        both.of_one = "INSERT INTO history (" + columns + ", number) VALUES (" + placeholders(7) +
                      ", coalesce((SELECT max(number) FROM history WHERE tenant_id = $1), 0) + 1)";
        return both;
    }();
    sql_.insert(insertion, "", tenant_id_, entry.connector, entry.signal, entry.at_ms, RawText{entry.kind},
                entry.outcome, entry.player_id);

    std::int64_t& room = room_[scoped_id(tenant_id_, entry.connector + "/" + entry.signal.value_or(""))];
    if (room-- > 0) return;
    room = entries_min / 16;
    trim(entry, entries_min);
}

void HistoryTable::trim(const HistoryEntry& newest, std::int64_t entries_min) {
    const std::string alike =
        " FROM history WHERE tenant_id = $1 AND connector = $2 AND coalesce(signal, '') = coalesce($3, '')";
    const std::string old =
        alike + " AND number <= (SELECT number" + alike + " ORDER BY number DESC LIMIT 1 OFFSET $4)";
    sql_.execute(
        sql_.dialect() == Dialect::sqlite
            ? "DELETE" + old
            : "DELETE FROM history WHERE ctid = ANY (ARRAY(SELECT ctid" + old + " FOR UPDATE SKIP LOCKED))",
        tenant_id_, newest.connector, newest.signal, entries_min);
}

std::vector<HistoryEntry> HistoryTable::read(const HistoryQuery& query) {
    // Without its condition for null, the connector leads into its own index.
    const std::string of_connector = query.connector ? "connector = $3" : "$3 IS NULL";
    const std::string select = table_named("history").select(sql_.dialect(), "WHERE " + of_connector + R"sql(
          AND tenant_id = $1 AND number < $2
          AND ($4 IS NULL OR signal = $4) AND ($5 IS NULL OR outcome = $5) AND ($6 IS NULL OR player_id = $6)
          AND ($7 IS NULL OR substr(player_id, 1, length($7)) = $7 OR player_id IN (
              SELECT id FROM players
              WHERE tenant_id = $1 AND name IS NOT NULL AND lower(name) >= $7 AND lower(name) < $7 || '~'))
        ORDER BY number DESC LIMIT $8)sql");
    Rows rows = sql_.query(select, tenant_id_, query.before, query.connector, query.signal, query.outcome,
                           query.player_id, query.player_prefix, query.limit);
    return rows.all(take_history_entry);
}

}  // namespace reality::bridge
