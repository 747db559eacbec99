#include "reality/bridge/store/sqlite/connection.hpp"

#include <algorithm>
#include <memory>
#include <system_error>

#include <sqlite3.h>

#include "reality/bridge/store/tables.hpp"

namespace reality::sqlite {
namespace {

// SQLite takes a null pointer for NULL, and an empty view may hold one.
const char* never_null(std::string_view bytes) {
    return bytes.empty() ? "" : bytes.data();
}

// Tells SQLite to copy an argument, which may be a temporary that is gone before the first row is read.
const sqlite3_destructor_type copy_argument = SQLITE_TRANSIENT;  // NOLINT(performance-no-int-to-ptr)

}  // namespace

Rows::~Rows() {
    sqlite3_reset(statement_);
    sqlite3_clear_bindings(statement_);
}

bool Rows::next() {
    column_ = 0;
    const int result = sqlite3_step(statement_);
    if (result != SQLITE_ROW && result != SQLITE_DONE) connection_.fail();
    return result == SQLITE_ROW;
}

std::int64_t Rows::take_integer() {
    return sqlite3_column_int64(statement_, column_++);
}

std::int64_t Rows::take_position() {
    const std::int64_t position = take_integer();
    if (position >= 0 && position <= INT64_MAX / 2) return position;
    throw StorageError("is damaged: a log has a row at position " + std::to_string(position));
}

std::string Rows::take_string() {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
    const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++));
    return bytes ? std::string(bytes, size) : std::string();
}

bool Rows::skip_null() {
    if (sqlite3_column_type(statement_, column_) != SQLITE_NULL) return false;
    ++column_;
    return true;
}

std::optional<std::int64_t> Rows::take_optional_integer() {
    return skip_null() ? std::nullopt : std::optional(take_integer());
}
std::optional<std::string> Rows::take_optional_string() {
    return skip_null() ? std::nullopt : std::optional(take_string());
}

void Rows::bind(std::int64_t value) {
    if (sqlite3_bind_int64(statement_, ++bound_, value) != SQLITE_OK) connection_.fail();
}

void Rows::bind(std::string_view text) {
    if (sqlite3_bind_text64(statement_, ++bound_, never_null(text), text.size(), copy_argument,
                            SQLITE_UTF8) != SQLITE_OK)
        connection_.fail();
}

void Rows::bind(Blob blob) {
    if (sqlite3_bind_blob64(statement_, ++bound_, never_null(blob.bytes), blob.bytes.size(), copy_argument) !=
        SQLITE_OK)
        connection_.fail();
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

void Connection::secure_recovered_commits() {
    sqlite3_file* wal = nullptr;
    sqlite3_file_control(handle_, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&wal));
    if (!wal || !wal->pMethods) return;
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

sqlite3_stmt* Connection::prepared(const char* sql) {
    sqlite3_stmt*& statement = statements_[sql];
    if (!statement &&
        sqlite3_prepare_v3(handle_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK)
        fail();
    return statement;
}

void Connection::fail() const {
    std::string reason = sqlite3_errmsg(handle_);
    const int system_code = sqlite3_system_errno(handle_);
    if (sqlite3_errcode(handle_) == SQLITE_IOERR && system_code != 0)
        reason += " (" + std::generic_category().message(system_code) + ")";
    throw StorageError(reason);
}

}  // namespace reality::sqlite
