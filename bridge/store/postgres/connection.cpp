#include "reality/bridge/store/postgres/connection.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <libpq-fe.h>
#include <poll.h>

#include "reality/bridge/store/tables.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/unicode.hpp"

namespace reality::postgres {
namespace {

constexpr unsigned bool_type = 16;
constexpr unsigned bytea_type = 17;
constexpr unsigned bigint_type = 20;
constexpr unsigned text_type = 25;
constexpr int binary_format = 1;

// Bounds what a long transaction holds in memory.
constexpr std::size_t queued_statements_max = 2000;

// Plans are made once, when a table may still be empty, so the planner is told to use the indexes.
constexpr const char* session_settings = R"sql(
SET search_path = reality; SET default_transaction_isolation = 'read committed'; SET jit = off;
SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off;
SET client_min_messages = error;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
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

unsigned array_type_of(unsigned item_type) {
    switch (item_type) {
        case bool_type: return 1000;
        case bytea_type: return 1001;
        case bigint_type: return 1016;
        default: return 1009;
    }
}

// Stored text is always well-formed, so what is mended here merely fails to match; unmended, it would fail
// the commit that it shares with others.
std::string storable(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return static_cast<signed char>(byte) > 0; }))
        return std::string(text);
    std::string mended;
    while (!text.empty()) {
        const char32_t code_point = take_code_point(text);
        append_utf8(mended, code_point == 0 || is_surrogate(code_point) ? U'\uFFFD' : code_point);
    }
    return mended;
}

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

Value::Value(std::int64_t number) : type(bigint_type) {
    append_big_endian(encoded, number, 8);
}
Value::Value(bool flag) : type(bool_type), encoded(1, flag ? '\1' : '\0') {}
Value::Value(std::string_view text) : type(text_type), encoded(storable(text)) {}
Value::Value(Bytes bytes) : type(bytea_type), encoded(bytes.bytes) {}

void Column::add(const Value& item) {
    if (item.type != item_type_) throw std::logic_error("a column was given an item of another type");
    ++size_;
    append_big_endian(items_, item.is_null ? UINT32_MAX : item.encoded.size(), 4);
    if (!item.is_null) items_ += item.encoded;
}

Column::operator Value() const {
    Value array(Bytes{});
    array.type = array_type_of(item_type_);
    // One dimension, which may hold nulls, of this type and size, counted from 1.
    for (const unsigned word : {1U, 1U, item_type_, size_, 1U}) append_big_endian(array.encoded, word, 4);
    array.encoded += items_;
    return array;
}

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

bool Rows::next() {
    column_ = 0;
    return ++row_ < PQntuples(result_.get());
}

std::int64_t Rows::take_integer() {
    const std::string bytes = take_string();
    std::uint64_t number = !bytes.empty() && static_cast<signed char>(bytes[0]) < 0 ? UINT64_MAX : 0;
    for (const char byte : bytes) number = number << 8 | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(number);
}

std::string Rows::take_string() {
    const int column = column_++;
    return {PQgetvalue(result_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(result_.get(), row_, column))};
}

bool Rows::skip_null() {
    const bool is_null = PQgetisnull(result_.get(), row_, column_) != 0;
    if (is_null) ++column_;
    return is_null;
}

std::optional<std::int64_t> Rows::take_optional_integer() {
    return skip_null() ? std::nullopt : std::optional(take_integer());
}

std::optional<std::string> Rows::take_optional_string() {
    return skip_null() ? std::nullopt : std::optional(take_string());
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
    check(PQsetnonblocking(handle_, 1) == 0 ? PQenterPipelineMode(handle_) : 0);
    run_script(std::string(session_settings) + (role_ == Role::instance ? instance_timeouts : tool_timeouts));
}

void Connection::close() noexcept {
    PQfinish(std::exchange(handle_, nullptr));
    statements_.clear();
    expected_.clear();
    answers_.clear();
}

const std::string& Connection::prepared(const char* sql, const std::vector<unsigned>& types) {
    const auto [statement, is_new] = statements_.try_emplace(sql);
    if (is_new) {
        statement->second = std::to_string(statements_.size());
        check(PQsendPrepare(handle_, statement->second.c_str(), sql, static_cast<int>(types.size()),
                            types.data()));
        expected_.push_back(Expected::nothing);
    }
    return statement->second;
}

void Connection::send_all(const char* sql, std::span<const Value> arguments, Expected expected) {
    if (!is_open()) fail("the connection was lost");
    std::vector<unsigned> types;
    std::vector<const char*> values;
    std::vector<int> sizes;
    for (const Value& argument : arguments) {
        types.push_back(argument.type);
        values.push_back(argument.is_null ? nullptr : argument.encoded.data());
        sizes.push_back(static_cast<int>(argument.encoded.size()));
    }
    const std::vector<int> formats(arguments.size(), binary_format);
    check(PQsendQueryPrepared(handle_, prepared(sql, types).c_str(), static_cast<int>(arguments.size()),
                              values.data(), sizes.data(), formats.data(), binary_format));
    expected_.push_back(expected);
    if (expected_.size() >= queued_statements_max) settle();
}

Rows Connection::answer() {
    if (answers_.empty()) settle();
    Rows rows = std::move(answers_.at(0));
    answers_.pop_front();
    return rows;
}

void Connection::dispatch() {
    if (!is_open()) fail("the connection was lost");
    if (expected_.empty() || expected_.back() == Expected::end_of_batch) return;
    check(PQpipelineSync(handle_));
    expected_.push_back(Expected::end_of_batch);
}

void Connection::settle() {
    dispatch();
    for (const std::int64_t deadline_ms = deadline(); !expected_.empty(); expected_.pop_front()) {
        pg_result* result = next_result(deadline_ms);
        Rows rows(result);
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
    check(PQsendQuery(handle_, sql.c_str()));
    const std::int64_t deadline_ms = deadline();
    while (pg_result* result = next_result(deadline_ms)) {
        const Rows owner(result);
        if (PQresultStatus(result) == PGRES_FATAL_ERROR) fail_on(result);
    }
    check(PQenterPipelineMode(handle_));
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
    // The details are left out, since they quote the row.
    const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    fail(message ? message : PQerrorMessage(handle_));
}

void Connection::fail(std::string_view reason) {
    const std::string line(trim(reason.substr(0, reason.find('\n'))));
    close();
    throw StorageError("PostgreSQL: " + line);
}

}  // namespace reality::postgres
