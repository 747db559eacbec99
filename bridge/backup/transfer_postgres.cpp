#include "reality/bridge/backup/transfer.hpp"
#include "reality/bridge/store/signal_rows.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::bridge::transfer {
namespace {

constexpr std::size_t rows_per_trip = 500;

std::string content_table_names() {
    std::vector<std::string_view> names;
    for (const Table* table : content_tables()) {
        if (table->owner != Owner::store) names.push_back(table->name);
    }
    return join(names, ", ");
}

class PostgresEnd final : public End {
public:
    PostgresEnd(postgres::Connection& connection, const std::string& opening) : sql_(connection) {
        sql_.run_script(opening + "; SET LOCAL enable_seqscan = on");
    }
    PostgresEnd(const PostgresEnd&) = delete;
    PostgresEnd& operator=(const PostgresEnd&) = delete;

    ~PostgresEnd() override {
        try {
            sql_.run_script("ROLLBACK");
        } catch (const std::exception&) {
            sql_.close();
        }
    }

    void read(const Table& table, const std::function<void(const Row&)>& visit) override {
        // SQLite appends signals as they come, and a player's are best kept together.
        const std::string_view order = table.name == "signals" ? "ORDER BY player, sequence" : "";
        sql_.run_script("DECLARE " + table.name + " NO SCROLL CURSOR FOR " +
                        table.select(Dialect::postgres, order));
        for (std::size_t fetched = rows_per_trip; fetched == rows_per_trip;) {
            Rows rows = sql_.query("FETCH " + std::to_string(rows_per_trip) + " FROM " + table.name);
            for (fetched = 0; rows.next(); ++fetched) visit(take_row(rows, table));
        }
        sql_.run_script("CLOSE " + table.name);
    }

    PlayerKey last_player_key() override {
        return sql_.integer("SELECT last_value FROM players_key_seq WHERE is_called");
    }

    void write(const Table& table, const Row& row) override {
        if (table.owner == Owner::store) {
            hash_key_ = row[table.place_of("hash_key")].bytes.value_or("");
            return replace_only_row(sql_, table, row);
        }
        if (&table != batch_table_ || batch_.size() == rows_per_trip) flush();
        batch_table_ = &table;
        std::vector<SqlValue> values = values_of(row, table, Dialect::postgres);
        if (table.name == "signals")
            values.emplace_back(dedupe_hash(hash_key_, values[table.place_of("dedupe_key")].bytes));
        batch_.add(values);
    }

    void finish_writing(PlayerKey last_player_key) override {
        flush();
        sql_.execute("UPDATE store SET is_import_settled = true");
        advance_sequence("players_key_seq", last_player_key);
        for (const Table* table : content_tables()) {
            for (const Column& column : table->content) {
                if (column.role != Column::Role::serial && column.role != Column::Role::tenant_serial)
                    continue;
                const std::string name(column.name);
                advance_sequence(table->name + "_" + name + "_seq",
                                 sql_.integer("SELECT max(" + name + ") FROM " + table->name));
            }
        }
    }

    void commit() override {
        try {
            sql_.run_script("COMMIT");
        } catch (const StorageError& error) {
            throw CommitInDoubt(
                std::string(error.what()) +
                "; the store is either as it was or wholly replaced, and `doctor` shows which");
        }
    }

private:
    void flush() {
        if (!batch_table_) return;
        const std::string_view own_column = batch_table_->name == "signals" ? "key_hash" : "";
        batch_.insert(sql_, batch_table_->insert_whole(Dialect::postgres, own_column));
        sql_.settle();
    }

    // No rollback undoes this, so it only ever moves forward.
    void advance_sequence(const std::string& name, std::int64_t last_used) {
        sql_.execute("SELECT setval('" + name + "', greatest($1, last_value)) FROM " + name, last_used);
    }

    postgres::Connection& sql_;
    std::string hash_key_;
    const Table* batch_table_ = nullptr;
    postgres::Batch batch_;
};

}  // namespace

std::unique_ptr<End> from_postgres(postgres::Connection& connection) {
    // The locks precede the snapshot, to which a table that is truncated later would look empty.
    return std::make_unique<PostgresEnd>(
        connection, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK " + content_table_names() +
                        " IN ACCESS SHARE MODE");
}

std::unique_ptr<End> into_postgres(postgres::Connection& connection) {
    return std::make_unique<PostgresEnd>(connection, "BEGIN; TRUNCATE " + content_table_names());
}

}  // namespace reality::bridge::transfer
