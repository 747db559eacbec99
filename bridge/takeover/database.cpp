#include <memory>

#include <sqlite3.h>

#include "reality/bridge/takeover/importer.hpp"
#include "reality/bridge/takeover/input_file.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::takeover {
namespace {

// An ordinary read-only connection makes a -shm and a -wal. An immutable one makes neither, but ignores the
// WAL; one without locks, in exclusive mode, reads the WAL and keeps its index in memory.
std::string untouching_uri(const std::string& path) {
    std::string uri = "file:";
    for (const char byte : path) uri += "%" + to_hex({&byte, 1});
    return uri + (file_bytes(path + "-wal") > 0 ? "?vfs=unix-none" : "?immutable=1");
}

// Reads a database without writing, creating or locking any file.
class UntouchedDatabase {
public:
    explicit UntouchedDatabase(const std::string& path) {
        // SQLite would delete the WAL of an empty file.
        if (file_bytes(path) == 0 && file_bytes(path + "-wal") > 0)
            throw Error("is empty, but its -wal is not");
        sqlite3* handle = nullptr;
        const int result = sqlite3_open_v2(untouching_uri(path).c_str(), &handle,
                                           SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
        handle_.reset(handle);
        if (result != SQLITE_OK) fail();
        sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
        value("PRAGMA locking_mode = EXCLUSIVE");
    }

    /// Gives each row as an object without its nulls. `?1` stands for `argument`.
    void each_row(const char* sql, const std::string& argument, const std::function<void(Json&)>& read) {
        sqlite3_stmt* statement = nullptr;
        if (sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) fail();
        const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
        if (sqlite3_bind_parameter_count(statement) > 0)
            sqlite3_bind_text64(statement, 1, argument.data(), argument.size(), nullptr, SQLITE_UTF8);
        for (int result = sqlite3_step(statement); result != SQLITE_DONE; result = sqlite3_step(statement)) {
            if (result != SQLITE_ROW) fail();
            Json row = current_row(statement);
            read(row);
        }
    }

    Json value(const char* sql, const std::string& argument = "") {
        Json found;
        each_row(sql, argument, [&](const Json& row) {
            if (!row.as_object().empty()) found = row.as_object().begin()->value;
        });
        return found;
    }

    std::int64_t integer(const char* sql) { return value(sql).integer().value_or(0); }

    bool has_table(const std::string& name) {
        return !value("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1", name).is_null();
    }

private:
    static JsonObject current_row(sqlite3_stmt* statement) {
        JsonObject row;
        for (int column = 0; column < sqlite3_column_count(statement); ++column) {
            const char* name = sqlite3_column_name(statement, column);
            const int type = sqlite3_column_type(statement, column);
            if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
                row.set(name, sqlite3_column_double(statement, column));
            } else if (type != SQLITE_NULL) {
                const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
                row.set(name, bytes ? std::string(bytes, sqlite3_column_bytes(statement, column)) : "");
            }
        }
        return row;
    }

