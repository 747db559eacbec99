// A damaged store, as `doctor` and `export` read it, and as `restore` takes it from a backup whose digest is
// right. An input is a list of changes to one sound store, since a whole database is too large to mutate.
#include <array>
#include <filesystem>

#include "reality/bridge/backup/inspect.hpp"
#include "reality/bridge/backup/restore.hpp"
#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/platform/files.hpp"
#include "reality/tests/fuzz/targets/disk.hpp"

namespace reality::fuzz {

using namespace bridge;
using namespace config;

namespace {

std::string bytes_of_store(const std::string& path) {
    return native_file_system().read(path, 16 << 20).value();
}

void restore_input(const InputOnDisk& backup) {
    // The command takes the lock before it restores.
    native_file_system().write_synced(backup.store_path() + ".lock", "", FileAccess::owner_only);
    restore_backup({.backup_path = backup.path(),
                    .store_path = backup.store_path(),
                    .force = true,
                    .now_ms = fixed_now_ms},
                   unwatched);
}

// It has a row in each table, and signals on both sides of a gap and of the indexes' mark.
std::string make_sound_store() {
    const InputOnDisk file(reference_backup_seeds().front());
    restore_input(file);
    {
        const auto store = sqlite::open_database(file.store_path());
        store->begin();
        const Player player = store->player_after(0).value();
        store->append_signal(player, {{"s-3", "hook.door", "hook", "twice"}, player.last_sequence + 1});
        store->sql().run_script(R"sql(
            INSERT INTO senders VALUES (x'01', 's', 1, 'repo', 1, 9, x'07');
            INSERT INTO open_signals VALUES (1, 1, 's-1', 'hook.door', '{}', 9, 0, 'one');
            INSERT INTO actions VALUES (1, 'one', 'a-1', 'tell', 'repo', x'08', 1, NULL, 'waiting', 1, 9, 0, '', x'7b7d', 1);
            INSERT INTO marks VALUES (x'02', x'03', 1, 'one');
            INSERT INTO checkpoints VALUES ('one', 'repo', '{}');
            INSERT INTO history VALUES ('one', 1, 1, 'repo', 'a', 'accepted', 'hook.door', 'p-1');
            INSERT INTO broadcasts VALUES ('one', 1, 's-5', 'hook.door', 'hook', 'all', 1, 1, 9, NULL, '{"n":1}', 1);
            INSERT INTO endings VALUES ('one', x'04');
            INSERT INTO pruned_keys VALUES (1, 'first', 's-1', 1, 1);
            INSERT INTO acknowledgements SELECT 1, 1, hash, 9, 2, 0 FROM capabilities;
            INSERT INTO scheduled VALUES (1, 'one', 1, 0, 9, 's-4', 'hook.door', 'hook', 'late', 1, 1, 9, NULL, 'operator', 1, NULL, 0);
            INSERT INTO tallies VALUES (1, 'hook.door', 1, 1, 1, 1, NULL);
            INSERT INTO rule_states VALUES ('one', x'05', 'repo', 1, 1, 1, '', 9, NULL, NULL);
            INSERT INTO rule_members VALUES ('one', x'05', x'06', 1, 1, '');
            REPLACE INTO sender_keys VALUES ('one', zeroblob(32)))sql");
        store->commit();
    }
    return bytes_of_store(file.store_path());
}

const std::string& sound_store() {
    static const std::string bytes = make_sound_store();
    return bytes;
}

void inspect_store(std::string_view bytes) {
    static const Settings settings = seed_settings();
    const InputOnDisk file(bytes);
    const auto store = sqlite::open_snapshot(file.path());
    compact_json(diagnose(*store).report);
    std::string exported;
    export_tenant(*store, settings, "one", [&](std::string_view piece) { exported += piece; });
}

void restore_store(std::string_view bytes) {
    const std::string labelled = std::string(bytes) + backup_label();
    const InputOnDisk file(labelled + sha256_hex(labelled));
    try {
        restore_input(file);
    } catch (const Error&) {
        must(!std::filesystem::exists(file.store_path()), "a refused backup leaves no store");
        throw;
    }
    restore_input(file);  // Now it is a merge.
}

void inspect_and_restore(std::string_view bytes) {
    const bool is_readable = accepts({.read = inspect_store}, bytes);
    restore_store(bytes);
    if (!is_readable) throw Error("it cannot be inspected");
}

std::size_t byte_at(std::string_view input, std::size_t at) {
    return static_cast<unsigned char>(input[at]);
}

// Each four bytes are a page, a place in it, and the byte to put there.
void fuzz_snapshot_bytes(std::string_view input) {
    constexpr std::size_t page_bytes = 4096;
    std::string bytes = sound_store();
    for (; input.size() >= 4; input.remove_prefix(4)) {
        const std::size_t place = (byte_at(input, 1) * 256 + byte_at(input, 2)) % page_bytes;
        bytes[(byte_at(input, 0) * page_bytes + place) % bytes.size()] = input[3];
    }
    inspect_and_restore(bytes);
}

Inputs snapshot_bytes_seeds() {
    // The middle of the second page is free space.
    return {std::string("\x01\x08\x00\xFF", 4), "\x01\x07\xFF\x01\x01\x08\x02\x7F"};
}

/// Tables, each with its columns, each with its type.
Json make_layout() {
    const InputOnDisk file(sound_store());
    sqlite::Connection connection(file.path());
    Rows rows = connection.query(
        "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = "
        "'table'");
    JsonObject tables;
    while (rows.next()) {
        const std::string table = rows.take_string();
        const std::string column = rows.take_string();
        if (!tables.contains(table)) tables.set(table, JsonObject());
        tables.find(table)->as_object().set(column, rows.take_string());
    }
    return tables;
}

const Json& store_layout() {
    static const Json layout = make_layout();
    return layout;
}

std::string sql_literal(const Json& value, const Json& type) {
    if (const auto number = value.integer()) return std::to_string(*number);
    if (value.is_number()) return value.as_number() > 0 ? "9223372036854775807" : "-9223372036854775808";
    if (!value.is_string()) return "NULL";
    const std::string blob = "x'" + to_hex(value.text()) + "'";
    return type == "TEXT" ? "CAST(" + blob + " AS TEXT)" : blob;
}

// Each two bytes are a column and one of a few values.
Json changes_by_number(std::string_view input) {
    static const Json values = parse_json(
        R"([0, 1, 2, -1, 1000, 2147483648, 9007199254740991, 1e19, -1e19, false, "", "\ud800", "one"])");
    std::vector<std::pair<std::string, std::string>> columns;
    JsonObject changes;
    for (const JsonMember& table : store_layout().as_object()) {
        changes.set(table.key, JsonObject());
        for (const JsonMember& column : table.value.as_object()) columns.emplace_back(table.key, column.key);
    }
    for (; input.size() >= 2; input.remove_prefix(2)) {
        const auto& [table, column] = columns[byte_at(input, 0) % columns.size()];
        changes.find(table)->as_object().set(column,
                                             values.as_array()[byte_at(input, 1) % values.as_array().size()]);
    }
    return changes;
}

// New values by table and column, each for the row that has the greatest. `false` stands for NULL, and a
// number that is no safe integer for the extreme of its sign. Pairs of bytes mutate better, and JSON outlasts
// a new column.
void fuzz_snapshot_values(std::string_view input) {
    const Json changes = input.starts_with("{\"") ? parse_json(input) : changes_by_number(input);
    std::string script = "BEGIN;";
    for (const JsonMember& table : store_layout().as_object()) {
        for (const JsonMember& column : table.value.as_object()) {
            const Json& value = changes[table.key][column.key];
            if (value.is_null()) continue;
            script += "UPDATE OR IGNORE " + table.key + " SET " + column.key + " = " +
                      sql_literal(value, column.value) + " WHERE " + column.key + " IS (SELECT max(" +
                      column.key + ") FROM " + table.key + ");";
        }
    }
    const InputOnDisk file(sound_store());
    sqlite::Connection(file.path()).run_script(script + "COMMIT");
    inspect_and_restore(bytes_of_store(file.path()));
}

Inputs snapshot_values_seeds() {
    return {"\x02\x01", R"({"players":{"acknowledged":2},"gaps":{"last_sequence":5000}})"};
}

}  // namespace

std::span<const Target> snapshot_targets() {
    static constexpr auto targets = std::to_array<Target>({
        {"snapshot-bytes", fuzz_snapshot_bytes, snapshot_bytes_seeds},
        {"snapshot-values", fuzz_snapshot_values, snapshot_values_seeds},
    });
    return targets;
}

}  // namespace reality::fuzz
