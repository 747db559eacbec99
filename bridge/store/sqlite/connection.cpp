#include "reality/bridge/store/sqlite/connection.hpp"

#include <algorithm>
#include <memory>
#include <system_error>

#include <sqlite3.h>

#include "reality/bridge/store/sqlite/wal_gathering.hpp"

namespace reality::bridge::sqlite {

// One run of a prepared statement.
class Connection::Statement final : public Rows::Cursor {
public:
    Statement(Connection& connection, std::string_view sql)
        : connection_(connection), handle_(connection.prepared(sql)) {}
    Statement(const Statement&) = delete;
    Statement& operator=(const Statement&) = delete;

    ~Statement() override {
        sqlite3_reset(handle_);
        sqlite3_clear_bindings(handle_);
    }

    void bind(std::span<const SqlValue> arguments, sqlite3_destructor_type ownership) {
        for (int place = 1; const SqlValue& argument : arguments) {
            if (bind(place++, argument, ownership) != SQLITE_OK) connection_.fail();
        }
    }

    bool next() override {
        const int result = sqlite3_step(handle_);
        if (result != SQLITE_ROW && result != SQLITE_DONE) connection_.fail();
        return result == SQLITE_ROW;
    }

    bool is_null(int column) override { return sqlite3_column_type(handle_, column) == SQLITE_NULL; }
    std::int64_t integer(int column) override { return sqlite3_column_int64(handle_, column); }

    std::string_view bytes(int column) override {
        const auto* start = static_cast<const char*>(sqlite3_column_blob(handle_, column));
        return start ? std::string_view(start, sqlite3_column_bytes(handle_, column)) : "";
    }

private:
    int bind(int place, const SqlValue& value, sqlite3_destructor_type ownership) {
        if (value.is_null) return SQLITE_OK;  // A parameter is null until it is bound.
        if (value.type == SqlType::number || value.type == SqlType::flag)
            return sqlite3_bind_int64(handle_, place, value.number);
        // SQLite takes a null pointer for NULL, and an empty view may hold one.
        const char* start = value.bytes.empty() ? "" : value.bytes.data();
        return value.type == SqlType::bytes
                   ? sqlite3_bind_blob64(handle_, place, start, value.bytes.size(), ownership)
                   : sqlite3_bind_text64(handle_, place, start, value.bytes.size(), ownership, SQLITE_UTF8);
    }

