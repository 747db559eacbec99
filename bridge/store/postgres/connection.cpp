#include "reality/bridge/store/postgres/connection.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <libpq-fe.h>
#include <poll.h>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/unicode.hpp"

namespace reality::bridge::postgres {
namespace {

constexpr int binary_format = 1;

// Bounds what a long transaction holds in memory.
constexpr std::size_t queued_statements_max = 2000;

constexpr std::string_view shared_session =
    "a pooler such as PgBouncer, in transaction or statement mode, passes this connection's session to other "
    "clients, and the bridge needs it for locks, LISTEN and prepared statements; connect to PostgreSQL "
    "itself, "
    "or set pool_mode = session";

// Plans are made once, when a table may still be empty, so the planner is told to use the indexes.
// `synchronous_commit` is set even where it is `on`, or a reload of the server's settings could lower it.
constexpr const char* session_settings = R"sql(
SET search_path = reality; SET default_transaction_isolation = 'read committed'; SET jit = off;
SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off;
SET client_min_messages = error;
SELECT set_config('synchronous_commit',
    CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
)sql";
// These free the locks and the lead of an instance that hangs, or whose machine has gone.
constexpr const char* instance_timeouts = R"sql(
SET idle_in_transaction_session_timeout = '5s'; SET idle_session_timeout = '10s';
SET lock_timeout = '10s'; SET statement_timeout = '14s'
)sql";
constexpr const char* tool_timeouts = R"sql(
SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0;
SET lock_timeout = 0; SET statement_timeout = 0
)sql";

void append_big_endian(std::string& out, std::uint64_t number, int bytes) {
    for (int shift = 8 * (bytes - 1); shift >= 0; shift -= 8) out += static_cast<char>(number >> shift);
}

// The numbers of bigint, boolean, text and bytea in `pg_type`, and of their arrays, by `SqlType`.
unsigned type_number(SqlType type, bool is_array) {
    constexpr std::array<unsigned, 5> items{20, 16, 25, 17, 17};
    constexpr std::array<unsigned, 5> arrays{1016, 1000, 1009, 1001, 1001};
    return (is_array ? arrays : items).at(static_cast<std::size_t>(type));
}

std::string binary_form(const SqlValue& value) {
    if (value.is_array) return std::string(value.bytes);
    // Stored text is well-formed, so what is mended here merely fails to match. Unmended, it would fail the
    // commit that it shares with others.
    if (value.type == SqlType::text) return storable_text(value.bytes);
    std::string encoded(value.bytes);
    if (value.type == SqlType::number) append_big_endian(encoded, value.number, 8);
    if (value.type == SqlType::flag) append_big_endian(encoded, value.number, 1);
    return encoded;
}

class Result final : public Rows::Cursor {
public:
    explicit Result(pg_result* result) : result_(result, PQclear) {}

    bool next() override { return ++row_ < PQntuples(result_.get()); }
    bool is_null(int column) override { return PQgetisnull(result_.get(), row_, column) != 0; }

    std::int64_t integer(int column) override {
        const std::string_view digits = bytes(column);
        std::uint64_t number = !digits.empty() && static_cast<signed char>(digits[0]) < 0 ? UINT64_MAX : 0;
        for (const char byte : digits) number = number << 8 | static_cast<unsigned char>(byte);
        return static_cast<std::int64_t>(number);
    }

    std::string_view bytes(int column) override {
        return {PQgetvalue(result_.get(), row_, column),
                static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
    }

private:
    std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
    int row_ = -1;
};

std::map<std::string, std::string> parts_of(const std::string& url) {
    // libpq would take the rest of such a password for the host or the database, and quote it.
    std::string_view rest = std::string_view(url).substr(url.find("//") + 2);
    if (const auto mark = rest.find_first_of("@/"); mark != std::string_view::npos && rest[mark] == '@')
        rest.remove_prefix(mark + 1);
    const bool is_ambiguous = rest.find('@') < rest.find('=');
    const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
        is_ambiguous ? nullptr : PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
    if (!options) {
        throw Error(
            "store: expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, with only libpq's parameters after "
            "a ?, and any @ / % of the password written as %40 %2F %25");
    }
    std::map<std::string, std::string> parts;
    for (const PQconninfoOption* option = options.get(); option->keyword; ++option) {
        if (option->val) parts[option->keyword] = option->val;
    }
    if (!std::ranges::all_of(parts["port"], [](char letter) { return is_digit(letter) || letter == ','; }))
        throw Error("store: the port in the PostgreSQL URL is no number");
    return parts;
}

}  // namespace

