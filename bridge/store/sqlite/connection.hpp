#pragma once

#include <functional>

#include "reality/bridge/store/sql.hpp"

struct sqlite3;
struct sqlite3_file;
struct sqlite3_stmt;

namespace reality::bridge::sqlite {

enum class Access { read_write, read_only };

/// A statement's rows must be gone before it runs again.
class Connection final : public SqlConnection {
public:
    explicit Connection(const std::string& path, Access access = Access::read_write);
    ~Connection() override;

    Dialect dialect() const override { return Dialect::sqlite; }
    Rows query_with(std::string_view sql, std::span<const SqlValue> arguments) override;
    void execute_with(std::string_view sql, std::span<const SqlValue> arguments) override;
    void run_script(const std::string& sql) override;

    std::int64_t last_row_id() const;
    /// Every write waits during a checkpoint, so each is kept short unless commits are long anyway.
    void checkpoint_in_small_steps();
    bool is_in_transaction() const;
    void rollback() noexcept;
    /// A killed process may have written a commit without syncing it. SQLite shows it as committed, so it has
    /// to reach the disk before it is delivered, or answered as a duplicate.
    void secure_recovered_commits();
    /// See `gather_writes`.
    void gather_wal_writes();
    /// Copies the database, as the open transaction sees it, into an empty one. Reports pages as it goes.
    void copy_to(Connection& target,
                 const std::function<void(std::int64_t done, std::int64_t total)>& progress);

private:
    class Statement;

    sqlite3_stmt* prepared(std::string_view sql);
    /// Null when there is none.
    sqlite3_file* wal_file();
    [[noreturn]] void fail() const;

    sqlite3* handle_ = nullptr;
    int commits_since_checkpoint_ = 0;
    StatementsByText<sqlite3_stmt*> statements_;
};

/// A place in a log, from which we count on. Refuses one that damage has put near an overflow.
std::int64_t take_position(Rows& row);

}  // namespace reality::bridge::sqlite
