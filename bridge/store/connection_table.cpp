#include "reality/bridge/store/connection_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {
namespace {

StoredConnection take_connection(Rows& row) {
    return {.id = row.take_string(),
            .connector = row.take_string(),
            .player = row.take_optional_integer(),
            .account = row.take_optional_string(),
            .state = row.take_string(),
            .created_at_ms = row.take_integer(),
            .content = row.take_string()};
}

}  // namespace

template <typename... Arguments>
Rows ConnectionTable::select(std::string_view clauses, const Arguments&... arguments) {
    const std::string query =
        table_named("connections").select(sql_.dialect(), "WHERE tenant_id = $1 AND " + std::string(clauses));
    return sql_.query(query, tenant_id_, arguments...);
}

std::optional<StoredConnection> ConnectionTable::find(std::string_view id) {
    return select("id = $2", id).first(take_connection);
}

std::optional<StoredConnection> ConnectionTable::find_account(std::string_view hash) {
    return select("account = $2", Bytes{hash}).first(take_connection);
}

std::vector<StoredConnection> ConnectionTable::of_player(PlayerKey player) {
    return select("player = $2 ORDER BY created_at", player).all(take_connection);
}

std::optional<StoredConnection> ConnectionTable::find_unowned(std::string_view connector) {
    return select("connector = $2 AND state = 'connected' AND player IS NULL ORDER BY created_at LIMIT 1",
                  connector)
        .first(take_connection);
}

std::vector<StoredConnection> ConnectionTable::after(std::string_view connector, std::string_view id,
                                                     std::int64_t limit) {
    return select("id > $2 AND $3 IN ('', connector) ORDER BY id LIMIT $4", id, connector, limit)
        .all(take_connection);
}

std::vector<ConnectionTable::Summary> ConnectionTable::summaries(std::string_view connector) {
    Rows rows = sql_.query(
        "SELECT id, player, state FROM connections WHERE tenant_id = $1 AND connector = $2 AND state <> "
        "'failed'",
        tenant_id_, connector);
    return rows.all([](Rows& row) {
        return Summary{row.take_string(), row.take_optional_integer(), row.take_string()};
    });
}

std::int64_t ConnectionTable::count(std::string_view connector) {
    return sql_.integer(
        "SELECT count(*) FROM connections WHERE tenant_id = $1 AND connector = $2 AND state <> 'failed'",
        tenant_id_, connector);
}

void ConnectionTable::put(const StoredConnection& connection) {
    erase(connection.id);
    sql_.execute(table_named("connections").insert_new(), connection.id, connection.connector,
                 connection.player, bytes_or_null(connection.account), connection.state,
                 connection.created_at_ms, Bytes{connection.content}, tenant_id_);
}

void ConnectionTable::erase(std::string_view id) {
    sql_.execute("DELETE FROM connections WHERE tenant_id = $1 AND id = $2", tenant_id_, id);
}

void ConnectionTable::erase_abandoned(std::int64_t before_ms) {
    sql_.execute(R"sql(
        DELETE FROM connections
        WHERE tenant_id = $1 AND state IN ('starting', 'failed') AND account IS NULL AND created_at < $2)sql",
                 tenant_id_, before_ms);
}

}  // namespace reality::bridge