std::string storable_text(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return static_cast<signed char>(byte) > 0; }))
        return std::string(text);
    std::string mended(text);
    std::ranges::replace(mended, '\0', '\xFF');
    return replace_invalid_utf8(mended);
}

Array::Array(SqlType item_type) : item_type_(item_type) {
    // One dimension, which may hold nulls, of this type and size, counted from 1.
    for (const unsigned word : {1U, 1U, type_number(item_type, false), 0U, 1U})
        append_big_endian(encoded_, word, 4);
}

void Array::add(const SqlValue& item) {
    if (item.type != item_type_) throw std::logic_error("an array was given an item of another type");
    constexpr std::size_t size_place = 12;
    std::string size;
    append_big_endian(size, ++size_, 4);
    encoded_.replace(size_place, size.size(), size);
    const std::string bytes = item.is_null ? "" : binary_form(item);
    append_big_endian(encoded_, item.is_null ? UINT32_MAX : bytes.size(), 4);
    encoded_ += bytes;
}

Array::operator SqlValue() const {
    SqlValue array(Bytes{encoded_});
    array.type = item_type_;
    array.is_array = true;
    return array;
}

void Batch::add(std::span<const SqlValue> row) {
    for (std::size_t place = 0; place < row.size(); ++place)
        (size_ == 0 ? columns_.emplace_back(row[place].type) : columns_.at(place)).add(row[place]);
    ++size_;
}

void Batch::insert(SqlConnection& connection, std::string_view statement) {
    if (std::exchange(size_, 0) == 0) return;
    const std::vector<Array> columns = std::exchange(columns_, {});
    connection.execute_with(statement, std::vector<SqlValue>(columns.begin(), columns.end()));
}

bool is_url(std::string_view store_name) {
    return store_name.starts_with("postgres://") || store_name.starts_with("postgresql://");
}

std::string describe_url(const std::string& url) {
    auto parts = parts_of(url);
    return "postgres://" + parts["host"] + (parts["port"].empty() ? "" : ":") + parts["port"] + "/" +
           parts["dbname"];
}

Connection::Connection(std::string url, Role role) : url_(std::move(url)), role_(role) {
    parts_of(url_);
}

Connection::~Connection() {
    close();
}

void Connection::open() {
    connect();
    // First, so that our settings never stay behind in a session that other programs will get.
    refuse_shared_session();
    run_simple(std::string(session_settings) + (role_ == Role::instance ? instance_timeouts : tool_timeouts));
    check(PQenterPipelineMode(handle_));
}

