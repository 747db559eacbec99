#include "reality/bridge/store/listing_tables.hpp"

#include <algorithm>

#include "reality/codec/text/ascii.hpp"

namespace reality::bridge {
namespace {

// One lower bound, so that the index is entered at the page and not at the prefix.
std::string range_start(const PlayerSearch& search) {
    return std::max(search.prefix, to_lower(search.after));
}

// Sorts after every identifier that has the prefix.
std::string range_end(const PlayerSearch& search) {
    return search.prefix + '\x7F';
}

Rows select_by_name(SqlConnection& sql, const std::string& column, std::string_view tenant_id,
                    const PlayerSearch& search) {
    return sql.query("SELECT " + column + R"sql( FROM players
        WHERE tenant_id = $1 AND name IS NOT NULL AND lower(name) >= $2 AND lower(name) < $3
          AND (lower(name) <> $4 OR name > $5)
        ORDER BY lower(name), name LIMIT $6)sql",
                     tenant_id, range_start(search), range_end(search), to_lower(search.after), search.after,
                     search.limit);
}

}  // namespace

std::vector<PlayerKey> ListingTables::players_by_name(std::string_view tenant_id,
                                                      const PlayerSearch& search) {
    return select_by_name(sql_, "key", tenant_id, search).integers();
}

std::vector<std::string> ListingTables::ids_by_name(std::string_view tenant_id, const PlayerSearch& search) {
    std::vector<std::string> ids = select_by_name(sql_, "id", tenant_id, search).strings();
    std::ranges::sort(ids);
    return ids;
}

std::vector<PlayerKey> ListingTables::players_by_id(std::string_view tenant_id, const PlayerSearch& search) {
    Rows rows = sql_.query(R"sql(
        SELECT key FROM players WHERE tenant_id = $1 AND id >= $2 AND id < $3 AND id <> $4
          AND (name IS NULL OR NOT (lower(name) >= $6 AND lower(name) < $3))
        ORDER BY id LIMIT $5)sql",
                           tenant_id, range_start(search), range_end(search), search.after, search.limit,
                           search.prefix);
    return rows.integers();
}

std::vector<WaitingSignal> ListingTables::waiting(std::string_view tenant_id, std::int64_t after_due_ms,
                                                  std::string_view after_id, std::int64_t limit) {
    Rows rows = sql_.query(R"sql(
        SELECT id, name, (SELECT id FROM players WHERE key = player) AS player_id, due_at,
               (SELECT name FROM players WHERE key = player)
        FROM scheduled
        WHERE tenant_id = $1 AND (due_at, id) > ($2, $3) ORDER BY due_at, id LIMIT $4)sql",
                           tenant_id, after_due_ms, after_id, limit);
    return rows.all([](Rows& row) {
        return WaitingSignal{row.take_string(), row.take_string(), row.take_optional_string(),
                             row.take_integer(), row.take_optional_string()};
    });
}

std::optional<std::int64_t> ListingTables::bytes_if_alone(std::string_view tenant_id) {
    if (sql_.integer("SELECT 1 FROM players WHERE tenant_id < $1 OR tenant_id > $1 LIMIT 1", tenant_id) != 0)
        return std::nullopt;
    if (sql_.dialect() == Dialect::sqlite)
        return sql_.integer("PRAGMA page_count") * sql_.integer("PRAGMA page_size");
    return sql_.integer(R"sql(
        SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
        WHERE relnamespace = 'reality'::regnamespace AND relkind = 'r')sql");
}

}  // namespace reality::bridge
