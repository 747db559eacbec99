#include "reality/bridge/store/postgres/cluster.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include <poll.h>

#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/field.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/platform/process/child.hpp"

namespace reality::bridge::postgres {
namespace {

// Also keeps the session from counting as idle.
constexpr int listener_ping_ms = 2000;
// The listener waits for no lock, so silence soon means a dead connection.
constexpr int listener_answer_ms_max = 3000;
constexpr int listener_retry_ms = 500;
constexpr std::int64_t trimming_interval_ms = 5000;
constexpr std::int64_t counting_interval_ms = 2000;

bool has_content(const Changes& changes) {
    return !changes.last_sequences.empty() || !changes.lost_links.empty() || !changes.due_times.empty() ||
           !changes.broadcasting.empty() || !changes.acting.empty() || !changes.usage.empty() ||
           changes.has_new_settings;
}

std::string changes_text(const Changes& changes, const std::string& instance_id) {
    JsonArray sequences;
    for (const auto& [player, sequence] : changes.last_sequences)
        sequences.insert(sequences.end(), {player, sequence});
    JsonObject due;
    for (const auto& [tenant_id, due_at_ms] : changes.due_times) due.set(tenant_id, due_at_ms);
    JsonArray usage;
    for (const auto& [what, count] : changes.usage) {
        const auto& [allowance, tenant_id, key] = what;
        usage.emplace_back(JsonArray{static_cast<int>(allowance), tenant_id, to_hex(key), count});
    }
    JsonObject content{{"instance", instance_id}};
    content.set("sequences", std::move(sequences));
    content.set("lostLinks", Json::array_of(changes.lost_links));
    content.set("due", std::move(due));
    content.set("broadcasting", Json::array_of(changes.broadcasting));
    if (!changes.acting.empty()) content.set("acting", Json::array_of(changes.acting));
    content.set("settings", changes.has_new_settings);
    content.set("usage", std::move(usage));
    return compact_json(std::move(content));
}

void add_changes(Changes& changes, const Json& content, bool is_own) {
    const auto number = [](const Json& json) { return json.integer().value_or(0); };
    if (content["settings"] == true) changes.has_new_settings = true;
    const JsonArray& sequences = content["sequences"].as_array();
    for (std::size_t at = 0; at + 1 < sequences.size(); at += 2) {
        std::int64_t& last = changes.last_sequences[number(sequences[at])];
        last = std::max(last, number(sequences[at + 1]));
    }
    for (const Json& player : content["lostLinks"].as_array()) changes.lost_links.push_back(number(player));
    for (const auto& [tenant_id, due] : content["due"].as_object())
        changes.add_due_time(tenant_id, number(due));
    for (const Json& tenant_id : content["broadcasting"].as_array())
        changes.broadcasting.emplace(tenant_id.text());
    for (const std::string& connector : Field(content)["acting"].strings()) changes.acting.insert(connector);
    if (is_own) return;  // This instance counted its own usage as it happened.
    for (const Json& entry : content["usage"].as_array()) {
        const JsonArray& parts = entry.as_array();
        changes.usage[{static_cast<Allowance>(number(parts.at(0))), parts.at(1).as_string(),
                       from_hex(parts.at(2).text()).value_or("")}] += number(parts.at(3));
    }
}

}  // namespace

// A session of its own, since PostgreSQL holds a notification back while its listener is in a transaction.
class Cluster::Listener {
public:
    Listener(const std::string& url, std::string instance_id, std::function<void()> wake)
        : connection_(url, Role::instance),
          instance_id_(std::move(instance_id)),
          wake_(std::move(wake)),
          thread_([this] { run(); }) {}

    ~Listener() {
        stop_.writer = Descriptor();
        thread_.join();
    }

private:
    bool stops_within(int wait_ms) const {
        pollfd stop{stop_.reader.number(), POLLIN};
        return ::poll(&stop, 1, wait_ms) > 0;
    }

    void run() {
        connection_.limit_answers_to(listener_answer_ms_max);
        do {
            try {
                listen();
            } catch (const StorageError&) {
                continue;  // The store's own session reports an outage.
            }
        } while (!stops_within(listener_retry_ms));
    }

