#include "reality/bridge/store/postgres/session.hpp"

#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/bridge/store/tables.hpp"
#include "reality/codec/system/system.hpp"

namespace reality::postgres {
namespace {

// Meanwhile operations fail at once, rather than each waiting for a connection of its own.
constexpr std::int64_t reconnection_pause_ms = 250;
constexpr std::int64_t second_lane_trust_ms = 2000;

}  // namespace

Session::Session(std::shared_ptr<Instance> instance, Lane lane)
    : cluster(
          instance, [this]() -> Connection& { return connection(); }, [this] { memo = {}; }),
      instance_(std::move(instance)),
      lane_(lane),
      connection_(instance_->url, instance_->role) {
    if (lane == Lane::second) return;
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
    memo = {};
    player_keys.clear();
    cluster.on_new_session();
    connection_.open();
    const auto holds = [&](std::int64_t lock) {
        return connection_.integer("SELECT pg_try_advisory_lock_shared($1::int, $2::int)", locks::lock_space,
                                   lock) != 0;
    };
    if (instance_->role == Role::instance &&
        (!holds(locks::in_use) || (lane_ == Lane::first && !holds(locks::present))))
        throw StorageError("the store is being restored, moved or compacted");
    if (read_schema(connection_) < latest_schema()) throw StorageError("the store's tables have gone");
    hash_key_ = connection_.text("SELECT hash_key FROM store").value_or("");
    sender_keys_.clear();
    Rows rows = connection_.query(
        "SELECT '', sender_key FROM store UNION ALL SELECT tenant_id, sender_key FROM sender_keys");
    while (rows.next()) {
        const std::string tenant_id = rows.take_string();
        sender_keys_[tenant_id] = rows.take_string();
    }
}

void Session::begin() {
    // Nothing keeps the second lane's session alive between bursts, or would notice its end.
    if (lane_ == Lane::second && steady_clock_ms() - committed_at_ms_ > second_lane_trust_ms)
        connection_.close();
    connection().execute("BEGIN");
    is_writing_ = true;
    memo = {};
}

void Session::commit() {
    cluster.before_commit();
    connection_.execute("COMMIT");
    connection_.settle();
    is_writing_ = false;
    memo = {};
    committed_at_ms_ = steady_clock_ms();
    cluster.after_commit();
}

void Session::rollback() noexcept {
    is_writing_ = false;
    memo = {};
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

const std::string& Session::sender_key(std::string_view tenant_id) {
    connection();
    const auto merged = sender_keys_.find(tenant_id);
    return merged == sender_keys_.end() ? sender_keys_.at("") : merged->second;
}

}  // namespace reality::postgres