    Connection& connection_;
    sqlite3_stmt* handle_;
};

std::int64_t take_position(Rows& row) {
    const std::int64_t position = row.take_integer();
    if (position >= 0 && position <= INT64_MAX / 2) return position;
    throw StorageError("is damaged: a log has a row at position " + std::to_string(position));
}

Connection::Connection(const std::string& path, Access access) {
    // Counting allocations would take a global lock for each one.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const int mode = access == Access::read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    const int result = sqlite3_open_v2(path.c_str(), &handle_, mode | SQLITE_OPEN_NOMUTEX, nullptr);
    if (result != SQLITE_OK) {
        sqlite3_close(handle_);
        throw StorageError(sqlite3_errstr(result));
    }
    sqlite3_busy_timeout(handle_, 1000);
}

Connection::~Connection() {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(handle_);
}

Rows Connection::query_with(std::string_view sql, std::span<const SqlValue> arguments) {
    auto statement = std::make_unique<Statement>(*this, sql);
    // Copied, since an argument may be a temporary that is gone before the first row is read.
    statement->bind(arguments, SQLITE_TRANSIENT);  // NOLINT(performance-no-int-to-ptr)
    return Rows(std::move(statement));
}

void Connection::execute_with(std::string_view sql, std::span<const SqlValue> arguments) {
    Statement statement(*this, sql);
    statement.bind(arguments, SQLITE_STATIC);
    statement.next();
}

void Connection::run_script(const std::string& sql) {
    if (sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

std::int64_t Connection::last_row_id() const {
    return sqlite3_last_insert_rowid(handle_);
}

void Connection::checkpoint_in_small_steps() {
    const auto after_commit = [](void* counter, sqlite3* handle, const char* database, int log_pages) {
        constexpr int few_pages = 400;
        constexpr int many_pages = 4000;
        constexpr int commits_min = 32;
        int& commits = *static_cast<int*>(counter);
        if (log_pages >= (++commits >= commits_min ? few_pages : many_pages)) {
            commits = 0;
            // A failure leaves the pages in the log, where they are safe.
            sqlite3_wal_checkpoint(handle, database);
        }
        return SQLITE_OK;
    };
    sqlite3_wal_hook(handle_, after_commit, &commits_since_checkpoint_);
}

bool Connection::is_in_transaction() const {
    return sqlite3_get_autocommit(handle_) == 0;
}

void Connection::rollback() noexcept {
    // After some failures SQLite has already rolled back.
    if (is_in_transaction()) sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
}

sqlite3_file* Connection::wal_file() {
    sqlite3_file* wal = nullptr;
    sqlite3_file_control(handle_, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&wal));
    return wal != nullptr && wal->pMethods != nullptr ? wal : nullptr;
}

void Connection::gather_wal_writes() {
    if (sqlite3_file* wal = wal_file()) gather_writes(*wal);
}

void Connection::secure_recovered_commits() {
    sqlite3_file* wal = wal_file();
    if (!wal) return;
    const sqlite3_io_methods& io = *wal->pMethods;
    const auto require = [](int result) {
        if (result != SQLITE_OK) throw StorageError(sqlite3_errstr(result));
    };
    sqlite3_int64 size = 0;
    require(io.xFileSize(wal, &size));
    if (size == 0) return;
    // Linux never again syncs a page whose sync once failed, unless it is written again.
    std::string chunk(65536, '\0');
    for (sqlite3_int64 offset = 0; offset < size; offset += std::ssize(chunk)) {
        const int count = static_cast<int>(std::min<sqlite3_int64>(std::ssize(chunk), size - offset));
        require(io.xRead(wal, chunk.data(), count, offset));
        // Where even overwriting takes room, a full disk must not keep the bridge from starting.
        if (io.xWrite(wal, chunk.data(), count, offset) != SQLITE_OK) break;
    }
    require(io.xSync(wal, SQLITE_SYNC_NORMAL));
}

void Connection::copy_to(Connection& target,
                         const std::function<void(std::int64_t, std::int64_t)>& progress) {
    const std::unique_ptr<sqlite3_backup, decltype(&sqlite3_backup_finish)> copy(
        sqlite3_backup_init(target.handle_, "main", handle_, "main"), sqlite3_backup_finish);
    if (!copy) target.fail();
    for (int result = SQLITE_OK; result != SQLITE_DONE;) {
        result = sqlite3_backup_step(copy.get(), 1024);
        if (result != SQLITE_OK && result != SQLITE_DONE) throw StorageError(sqlite3_errstr(result));
        const int total = sqlite3_backup_pagecount(copy.get());
        progress(total - sqlite3_backup_remaining(copy.get()), total);
    }
}

sqlite3_stmt* Connection::prepared(std::string_view sql) {
    if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
    // To SQLite `$2` is a name, numbered in the order of appearance, and `?2` is a number.
    std::string numbered(sql);
    std::ranges::replace(numbered, '$', '?');
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v3(handle_, numbered.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) !=
        SQLITE_OK)
        fail();
    statements_.emplace(sql, statement);
    return statement;
}

void Connection::fail() const {
    std::string reason = sqlite3_errmsg(handle_);
    const int system_code = sqlite3_system_errno(handle_);
    if (sqlite3_errcode(handle_) == SQLITE_IOERR && system_code != 0)
        reason += " (" + std::generic_category().message(system_code) + ")";
    throw StorageError(reason);
}

}  // namespace reality::bridge::sqlite