    void listen() {
        connection_.open();
        connection_.run_script("LISTEN reality");
        wake_();
        for (std::int64_t ping_at_ms = 0; !stops_within(0);) {
            if (steady_clock_ms() >= ping_at_ms) {
                connection_.integer("SELECT 1");
                ping_at_ms = steady_clock_ms() + listener_ping_ms;
            }
            const auto authors = connection_.notifications(listener_ping_ms, stop_.reader.number());
            if (std::ranges::count(authors, instance_id_) < std::ssize(authors)) wake_();
        }
    }

    Connection connection_;
    std::string instance_id_;
    std::function<void()> wake_;
    process::Pipe stop_ = process::Pipe::open();
    std::thread thread_;
};

Instance::Instance(std::string store_url, Role its_role)
    : url(std::move(store_url)), role(its_role), id(to_hex(random_bytes(8))) {}

Cluster::Cluster(std::shared_ptr<Instance> instance, std::function<Connection&()> connect,
                 std::function<void()> on_changes)
    : instance_(std::move(instance)), connect_(std::move(connect)), on_changes_(std::move(on_changes)) {}

Cluster::~Cluster() = default;

void Cluster::before_commit() {
    if (!has_content(outgoing_)) return;
    connect_().execute("INSERT INTO news (author, content) VALUES ($1, $2)", author_,
                       Bytes{changes_text(std::exchange(outgoing_, {}), instance_->id)});
    should_notify_ = !instance_->is_alone;
}

// Inside the transaction, NOTIFY would make every commit of the database wait for this one's sync.
void Cluster::after_commit() noexcept try {
    if (!std::exchange(should_notify_, false)) return;
    connect_().execute("SELECT pg_notify('reality', $1), set_config('synchronous_commit', 'off', true)",
                       instance_->id);
    connect_().dispatch();
} catch (const std::exception&) {
    return;
}

void Cluster::on_new_session() {
    author_ = to_hex(random_bytes(8));
    instance_->is_alone = false;
    counted_at_ms_ = steady_clock_ms();
    snapshot_.reset();
    led_tenants_.clear();
}

void Cluster::listen(std::function<void()> wake) {
    listener_ = wake ? std::make_unique<Listener>(instance_->url, instance_->id, std::move(wake)) : nullptr;
}

Changes Cluster::read_changes() {
    Connection& connection = connect_();
    on_changes_();
    // A session ends long before a minute has passed without a reading, so no unread row is lost here.
    if (!led_tenants_.empty() && steady_clock_ms() - trimmed_at_ms_ > trimming_interval_ms) {
        trimmed_at_ms_ = steady_clock_ms();
        connection.execute(
            R"sql(
            DELETE FROM news WHERE transaction = ANY (ARRAY(SELECT transaction FROM news
            WHERE at < now() - interval '1 minute' LIMIT 50000 FOR UPDATE SKIP LOCKED)))sql");
    }
    if (steady_clock_ms() - counted_at_ms_ > counting_interval_ms) count_instances();
    Changes changes{.is_incomplete = !snapshot_};
    Rows rows = connection.query(
        R"sql(
        SELECT true, convert_to(pg_current_snapshot()::text, 'UTF8')
        UNION ALL SELECT false, content FROM news
        WHERE transaction >= pg_snapshot_xmax($1::pg_snapshot) AND author <> $2
        UNION ALL SELECT false, content FROM news
        WHERE transaction = ANY (ARRAY(SELECT pg_snapshot_xip($1::pg_snapshot))) AND author <> $2)sql",
        snapshot_, author_);
    while (rows.next()) {
        if (rows.take_flag()) {
            snapshot_ = rows.take_string();
        } else {
            const Json content = parse_json(rows.take_string());
            const bool is_own = content["instance"] == instance_->id;
            add_changes(changes, content, is_own);
            if (!is_own) instance_->is_alone = false;
        }
    }
    return changes;
}

void Cluster::count_instances() {
    counted_at_ms_ = steady_clock_ms();
    instance_->is_alone = connect_().integer(
                              R"sql(
            SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = $1::int::oid
              AND objid = $2::int::oid AND objsubid = 2 AND pid <> pg_backend_pid()
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))sql",
                              locks::lock_space, locks::present) == 0;
}