    [[noreturn]] void fail() const { throw Error(sqlite3_errmsg(handle_.get())); }

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

std::int64_t readable_schema(UntouchedDatabase& source) {
    const std::int64_t schema = source.has_table("schema_migrations")
                                    ? source.integer("SELECT max(version) FROM schema_migrations")
                                    : 0;
    if (schema > reference_schema_latest) {
        throw Error("has schema " + std::to_string(schema) +
                    ", from a newer quest'n'click Bridge; this release reads up to " +
                    std::to_string(reference_schema_latest));
    }
    if (schema < 1 && source.integer("SELECT count(*) FROM sqlite_schema WHERE tbl_name != "
                                     "'schema_migrations'") > 0)
        throw Error("is not the database of a quest'n'click Bridge: it records no schema version");
    return schema;
}

void make_boolean(Json& row, const std::string& column) {
    row.as_object().set(column, row[column] != Json(0));
}

void read_tenant(UntouchedDatabase& source, const std::string& tenant_id, Importer& importer) {
    const auto place = [&](const std::string& table, const Json& key) {
        return table + "[" + in_quotes(tenant_id) + ", " + in_quotes(key.text()) + "]";
    };
    importer.begin_tenant(tenant_id);
    source.each_row(
        "SELECT player_id AS playerId, game_id AS gameId, capability_hash AS capabilityHash, "
        "capability_expires_at AS capabilityExpiresAt, issued_at AS issuedAt, revoked, "
        "session_id AS sessionId, origin FROM players WHERE tenant_id = ?1",
        tenant_id, [&](Json& row) {
            make_boolean(row, "revoked");
            importer.add_player(read_reference_player(Field(row, place("players", row["playerId"]))));
        });
    source.each_row(
        "SELECT tenant_id AS tenantId, player_id AS playerId, sequence, id, dedupe_key AS dedupeKey, jws, "
        "signals.at AS at, payload, quarantine.at AS quarantinedAt "
        "FROM signals LEFT JOIN quarantine USING (tenant_id, player_id, sequence) "
        "WHERE tenant_id = ?1 ORDER BY player_id, sequence",
        tenant_id, [&](Json& row) {
            if (Json* payload = row.as_object().find("payload"))
                *payload = try_parse_json(payload->text()).value_or(Json());
            importer.add_signal(Field(row, place("signals", row["playerId"])),
                                row.find("quarantinedAt") != nullptr);
        });
    source.each_row("SELECT player_id, acked FROM players WHERE tenant_id = ?1 AND acked != 0", tenant_id,
                    [&](const Json& row) {
                        const Field player(row, place("players", row["player_id"]));
                        importer.acknowledge(player["player_id"].string(), player["acked"].integer(0));
                    });
    source.each_row(
        "SELECT token_id FROM revoked_tokens WHERE tenant_id = ?1", tenant_id,
        [&](const Json& row) { importer.revoke_token(Field(row, "revoked_tokens")["token_id"].string()); });
    source.each_row(
        "SELECT code, expires_at AS expiresAt, player_id AS playerId, claimed, origin FROM pairings "
        "WHERE tenant_id = ?1",
        tenant_id, [&](Json& row) {
            make_boolean(row, "claimed");
            importer.add_pairing(Field(row, "pairings"));
        });
}

}  // namespace

Imported read_database(const std::string& path, Importer& importer) {
    UntouchedDatabase source(path);
    if (readable_schema(source) < 1) return importer.finish(0, 0);
    if (const Json verdict = source.value("PRAGMA integrity_check(1)"); verdict != Json("ok"))
        throw Error("is damaged: " + in_quotes(verdict.text()));

    source.each_row(
        "SELECT tenant_id FROM players UNION SELECT DISTINCT tenant_id FROM signals "
        "UNION SELECT tenant_id FROM pairings UNION SELECT tenant_id FROM revoked_tokens",
        "", [&](const Json& row) { read_tenant(source, Field(row)["tenant_id"].string(), importer); });
    importer.note_unserved(
        source.has_table("runs") ? source.integer("SELECT count(*) FROM runs") : 0,
        source.has_table("daily_kv") ? source.integer("SELECT count(*) FROM daily_kv") : 0);
    return importer.finish(source.integer("SELECT count(*) FROM players"),
                           source.integer("SELECT count(*) FROM signals"));
}

void check_database_is_free(const std::string& path) {
    const std::string holder = naming_source(path, [&]() -> std::string {
        UntouchedDatabase source(path);
        // Schemas before the fifth have no leases.
        if (readable_schema(source) < 5)
            return InputFile(path).is_locked() ? "another process has it open" : "";
        const std::int64_t until_ms = source.integer("SELECT max(expires_at) FROM maintenance");
        return until_ms > wall_clock_ms() ? "a process holds a lease on it until " + to_rfc3339(until_ms)
                                          : "";
    });
    if (!holder.empty()) throw ReferenceInUse(path + ": " + holder + "; stop the quest'n'click Bridge first");
}

}  // namespace reality::takeover

bool reality::is_reference_database(const std::string& path) {
    return naming_source(path,
                         [&] { return takeover::UntouchedDatabase(path).has_table("schema_migrations"); });
}
