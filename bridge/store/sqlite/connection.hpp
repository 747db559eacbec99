#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace reality::sqlite {

/// Marks an argument as bytes rather than text.
struct Blob {
    std::string_view bytes;
};

enum class Access { read_write, read_only };

class Connection;

/// A statement that is running. Columns are read left to right with `take`.
class Rows {
public:
    Rows(const Rows&) = delete;
    Rows& operator=(const Rows&) = delete;
    ~Rows();

    /// Moves to the next row; false after the last.
    bool next();

    std::int64_t take_integer();
    /// A place in a log, from which we count on. Refuses one that damage has put near an overflow.
    std::int64_t take_position();
    bool take_flag() { return take_integer() != 0; }
    /// Text or bytes.
    std::string take_string();
    std::optional<std::int64_t> take_optional_integer();
    std::optional<std::string> take_optional_string();

private:
    friend class Connection;

    template <typename... Arguments>
    Rows(Connection& connection, sqlite3_stmt* statement, const Arguments&... arguments)
        : connection_(connection), statement_(statement) {
        (bind(arguments), ...);
    }

    void bind(std::int64_t value);
    void bind(std::string_view text);
    void bind(const std::string& text) { bind(std::string_view(text)); }
    void bind(Blob blob);

    template <typename T>
    void bind(const std::optional<T>& value) {
        if (value) {
            bind(*value);
        } else {
            ++bound_;  // A parameter is null until it is bound.
        }
    }

    template <typename... T>
    void bind(const std::variant<T...>& value) {
        std::visit([this](const auto& held) { this->bind(held); }, value);
    }

    template <typename T>
    void bind(const std::vector<T>& values) {
        for (const T& value : values) bind(value);
    }

    bool skip_null();

    Connection& connection_;
    sqlite3_stmt* statement_;
    int bound_ = 0;
    int column_ = 0;
};

/// One connection and its prepared statements. Failures throw `StorageError`.
/// Every `sql` must be a literal: statements are remembered by its address, and data never enters it.
class Connection {
public:
    explicit Connection(const std::string& path, Access access = Access::read_write);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    template <typename... Arguments>
    Rows query(const char* sql, const Arguments&... arguments) {
        return Rows(*this, prepared(sql), arguments...);
    }

    template <typename... Arguments>
    void execute(const char* sql, const Arguments&... arguments) {
        query(sql, arguments...).next();
    }

    /// The first column of the first row; 0 when it is null or there is none.
    template <typename... Arguments>
    std::int64_t integer(const char* sql, const Arguments&... arguments) {
        Rows rows = query(sql, arguments...);
        return rows.next() ? rows.take_integer() : 0;
    }

    /// The first column of the first row, as text or bytes.
    template <typename... Arguments>
    std::optional<std::string> text(const char* sql, const Arguments&... arguments) {
        Rows rows = query(sql, arguments...);
        return rows.next() ? rows.take_optional_string() : std::nullopt;
    }

    /// Several statements that take no argument.
    void run_script(const std::string& sql);
    std::int64_t last_row_id() const;
    /// Every write waits during a checkpoint, so each is kept short unless commits are long anyway.
    void checkpoint_in_small_steps();
    bool is_in_transaction() const;
    void rollback() noexcept;
    /// A killed process may have written a commit without syncing it. SQLite shows it as committed, so it has
    /// to reach the disk before it is delivered, or answered as a duplicate.
    void secure_recovered_commits();
    /// Copies the database, as the open transaction sees it, into an empty one. Reports pages as it goes.
    void copy_to(Connection& target,
                 const std::function<void(std::int64_t done, std::int64_t total)>& progress);

private:
    friend class Rows;

    sqlite3_stmt* prepared(const char* sql);
    [[noreturn]] void fail() const;

    sqlite3* handle_ = nullptr;
    int commits_since_checkpoint_ = 0;
    std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace reality::sqlite
