#include "reality/bridge/store/postgres/session.hpp"

#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/codec/system/system.hpp"

namespace reality::bridge::postgres {
namespace {

// Meanwhile operations fail at once, rather than each waiting for a connection of its own.
constexpr std::int64_t reconnection_pause_ms = 250;
constexpr std::int64_t second_session_idle_ms_max = 2000;

}  // namespace

Session::Session(std::shared_ptr<Instance> instance, Rank rank)
    : cluster(
          instance, [this]() -> Connection& { return connection(); }, [this] { cache = {}; }),
      instance_(std::move(instance)),
      rank_(rank),
      connection_(instance_->url, instance_->role) {
    if (rank == Rank::second) return;
    // Migrating, or waiting for another instance to, may take longer than an instance waits.
    Connection patient(instance_->url, Role::tool);
    patient.open();
    prepare_schema(patient);
    connect();
}

Connection& Session::connection() {
    if (connection_.is_open() || is_writing_) return connection_;
    if (steady_clock_ms() < retry_at_ms_) throw StorageError(failure_);
    try {
        connect();
    } catch (const Error& error) {
        connection_.close();
        failure_ = error.what();
        retry_at_ms_ = steady_clock_ms() + reconnection_pause_ms;
        throw StorageError(failure_);
    }
    return connection_;
}

// Since the last session the store may have been restored, or migrated by a newer release.
void Session::connect() {
    cache = {};
    player_keys.clear();
    cluster.on_new_session();
    connection_.open();
    const auto holds = [&](std::int64_t lock) {
        return connection_.integer("SELECT pg_try_advisory_lock_shared($1::int, $2::int)", locks::lock_space,
                                   lock) != 0;
    };
    if (instance_->role == Role::instance &&
        (!holds(locks::in_use) || (rank_ == Rank::first && !holds(locks::present))))
        throw StorageError("the store is being restored, moved or compacted");
    if (read_schema(connection_) < latest_schema()) throw StorageError("the store's tables have gone");
    hash_key_ = connection_.text("SELECT hash_key FROM store").value_or("");
    hashing_keys_.emplace(connection_);
}

bool Session::try_to_connect() {
    // Nothing keeps the second session alive between bursts, or would notice its end.
    if (steady_clock_ms() - used_at_ms_ > second_session_idle_ms_max) connection_.close();
    try {
        connection();
    } catch (const StorageError&) {
        return false;
    }
    used_at_ms_ = steady_clock_ms();
    return true;
}

void Session::begin() {
    connection().execute("BEGIN");
    is_writing_ = true;
    cache = {};
}

void Session::commit() {
    cluster.before_commit();
    connection_.execute("COMMIT");
    connection_.settle();
    is_writing_ = false;
    cache = {};
    cluster.after_commit();
}

void Session::rollback() noexcept {
    is_writing_ = false;
    cache = {};
    cluster.on_rollback();
    try {
        connection_.execute("ROLLBACK");
        connection_.settle();
    } catch (const std::exception&) {
        connection_.close();
    }
}

const std::string& Session::hash_key() {
    connection();
    return hash_key_;
}

const std::string& Session::hashing_key(std::string_view tenant_id) {
    connection();
    return hashing_keys_.value().of(tenant_id);
}

}  // namespace reality::bridge::postgres