void Cluster::note_usage(Allowance allowance, std::string_view tenant_id, std::string_view key) {
    ++outgoing_.usage[{allowance, std::string(tenant_id), std::string(key)}];
}

// The database's clock judges the lease, since the instances' may differ.
bool Cluster::renew_lease(std::string_view tenant_id, std::string_view sources) {
    Connection& connection = connect_();
    // It also sweeps up after instances that have died.
    Rows lapsed = connection.query(R"sql(
        DELETE FROM leases WHERE holder = ANY (ARRAY(
            SELECT holder FROM leases WHERE until < now() FOR UPDATE SKIP LOCKED)) RETURNING holder)sql");
    for (const std::string& gone : lapsed.strings())
        connection.execute("DELETE FROM presence WHERE holder = $1", gone);
    // Only a row that was updated has an `xmax`.
    return connection.integer(R"sql(
        INSERT INTO leases VALUES ($1, $2, now() + $3 * interval '1 millisecond', $4)
        ON CONFLICT (holder) DO UPDATE SET until = excluded.until, sources = $4 RETURNING xmax <> 0)sql",
                              holder(tenant_id), tenant_id, presence_lease_ms, RawText{sources}) != 0;
}

std::vector<std::string> Cluster::sources_elsewhere(std::string_view tenant_id) {
    return connect_()
        .query("SELECT sources FROM leases WHERE tenant_id = $1 AND holder <> $2 AND until > now()",
               tenant_id, holder(tenant_id))
        .strings();
}

void Cluster::add_presence(std::string_view tenant_id, std::span<const PlayerKey> players) {
    connect_().execute("INSERT INTO presence SELECT unnest($1), $2 ON CONFLICT DO NOTHING",
                       Array::of_numbers(players), holder(tenant_id));
}

void Cluster::erase_presence(std::string_view tenant_id, std::span<const PlayerKey> players) {
    connect_().execute("DELETE FROM presence WHERE player = ANY ($1) AND holder = $2",
                       Array::of_numbers(players), holder(tenant_id));
}

bool Cluster::is_connected_elsewhere(std::string_view tenant_id, PlayerKey player) {
    return connect_().integer(
               "SELECT 1 FROM presence JOIN leases USING (holder) WHERE player = $1 AND holder <> $2 AND "
               "until > now()",
               player, holder(tenant_id)) != 0;
}

std::vector<PlayerKey> Cluster::connected_elsewhere(std::string_view tenant_id) {
    Rows rows = connect_().query(
        "SELECT player FROM presence JOIN leases USING (holder) WHERE tenant_id = $1 AND holder <> $2 AND "
        "until > now()",
        tenant_id, holder(tenant_id));
    return rows.integers();
}

bool Cluster::leads(std::string_view tenant_id) {
    Connection& connection = connect_();
    if (led_tenants_.contains(tenant_id)) return true;
    const bool won = connection.integer("SELECT pg_try_advisory_lock(hashtextextended($1, $2))", tenant_id,
                                        locks::lock_space) != 0;
    if (won) led_tenants_.emplace(tenant_id);
    return won;
}

std::optional<SharedSettings> Cluster::find_settings(std::string_view tenant_id,
                                                     std::int64_t known_revision) {
    Rows row = connect_().query(
        R"sql(
        SELECT revision, digest, CASE WHEN revision > $2 THEN sealed END FROM shared_settings
        WHERE tenant_id = $1)sql",
        tenant_id, known_revision);
    if (!row.next()) return std::nullopt;
    return SharedSettings{row.take_integer(), row.take_string(), row.take_string()};
}

void Cluster::offer_settings(std::string_view tenant_id, const SharedSettings& settings) {
    connect_().execute(
        R"sql(
        INSERT INTO shared_settings VALUES ($1, $2, $3, $4) ON CONFLICT (tenant_id) DO UPDATE
        SET revision = $2, digest = $3, sealed = $4 WHERE shared_settings.revision < $2)sql",
        tenant_id, settings.revision, Bytes{settings.digest}, Bytes{settings.sealed});
    outgoing_.has_new_settings = true;
}

}  // namespace reality::bridge::postgres