void Connection::connect() {
    close();
    // The URL overrides what stands before it.
    const std::array<const char*, 6> keys{"connect_timeout", "target_session_attrs",
                                          "fallback_application_name", "dbname", "client_encoding"};
    const std::array<const char*, 6> values{"3", "read-write", "reality-bridge", url_.c_str(), "UTF8"};
    handle_ = PQconnectdbParams(keys.data(), values.data(), 1);
    check(PQstatus(handle_) == CONNECTION_OK ? 1 : 0);
    PQsetNoticeProcessor(
        handle_, [](void*, const char*) {}, nullptr);
    if (PQserverVersion(handle_) < 140'000) fail("the server is too old; version 14 or later is needed");
    check(PQsetnonblocking(handle_, 1) == 0 ? 1 : 0);
}

// A pooler gives its clients process ids of its own. Behind one we mark the session. If it is shared, the
// mark is soon missing here or shows on another connection: a quiet pool hands out the same session every
// time.
void Connection::refuse_shared_session() {
    if (run_simple("SELECT pg_backend_pid()") == std::to_string(PQbackendPID(handle_))) return;
    const std::string mark = to_hex(random_bytes(8));
    const std::string read_mark = "SELECT current_setting('reality.mark', true)";
    run_simple("SET reality.mark = '" + mark + "'");
    if (run_simple(read_mark) != mark) fail(shared_session);

    // Once for each pooler, as it takes a connection that a small pool can spare only at the start.
    static std::mutex mutex;
    static std::set<std::string> probed_urls;
    const std::lock_guard lock(mutex);
    if (probed_urls.contains(url_)) return;
    bool is_seen_elsewhere = false;
    try {
        Connection other(url_, Role::instance);
        other.limit_answers_to(3000);
        other.connect();
        is_seen_elsewhere = other.run_simple(read_mark) == mark;
    } catch (const StorageError&) {
        // A pool that shared sessions would have had this idle one to give.
    }
    if (is_seen_elsewhere || run_simple(read_mark) != mark) fail(shared_session);
    probed_urls.insert(url_);
}

void Connection::close() noexcept {
    PQfinish(std::exchange(handle_, nullptr));
    statements_.clear();
    expected_.clear();
    answers_.clear();
    gathered_.clear();
    gathered_keys_.clear();
}

const std::string& Connection::prepared(std::string_view sql, std::span<const SqlValue> arguments) {
    if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
    std::vector<unsigned> types;
    for (const SqlValue& argument : arguments) types.push_back(type_number(argument.type, argument.is_array));
    const auto& [text, name] = *statements_.emplace(sql, std::to_string(statements_.size() + 1)).first;
    check(PQsendPrepare(handle_, name.c_str(), text.c_str(), static_cast<int>(types.size()), types.data()));
    expected_.push_back(Expected::nothing);
    return name;
}

void Connection::send(std::string_view sql, std::span<const SqlValue> arguments, Expected expected) {
    if (!is_open()) fail("the connection was lost");
    send_gathered();
    std::vector<std::string> encoded;
    encoded.reserve(arguments.size());  // `values` points into it.
    std::vector<const char*> values;
    std::vector<int> sizes;
    for (const SqlValue& argument : arguments) {
        const std::string& bytes = encoded.emplace_back(binary_form(argument));
        values.push_back(argument.is_null ? nullptr : bytes.data());
        sizes.push_back(static_cast<int>(bytes.size()));
    }
    const std::vector<int> formats(arguments.size(), binary_format);
    check(PQsendQueryPrepared(handle_, prepared(sql, arguments).c_str(), static_cast<int>(arguments.size()),
                              values.data(), sizes.data(), formats.data(), binary_format));
    expected_.push_back(expected);
    if (expected_.size() >= queued_statements_max) settle();
}

Rows Connection::query_with(std::string_view sql, std::span<const SqlValue> arguments) {
    send(sql, arguments, Expected::rows);
    return answer();
}

void Connection::execute_with(std::string_view sql, std::span<const SqlValue> arguments) {
    send(sql, arguments, Expected::nothing);
}

void Connection::insert_with(const Insertion& insertion, std::span<const SqlValue> row,
                             std::string_view key) {
    if (!is_open()) fail("the connection was lost");
    if (gathered_keys_.contains(key) || gathered_[&insertion].size() >= queued_statements_max)
        send_gathered();
    if (!key.empty()) gathered_keys_.emplace(key);
    gathered_[&insertion].add(row);
}

void Connection::send_gathered() {
    gathered_keys_.clear();
    for (auto& [insertion, rows] : std::exchange(gathered_, {})) rows.insert(*this, insertion->of_many);
}

Rows Connection::answer() {
    if (answers_.empty()) settle();
    Rows rows = std::move(answers_.at(0));
    answers_.pop_front();
    return rows;
}

void Connection::dispatch() {
    if (!is_open()) fail("the connection was lost");
    send_gathered();
    if (expected_.empty() || expected_.back() == Expected::end_of_batch) return;
    check(PQpipelineSync(handle_));
    expected_.push_back(Expected::end_of_batch);
}

void Connection::settle() {
    dispatch();
    for (const std::int64_t deadline_ms = deadline(); !expected_.empty(); expected_.pop_front()) {
        pg_result* result = next_result(deadline_ms);
        Rows rows(std::make_unique<Result>(result));
        const ExecStatusType status = PQresultStatus(result);
        if (expected_.front() == Expected::end_of_batch && status == PGRES_PIPELINE_SYNC) continue;
        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) fail_on(result);
        if (expected_.front() == Expected::rows) answers_.push_back(std::move(rows));
        next_result(deadline_ms);  // Null ends each statement's results.
    }
}

