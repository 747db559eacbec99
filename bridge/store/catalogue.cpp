#include "reality/bridge/store/catalogue.hpp"

#include <algorithm>
#include <stdexcept>

#include "reality/codec/text/ascii.hpp"

namespace reality::bridge {
namespace {

using Role = Column::Role;

std::vector<Table> describe_tables() {
    using enum SqlType;
    const Column tenant_id{"tenant_id", text};
    const Column player{"player", number, Role::player_key};
    const auto own = [](HeldBy store, std::string_view name, SqlType type = SqlType::number) {
        return Column{name, type, Role::data, store};
    };
    // In the order of `take_content` and `ContentRow`.
    const auto content_and = [](SqlType evidence_type, std::vector<Column> columns) {
        // clang-format off
        columns.insert(columns.begin(), {
            {"id", text}, {"name", text}, {"source", text}, {"dedupe_key", raw_text}, {"received_at"},
            {"occurred_at"}, {"expires_at"}, {"evidence_hash", evidence_type}, {"values_json", raw_text}});
        // clang-format on
        return columns;
    };

    // The store's keys come first, since dedupe keys are indexed under them. Players follow their signals and
    // gaps, which their last sequence is compared with.
    // clang-format off
    return {
        {"store", Owner::store, {
            {"hash_key", bytes}, {"sender_key", bytes}, {"touches"}, own(HeldBy::sqlite, "indexed_through"),
            own(HeldBy::postgres, "version"), own(HeldBy::postgres, "is_import_settled", flag)}},
        {"signals", Owner::player, content_and(bytes, {
            player, {"sequence"}, {"is_exempt", flag}, {"signature", bytes}, {"signed_as"}, {"checksum"},
            own(HeldBy::sqlite, "position"), own(HeldBy::postgres, "key_hash")})},
        {"gaps", Owner::player, {player, {"first_sequence"}, {"last_sequence"}}},
        {"players", Owner::tenant, {
            {"key", number, Role::player_key}, tenant_id, {"id", text}, {"game_id", text}, {"session_id", text},
            {"name", text}, {"origin", text}, {"created_at"}, {"revoked", flag}, {"acknowledged"},
            {"unacknowledged_exempt"}, {.name = "last_sequence", .in_sqlite = "0"}, {"pruned_through"},
            {"restored_sequence"}, {"broadcasts_through"}, {"reset_through"}, {"awaits_cursor", flag},
            {"tallied_through"}}},
        {"capabilities", Owner::player, {{"hash", bytes}, player, {"issued_at"}, {"expires_at"}}},
        {"pairings", Owner::tenant, {
            tenant_id, {"code", text}, {"expires_at"}, {"origin", text}, {"claim_hash", text},
            {"is_link_code", flag}, {"confirmed", flag}, {"claimed", flag}, player, {"capability_hash", bytes},
            {"save_player_id", text}}},
        {"revoked_tokens", Owner::tenant, {tenant_id, {"revocation_id", text}}},
        {"pruned_keys", Owner::player, {
            player, {"dedupe_key", raw_text}, {"id", text}, {"sequence"}, {"received_at"}}},
        {"senders", Owner::player, {
            {"hash", bytes}, {"id", text}, player, {"connector", text}, {"linked_at"}, {"expires_at"},
            {"address", bytes},
            {.name = "position", .role = Role::serial, .in_sqlite = "rowid"}}},
        {"sender_keys", Owner::tenant, {tenant_id, {"sender_key", bytes}}},
        {"marks", Owner::tenant, {{"hash", bytes}, {"value", bytes}, {"at"}, tenant_id}},
        {"checkpoints", Owner::tenant, {tenant_id, {"connector", text}, {"json", raw_text}}},
        {"history", Owner::tenant, {
            {"number", number, Role::tenant_serial}, {"at"}, {"connector", text}, {"kind", raw_text}, {"outcome", text}, {"signal", text},
            {"player_id", text, Role::player_id}, tenant_id}},
        {"scheduled", Owner::tenant, content_and(text, {
            player, {"due_at"}, {"origin", text}, {"is_exempt", flag}, {"key", number, Role::serial},
            {"is_retained", flag}, tenant_id, {"is_broadcast", flag}})},
        {"broadcasts", Owner::tenant, content_and(text, {{"number"}, {"is_retained", flag}, tenant_id})},
        {"endings", Owner::tenant, {tenant_id, {"hash", bytes}}},
        {"tallies", Owner::player, {
            player, {"name", text}, {"count"}, {"first_at"}, {"last_at"}, {"last_sequence"}, {"values_json", raw_text}}},
        {"rule_states", Owner::tenant, {
            {"scope", bytes}, {"owner", text}, player, {"amount"}, {"at"}, {"detail", raw_text}, {"expires_at"},
            {"due_at"}, {"orphaned_at"}, tenant_id}},
        {"rule_members", Owner::tenant, {
            tenant_id, {"scope", bytes}, {"member", bytes}, {"amount"}, {"at"}, {"detail", raw_text}}},
        {"open_signals", Owner::tenant, {
            player, {"sequence"}, {"id", text}, {"name", text}, {"values_json", raw_text}, {"expires_at"},
            {"is_restored", flag}, tenant_id}},
        {"actions", Owner::tenant, {
            {"id", text}, {"name", text}, {"target", text}, {"queue", bytes}, player, {"sender", bytes},
            {"state", text}, {"created_at"}, {"expires_at"}, {"tries"}, {"error", raw_text}, {"content", bytes},
            {"due_at"}, {"key", number, Role::serial}, tenant_id}},
        {"connections", Owner::tenant, {
            {"id", text}, {"connector", text}, player, {"account", bytes}, {"state", text}, {"created_at"},
            {"content", bytes}, tenant_id}},
        {"receipts", Owner::player, {player, {"signal_id", text}, {"content", bytes}}},

        {"signals_by_sequence", Owner::player, {player, {"sequence"}, {"position"}}, HeldBy::sqlite},
        {"signals_by_key", Owner::player, {player, {"key_hash"}, {"position"}}, HeldBy::sqlite},
        {"acknowledgements", Owner::player, {
            {"position"}, player, {"capability_hash", bytes}, {"expires_at"}, {"acknowledged"},
            {"unacknowledged_exempt"}}, HeldBy::sqlite},

        {"shared_settings", Owner::tenant, {tenant_id, {"revision"}, {"digest", bytes}, {"sealed", bytes}},
            HeldBy::postgres},
        {"presence", Owner::player, {player, {"holder", text}}, HeldBy::postgres},
        {"leases", Owner::tenant, {tenant_id, {"holder", text}, {"until"}, {"sources", raw_text}}, HeldBy::postgres},
        {"news", Owner::store, {{"transaction"}, {"at"}, {"author", text}, {"content", bytes}},
            HeldBy::postgres}};
    // clang-format on
}

const Column* column_with(const Table& table, Role role) {
    const auto found = std::ranges::find(table.columns, role, &Column::role);
    return found == table.columns.end() ? nullptr : &*found;
}

// `keys` is SQL: one key, or a query for them.
std::string delete_of_players(const Table& table, Dialect dialect, const std::string& keys) {
    const std::string theirs = std::string(column_with(table, Role::player_key)->name) + " IN (" + keys + ")";
    // SQLite's signals have no index of their own.
    if (dialect == Dialect::sqlite && table.name == "signals")
        return "DELETE FROM signals WHERE position IN (SELECT position FROM signals_by_sequence WHERE " +
               theirs + ")";
    return "DELETE FROM " + table.name + " WHERE " + theirs;
}

}  // namespace

Table::Table(std::string_view its_name, Owner its_owner, std::vector<Column> its_columns, HeldBy holders)
    : name(its_name), owner(its_owner), held_by(holders), columns(std::move(its_columns)) {
    std::ranges::copy_if(columns, std::back_inserter(content),
                         [](const Column& column) { return column.held_by == HeldBy::both; });
    for (const Dialect dialect : {Dialect::sqlite, Dialect::postgres}) {
        std::vector<std::string_view> names;
        for (const Column& column : content) names.push_back(column.name_in(dialect));
        selects_.at(static_cast<std::size_t>(dialect)) =
            "SELECT " + join(names, ", ") + " FROM " + name + " ";
    }
}

bool Table::exists_in(Dialect dialect) const {
    return held_by != (dialect == Dialect::sqlite ? HeldBy::postgres : HeldBy::sqlite);
}

std::size_t Table::place_of(std::string_view column) const {
    const auto found = std::ranges::find(content, column, &Column::name);
    if (found == content.end()) throw std::logic_error(name + " has no column " + std::string(column));
    return found - content.begin();
}

std::string Table::select(Dialect dialect, std::string_view clauses) const {
    return selects_.at(static_cast<std::size_t>(dialect)) + std::string(clauses);
}

std::string Table::insert_whole(Dialect dialect, std::string_view own_column) const {
    std::vector<std::string_view> names;
    for (const Column& column : content) {
        if (!column.is_derived_in(dialect)) names.push_back(column.name_in(dialect));
    }
    if (!own_column.empty()) names.push_back(own_column);
    return "INSERT INTO " + name + " (" + join(names, ", ") + ") " +
           (dialect == Dialect::sqlite ? "VALUES (" + placeholders(names.size()) + ")"
                                       : "SELECT " + placeholders(names.size(), "unnest"));
}

std::string Table::insert_new() const {
    std::vector<std::string_view> names;
    for (const Column& column : content) {
        if (column.role != Role::serial) names.push_back(column.name);
    }
    return "INSERT INTO " + name + " (" + join(names, ", ") + ") VALUES (" + placeholders(names.size()) + ")";
}

const std::vector<Table>& all_tables() {
    static const std::vector<Table> tables = describe_tables();
    return tables;
}

const Table& table_named(std::string_view name) {
    const auto found = std::ranges::find(all_tables(), name, &Table::name);
    if (found == all_tables().end()) throw std::logic_error("there is no table " + std::string(name));
    return *found;
}

std::vector<const Table*> content_tables() {
    std::vector<const Table*> tables;
    for (const Table& table : all_tables()) {
        if (table.held_by == HeldBy::both) tables.push_back(&table);
    }
    return tables;
}

void erase_player_rows(SqlConnection& sql, std::int64_t key, std::string_view tenant_id,
                       std::string_view id) {
    for (const Table& table : all_tables()) {
        if (!table.exists_in(sql.dialect())) continue;
        if (column_with(table, Role::player_key)) {
            sql.execute(delete_of_players(table, sql.dialect(), "$1"), key);
        } else if (const Column* player_id = column_with(table, Role::player_id)) {
            sql.execute("DELETE FROM " + table.name + " WHERE tenant_id = $1 AND " +
                            std::string(player_id->name) + " = $2",
                        tenant_id, id);
        }
    }
}

void erase_tenant_rows(SqlConnection& sql, std::string_view tenant_id) {
    const std::string its_players = "SELECT key FROM players WHERE tenant_id = $1";
    for (const Owner owner : {Owner::player, Owner::tenant}) {
        for (const Table& table : all_tables()) {
            if (table.owner != owner || !table.exists_in(sql.dialect())) continue;
            sql.execute(owner == Owner::player ? delete_of_players(table, sql.dialect(), its_players)
                                               : "DELETE FROM " + table.name + " WHERE tenant_id = $1",
                        tenant_id);
        }
    }
}

std::vector<std::string> tenants_in(SqlConnection& sql) {
    std::string query;
    for (const Table* table : content_tables()) {
        // A key that has hashed nothing is not data.
        if (table->owner == Owner::tenant && table->name != "sender_keys")
            query.append(query.empty() ? "" : " UNION ").append("SELECT tenant_id FROM " + table->name);
    }
    std::vector<std::string> ids = sql.query(query).strings();
    std::ranges::sort(ids);
    return ids;
}

}  // namespace reality::bridge
