#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct pg_conn;
struct pg_result;

namespace reality::postgres {

/// Marks an argument as bytes rather than text. Whatever outsiders can spell freely is stored so, because
/// PostgreSQL's text holds neither NUL nor a lone surrogate.
struct Bytes {
    std::string_view bytes;
};

/// An argument, in PostgreSQL's binary form.
struct Value {
    Value(std::int64_t number);
    Value(bool flag);
    Value(std::string_view text);
    Value(const std::string& text) : Value(std::string_view(text)) {}
    Value(const char* text) : Value(std::string_view(text)) {}
    Value(Bytes bytes);

    template <typename T>
    Value(const std::optional<T>& value) : Value(value.value_or(T())) {
        is_null = !value;
    }

    unsigned type;
    std::string encoded;
    bool is_null = false;
};

/// An array argument of `std::int64_t`, `bool`, `std::string_view` or `Bytes`, for `unnest` and `ANY`.
class Column {
public:
    template <typename T>
    static Column of() {
        return Column(Value(T()).type);
    }

    void add(const Value& item);
    operator Value() const;

private:
    explicit Column(unsigned item_type) : item_type_(item_type) {}

    unsigned item_type_;
    std::uint32_t size_ = 0;
    std::string items_;
};

/// A statement's whole result. Columns are read left to right with `take`.
class Rows {
public:
    explicit Rows(pg_result* result);

    /// Moves to the next row; false after the last.
    bool next();

    /// 0 for null.
    std::int64_t take_integer();
    bool take_flag() { return take_integer() != 0; }
    /// Text or bytes.
    std::string take_string();
    std::optional<std::int64_t> take_optional_integer();
    std::optional<std::string> take_optional_string();

private:
    bool skip_null();

    std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
    int row_ = -1;
    int column_ = 0;
};

enum class Role {
    /// A running bridge. It gives up on a database that does not answer, and the database on it.
    instance,
    /// A command that works on the whole store, and takes as long as that takes.
    tool
};

bool is_url(std::string_view store_name);
/// `host:port/database`, for messages. Throws `Error`, quoting none of it, for a URL that cannot be read.
std::string describe_url(const std::string& url);

/// One session, pipelined: statements queue up, and travel together when an answer is needed.
///
/// Any failure throws `StorageError`, without the password, and ends the session with its transaction.
/// Every `sql` must be a literal: statements are remembered by its address, and data never enters it.
class Connection {
public:
    Connection(std::string url, Role role);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    bool is_open() const { return handle_ != nullptr; }
    void open();
    void close() noexcept;
    /// How long an instance waits for the server before it gives the connection up.
    void limit_answers_to(std::int64_t wait_ms) { answer_ms_max_ = wait_ms; }

    /// Queues a statement. Its failure is thrown by whichever call waits next.
    template <typename... Arguments>
    void execute(const char* sql, const Arguments&... arguments) {
        send(sql, {Value(arguments)...}, Expected::nothing);
    }

    void execute_with(const char* sql, std::span<const Value> arguments) {
        send_all(sql, arguments, Expected::nothing);
    }

    /// Queues a query, whose rows `answer` gives in their turn.
    template <typename... Arguments>
    void ask(const char* sql, const Arguments&... arguments) {
        send(sql, {Value(arguments)...}, Expected::rows);
    }
    Rows answer();

    template <typename... Arguments>
    Rows query(const char* sql, const Arguments&... arguments) {
        ask(sql, arguments...);
        return answer();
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

    /// Sends what is queued, without waiting for it.
    void dispatch();
    /// Waits until all that is queued has been done.
    void settle();
    /// Several statements that take no argument.
    void run_script(const std::string& sql);

    /// The payloads that `LISTEN` has brought. Waits for one until the time is up or `stop_descriptor` is
    /// readable.
    std::vector<std::string> notifications(int wait_ms, int stop_descriptor);

private:
    enum class Expected { nothing, rows, end_of_batch };

    void send(const char* sql, std::initializer_list<Value> arguments, Expected expected) {
        send_all(sql, {arguments.begin(), arguments.size()}, expected);
    }
    void send_all(const char* sql, std::span<const Value> arguments, Expected expected);
    const std::string& prepared(const char* sql, const std::vector<unsigned>& types);
    pg_result* next_result(std::int64_t deadline_ms);
    void exchange_bytes(std::int64_t deadline_ms);
    std::int64_t deadline() const;
    void check(int succeeded);
    [[noreturn]] void fail(std::string_view reason);
    [[noreturn]] void fail_on(pg_result* result);

    std::string url_;
    Role role_;
    /// Longer than any wait for a lock, so that only a silent server or network reaches it.
    std::int64_t answer_ms_max_ = 15'000;
    pg_conn* handle_ = nullptr;
    std::unordered_map<const char*, std::string> statements_;
    std::deque<Expected> expected_;
    std::deque<Rows> answers_;
};

}  // namespace reality::postgres