void Connection::run_script(const std::string& sql) {
    settle();
    check(PQexitPipelineMode(handle_));
    run_simple(sql);
    check(PQenterPipelineMode(handle_));
}

std::string Connection::run_simple(const std::string& sql) {
    check(PQsendQuery(handle_, sql.c_str()));
    const std::int64_t deadline_ms = deadline();
    std::string value;
    while (pg_result* result = next_result(deadline_ms)) {
        Result rows(result);
        if (PQresultStatus(result) == PGRES_FATAL_ERROR) fail_on(result);
        value = rows.next() ? rows.bytes(0) : "";
    }
    return value;
}

std::vector<std::string> Connection::notifications(int wait_ms, int stop_descriptor) {
    std::vector<std::string> payloads;
    const auto take_arrived = [&] {
        while (PGnotify* notification = PQnotifies(handle_)) {
            payloads.emplace_back(notification->extra);
            PQfreemem(notification);
        }
    };
    take_arrived();
    if (!payloads.empty()) return payloads;
    std::array<pollfd, 2> watched{{{PQsocket(handle_), POLLIN}, {stop_descriptor, POLLIN}}};
    ::poll(watched.data(), watched.size(), wait_ms);
    check(PQconsumeInput(handle_));
    take_arrived();
    return payloads;
}

pg_result* Connection::next_result(std::int64_t deadline_ms) {
    while (PQisBusy(handle_) != 0) exchange_bytes(deadline_ms);
    return PQgetResult(handle_);
}

void Connection::exchange_bytes(std::int64_t deadline_ms) {
    const int unsent = PQflush(handle_);
    check(unsent >= 0 ? 1 : 0);
    // Flushing may have read the answer.
    if (PQisBusy(handle_) == 0) return;
    const std::int64_t left_ms = deadline_ms - steady_clock_ms();
    if (left_ms <= 0) fail("no answer within " + std::to_string(answer_ms_max_ / 1000) + " seconds");
    pollfd socket{PQsocket(handle_), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN)};
    ::poll(&socket, 1, static_cast<int>(std::min(left_ms, answer_ms_max_)));
    check(PQconsumeInput(handle_));
}

std::int64_t Connection::deadline() const {
    return role_ == Role::instance ? steady_clock_ms() + answer_ms_max_ : INT64_MAX;
}

void Connection::check(int succeeded) {
    if (succeeded == 0) fail(PQerrorMessage(handle_));
}

void Connection::fail_on(pg_result* result) {
    // A prepared statement that exists already, or has gone: a pooler's mode can change under a session.
    const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (state != nullptr && (std::string_view(state) == "42P05" || std::string_view(state) == "26000"))
        fail(shared_session);
    // The details are left out, since they quote the row.
    const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    fail(message ? message : PQerrorMessage(handle_));
}

void Connection::fail(std::string_view reason) {
    const std::string line(trim(reason.substr(0, reason.find('\n'))));
    close();
    throw StorageError("PostgreSQL: " + line);
}

}  // namespace reality::bridge::postgres
