#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "reality/codec/error.hpp"

// What a connection to SQLite and one to PostgreSQL have in common.
namespace reality::bridge {

/// The database failed: a full disk, an I/O error, a lock. Asking again may work.
class StorageError : public Error {
public:
    using Error::Error;
};

enum class Dialect { sqlite, postgres };
enum class SqlType { number, flag, text, bytes, raw_text };

struct Bytes {
    std::string_view bytes;
};

/// Text that outsiders spell freely. PostgreSQL stores it as bytes, since its text holds neither NUL nor a
/// lone surrogate.
struct RawText {
    std::string_view bytes;
};

/// An argument of a statement. It refers to its text and does not copy it.
struct SqlValue {
    SqlValue(std::int64_t value) : type(SqlType::number), number(value) {}
    SqlValue(int value) : SqlValue(std::int64_t{value}) {}
    SqlValue(bool value) : type(SqlType::flag), number(value ? 1 : 0) {}
    SqlValue(std::string_view text) : type(SqlType::text), bytes(text) {}
    SqlValue(const std::string& text) : SqlValue(std::string_view(text)) {}
    SqlValue(const char* text) : SqlValue(std::string_view(text)) {}
    SqlValue(Bytes value) : type(SqlType::bytes), bytes(value.bytes) {}
    SqlValue(RawText value) : type(SqlType::raw_text), bytes(value.bytes) {}
    /// Null.
    explicit SqlValue(SqlType of) : type(of), is_null(true) {}

    template <typename T>
    SqlValue(const std::optional<T>& value)
        : SqlValue(value ? SqlValue(*value) : SqlValue(SqlValue(T()).type)) {}

    SqlType type;
    bool is_null = false;
    /// `bytes` holds a `postgres::Array` of `type`.
    bool is_array = false;
    std::int64_t number = 0;
    std::string_view bytes;
};

inline SqlValue bytes_or_null(const std::optional<std::string>& bytes) {
    return bytes ? SqlValue(Bytes{*bytes}) : SqlValue(SqlType::bytes);
}

/// The result of a query. Each row's columns are taken from left to right.
class Rows {
public:
    class Cursor {
    public:
        virtual ~Cursor() = default;
        virtual bool next() = 0;
        virtual bool is_null(int column) = 0;
        virtual std::int64_t integer(int column) = 0;
        virtual std::string_view bytes(int column) = 0;
    };

    explicit Rows(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

    /// Moves to the next row; false after the last.
    bool next() {
        column_ = 0;
        return cursor_->next();
    }

    /// 0 for null.
    std::int64_t take_integer() { return cursor_->integer(column_++); }
    bool take_flag() { return take_integer() != 0; }
    /// Text or bytes; empty for null.
    std::string take_string() { return std::string(cursor_->bytes(column_++)); }
    std::optional<std::int64_t> take_optional_integer();
    std::optional<std::string> take_optional_string();

    /// What `take` makes of each row.
    template <typename Take>
    auto all(Take take) {
        std::vector<decltype(take(*this))> records;
        while (next()) records.push_back(take(*this));
        return records;
    }

    /// What `take` makes of the first row, if there is one.
    template <typename Take>
    auto first(Take take) {
        return next() ? std::optional(take(*this)) : std::nullopt;
    }

    /// The first column of each row.
    std::vector<std::int64_t> integers();
    std::vector<std::string> strings();

private:
    bool skip_null();

    std::unique_ptr<Cursor> cursor_;
    int column_ = 0;
};

/// One insertion in two forms: for a row of arguments, and for PostgreSQL with an array for each.
struct Insertion {
    /// `tail` follows the values, and may refer to `excluded`.
    Insertion(const std::string& into, std::size_t columns, const std::string& tail = "");

    std::string of_one;
    std::string of_many;
};

/// Statements name their arguments `$1`, `$2`… and stay prepared, so data never enters their text. Failures
/// throw `StorageError`.
class SqlConnection {
public:
    SqlConnection() = default;
    SqlConnection(const SqlConnection&) = delete;
    SqlConnection& operator=(const SqlConnection&) = delete;
    virtual ~SqlConnection() = default;

    virtual Dialect dialect() const = 0;
    virtual Rows query_with(std::string_view sql, std::span<const SqlValue> arguments) = 0;
    /// PostgreSQL only queues it, and a later call throws its failure.
    virtual void execute_with(std::string_view sql, std::span<const SqlValue> arguments) = 0;
    /// PostgreSQL gathers rows until some other statement comes. Two with the same `key` are never sent
    /// together.
    virtual void insert_with(const Insertion& insertion, std::span<const SqlValue> row,
                             std::string_view /*key*/) {
        execute_with(insertion.of_one, row);
    }
    /// Several statements that take no argument.
    virtual void run_script(const std::string& sql) = 0;

    template <typename... Arguments>
    Rows query(std::string_view sql, const Arguments&... arguments) {
        return query_with(sql, values_of(arguments...));
    }

    template <typename... Arguments>
    void execute(std::string_view sql, const Arguments&... arguments) {
        execute_with(sql, values_of(arguments...));
    }

    template <typename... Arguments>
    void insert(const Insertion& insertion, std::string_view key, const Arguments&... row) {
        insert_with(insertion, values_of(row...), key);
    }
    /// The first column of the first row; 0 when it is null or there is none.
    template <typename... Arguments>
    std::int64_t integer(std::string_view sql, const Arguments&... arguments) {
        Rows rows = query(sql, arguments...);
        return rows.next() ? rows.take_integer() : 0;
    }

    /// The first column of the first row, as text or bytes.
    template <typename... Arguments>
    std::optional<std::string> text(std::string_view sql, const Arguments&... arguments) {
        Rows rows = query(sql, arguments...);
        return rows.next() ? rows.take_optional_string() : std::nullopt;
    }

protected:
    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void;
    };
    template <typename Statement>
    using StatementsByText = std::unordered_map<std::string, Statement, TextHash, std::equal_to<>>;

    template <typename... Arguments>
    static std::array<SqlValue, sizeof...(Arguments)> values_of(const Arguments&... arguments) {
        return {SqlValue(arguments)...};
    }
};

/// `function($1), function($2), …`
std::string placeholders(std::size_t count, std::string_view function = "");

}  // namespace reality::bridge
