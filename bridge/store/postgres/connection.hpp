#pragma once

#include <deque>
#include <map>
#include <set>

#include "reality/bridge/store/sql.hpp"

struct pg_conn;
struct pg_result;

namespace reality::bridge::postgres {

/// An argument for `unnest` and `ANY`.
class Array {
public:
    static Array of_numbers(std::span<const std::int64_t> numbers) {
        Array array(SqlType::number);
        for (const std::int64_t number : numbers) array.add(number);
        return array;
    }

    explicit Array(SqlType item_type);

    void add(const SqlValue& item);
    operator SqlValue() const;

private:
    SqlType item_type_;
    std::uint32_t size_ = 0;
    std::string encoded_;
};

/// Rows that are gathered to be inserted by one statement, as an array for each column.
class Batch {
public:
    void add(std::span<const SqlValue> row);
    std::size_t size() const { return size_; }
    /// Does nothing when it is empty, and leaves it empty.
    void insert(SqlConnection& connection, std::string_view statement);

private:
    std::vector<Array> columns_;
    std::size_t size_ = 0;
};

/// With U+FFFD for what PostgreSQL's text cannot hold.
std::string storable_text(std::string_view text);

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
class Connection final : public SqlConnection {
public:
    Connection(std::string url, Role role);
    ~Connection() override;

    bool is_open() const { return handle_ != nullptr; }
    void open();
    void close() noexcept;
    /// How long an instance waits for the server before it gives the connection up.
    void limit_answers_to(std::int64_t wait_ms) { answer_ms_max_ = wait_ms; }

    Dialect dialect() const override { return Dialect::postgres; }
    Rows query_with(std::string_view sql, std::span<const SqlValue> arguments) override;
    void execute_with(std::string_view sql, std::span<const SqlValue> arguments) override;
    void insert_with(const Insertion& insertion, std::span<const SqlValue> row,
                     std::string_view key) override;
    void run_script(const std::string& sql) override;

    /// Queues a query, whose rows `answer` gives in their turn.
    template <typename... Arguments>
    void ask(std::string_view sql, const Arguments&... arguments) {
        send(sql, values_of(arguments...), Expected::rows);
    }
    Rows answer();

    /// Sends what is queued, without waiting for it.
    void dispatch();
    /// Waits until all that is queued has been done.
    void settle();

    /// The payloads that `LISTEN` has brought. Waits for one until the time is up or `stop_descriptor` is
    /// readable.
    std::vector<std::string> notifications(int wait_ms, int stop_descriptor);

private:
    enum class Expected { nothing, rows, end_of_batch };

    void connect();
    /// Outside the pipeline, and without preparing. Gives the first value of the last statement, if any.
    std::string run_simple(const std::string& sql);
    void refuse_shared_session();
    void send_gathered();
    void send(std::string_view sql, std::span<const SqlValue> arguments, Expected expected);
    const std::string& prepared(std::string_view sql, std::span<const SqlValue> arguments);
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
    StatementsByText<std::string> statements_;
    std::deque<Expected> expected_;
    std::deque<Rows> answers_;
    std::map<const Insertion*, Batch> gathered_;
    std::set<std::string, std::less<>> gathered_keys_;
};

}  // namespace reality::bridge::postgres
