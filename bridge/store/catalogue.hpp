#pragma once

#include "reality/bridge/store/sql.hpp"

// Every table and column of both stores. Backup, `migrate`, a merge and both erasures are derived from it,
// and a test holds it against the live schemas.
namespace reality::bridge {

/// What only one store has is its own bookkeeping, and is never copied.
enum class HeldBy { both, sqlite, postgres };

enum class Owner {
    /// Nobody's erasure touches the rows.
    store,
    /// Each row has a `tenant_id`. One that also names a player is erased with that player.
    tenant,
    /// Each row names its player, and belongs to that player's tenant.
    player
};

struct Column {
    enum class Role {
        data,
        /// The key of the player whose row it is, or null.
        player_key,
        /// The same, by the player's id.
        player_id,
        /// Given by the store, in the order of insertion.
        serial,
        /// The same, but only among one tenant's rows, so a merge keeps it.
        tenant_serial
    };

    std::string_view name;
    SqlType type = SqlType::number;
    Role role = Role::data;
    HeldBy held_by = HeldBy::both;
    /// What stands for it in SQLite, which has no such column: `rowid`, or `0` for one that is derived.
    std::string_view in_sqlite;

    std::string_view name_in(Dialect dialect) const {
        return dialect == Dialect::sqlite && !in_sqlite.empty() ? in_sqlite : name;
    }
    bool is_derived_in(Dialect dialect) const { return name_in(dialect) == "0"; }
};

class Table {
public:
    Table(std::string_view its_name, Owner its_owner, std::vector<Column> its_columns,
          HeldBy holders = HeldBy::both);

    bool exists_in(Dialect dialect) const;
    /// The place of a column in `content`.
    std::size_t place_of(std::string_view column) const;
    /// `SELECT`, the content, `FROM` this table, and the clauses.
    std::string select(Dialect dialect, std::string_view clauses = "") const;
    /// Inserts one row: the content, less its serial.
    std::string insert_new() const;
    /// Inserts the content that the store does not derive, and then `own_column`. PostgreSQL takes an array
    /// for each, to insert many rows at once.
    std::string insert_whole(Dialect dialect, std::string_view own_column = "") const;

    std::string name;
    Owner owner;
    HeldBy held_by;
    std::vector<Column> columns;
    /// The columns that both stores have.
    std::vector<Column> content;

private:
    std::array<std::string, 2> selects_;
};

/// In an order in which they can be copied and erased.
const std::vector<Table>& all_tables();
const Table& table_named(std::string_view name);
/// Those that both stores have.
std::vector<const Table*> content_tables();

void erase_player_rows(SqlConnection& sql, std::int64_t key, std::string_view tenant_id, std::string_view id);
void erase_tenant_rows(SqlConnection& sql, std::string_view tenant_id);
/// The tenants of which the store holds anything, sorted.
std::vector<std::string> tenants_in(SqlConnection& sql);

}  // namespace reality::bridge
