#include "reality/bridge/store/postgres/database.hpp"

#include <utility>

#include "reality/bridge/store/postgres/fetcher.hpp"
#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/bridge/store/postgres/signal_table.hpp"

namespace reality::bridge::postgres {
namespace {

// Keeps the fetched dedupe keys true, and tells the other instances what is due.
class SharedSchedule final : public ScheduleTable {
public:
    SharedSchedule(Tables& tables, Session& session, SignalTable& signals)
        : ScheduleTable(tables, session.cache.scheduled_counts), session_(session), signals_(signals) {}

    void add(std::string_view tenant_id, const ScheduledSignal& scheduled) override {
        ScheduleTable::add(tenant_id, scheduled);
        session_.cache.dedupe_keys.erase({scheduled.player.value_or(0), scheduled.signal.dedupe_key});
        session_.cluster.outgoing().add_due_time(tenant_id, scheduled.due_at_ms);
    }

    void erase(std::string_view tenant_id, const ScheduledSignal& scheduled) override {
        ScheduleTable::erase(tenant_id, scheduled);
        session_.cache.dedupe_keys.erase({scheduled.player.value_or(0), scheduled.signal.dedupe_key});
    }

    void erase_all_of(const Player& player) override {
        ScheduleTable::erase_all_of(player);
        session_.cache.dedupe_keys.clear();
    }

    std::optional<std::string> find_id(const Player& player, std::string_view dedupe_key) override {
        return signals_.look_up(player.key, dedupe_key).scheduled_id;
    }

private:
    Session& session_;
    SignalTable& signals_;
};

class PostgresDatabase final : public SharedStore {
public:
    PostgresDatabase(std::shared_ptr<Instance> instance, Session::Rank rank)
        : session_(std::move(instance), rank) {}

    std::unique_ptr<Database> second_connection() override {
        return std::make_unique<PostgresDatabase>(session_.instance(), Session::Rank::second);
    }

    bool try_to_connect() override { return session_.try_to_connect(); }
    Connection& sql() override { return session_.connection(); }

    void flush() override {
        signals_.flush();
        session_.cache = {};
    }

    bool try_to_exclude_instances() override {
        return sql().integer("SELECT pg_try_advisory_lock($1::int, $2::int)", locks::lock_space,
                             locks::in_use) != 0;
    }

    std::string_view kind() const override { return "postgres"; }

    void begin_reads(const Footprint& footprint) override { fetcher_.fetch(footprint); }
    void end_reads() noexcept override { session_.cache = {}; }

    void begin() override { begin_within({}); }

    void begin_within(const Footprint& footprint) override {
        session_.begin();
        sql().execute(footprint.is_complete ? "SELECT pg_advisory_xact_lock_shared($1::int, $2::int)"
                                            : "SELECT pg_advisory_xact_lock($1::int, $2::int)",
                      locks::lock_space, locks::writing);
        locks_only_players_ = footprint.is_complete;
        fetcher_.fetch(footprint);
        sql().settle();
    }

    void commit() override {
        signals_.flush();
        session_.commit();
    }

    void rollback() noexcept override {
        signals_.discard();
        session_.rollback();
    }

    ScheduleTable& schedule() override { return schedule_; }
    ClusterTables* cluster() override { return &session_.cluster; }
    const std::string& hashing_key(std::string_view tenant_id) override {
        return session_.hashing_key(tenant_id);
    }

    std::optional<Player> find_player(std::string_view tenant_id, std::string_view id) override {
        const auto known = cache().player_keys.find(scoped_id(tenant_id, id));
        if (known == cache().player_keys.end()) return Tables::find_player(tenant_id, id);
        return known->second == 0 ? std::nullopt : find_player(known->second);
    }

    std::optional<Player> find_player(PlayerKey key) override {
        const auto known = cache().players.find(key);
        return known == cache().players.end() ? Tables::find_player(key) : known->second;
    }

    Player up_to_date(Player player) override {
        if (!session_.is_writing()) return player;
        if (locks_only_players_ && !cache().players.contains(player.key)) {
            // No footprint led here. Waiting out of order could deadlock, so a busy row fails the commit.
            Rows row = sql().query(select_players("WHERE key = $1 FOR NO KEY UPDATE NOWAIT"), player.key);
            if (row.next()) player = take_player(row);
        }
        return cache().remember(std::move(player));
    }

    std::optional<Player> find_player_named(std::string_view tenant_id, std::string_view name) override {
        const auto known = cache().named_keys.find(scoped_id(tenant_id, name));
        if (known == cache().named_keys.end()) return Tables::find_player_named(tenant_id, name);
        auto player = known->second == 0 ? std::nullopt : find_player(known->second);
        return player && player->name == name ? player : std::nullopt;
    }

    PlayerKey add_player(const Player& player) override {
        cache().player_keys.erase(scoped_id(player.tenant_id, player.id));
        cache().named_keys.erase(scoped_id(player.tenant_id, player.name.value_or("")));
        return Tables::add_player(player);
    }

    void update_player(const Player& player) override {
        Tables::update_player(player);
        signals_.forget_exempt_count(player.key);
        if (player.name)
            cache().named_keys.insert_or_assign(scoped_id(player.tenant_id, *player.name), player.key);
        if (player.revoked) session_.cluster.outgoing().lost_links.push_back(player.key);
        if (const auto known = cache().players.find(player.key); known != cache().players.end()) {
            const std::int64_t last_sequence = known->second.last_sequence;
            known->second = player;
            known->second.last_sequence = last_sequence;
        }
    }

    void record_exempt_count(const Player& player) override {
        if (!signals_.set_exempt_count(player.key, player.unacknowledged_exempt))
            return update_player(player);
        cache().players.at(player.key).unacknowledged_exempt = player.unacknowledged_exempt;
    }

    void erase_player(const Player& player) override {
        session_.player_keys.erase(scoped_id(player.tenant_id, player.id));
        flush();
        Tables::erase_player(player);
        session_.cluster.outgoing().lost_links.push_back(player.key);
    }

    std::optional<Capability> find_capability(std::string_view hash) override {
        const auto known = cache().capabilities.find(hash);
        return known == cache().capabilities.end() ? Tables::find_capability(hash) : known->second;
    }

    void put_capability(const Capability& capability) override {
        cache().capabilities.erase(capability.hash);
        Tables::put_capability(capability);
    }

    PlayerKey erase_capability(std::string_view hash) override {
        const PlayerKey player = Tables::erase_capability(hash);
        cache().capabilities.erase(std::string(hash));
        session_.cluster.outgoing().lost_links.push_back(player);
        return player;
    }

    bool is_token_revoked(std::string_view tenant_id, std::string_view revocation_id) override {
        std::string token = scoped_id(tenant_id, revocation_id);
        if (const auto known = cache().revocations.find(token); known != cache().revocations.end())
            return known->second;
        const bool is_revoked = Tables::is_token_revoked(tenant_id, revocation_id);
        if (session_.is_writing()) cache().revocations.emplace(std::move(token), is_revoked);
        return is_revoked;
    }

    void revoke_token(std::string_view tenant_id, std::string_view revocation_id) override {
        cache().revocations.clear();
        Tables::revoke_token(tenant_id, revocation_id);
    }

    std::optional<StoredSignal> find_signal(PlayerKey player, std::string_view dedupe_key) override {
        return signals_.look_up(player, dedupe_key).signal;
    }

    std::int64_t last_broadcast(std::string_view tenant_id) override {
        auto& known = cache().last_broadcasts;
        if (const auto found = known.find(tenant_id); found != known.end()) return found->second;
        const std::int64_t last = Tables::last_broadcast(tenant_id);
        if (session_.is_writing()) known.emplace(tenant_id, last);
        return last;
    }

    void add_broadcast(std::string_view tenant_id, const SignalContent& signal, bool is_retained) override {
        Tables::add_broadcast(tenant_id, signal, is_retained);
        ++cache().last_broadcasts.at(std::string(tenant_id));
        session_.cluster.outgoing().broadcasting.emplace(tenant_id);
    }

    void expect(const Lookups& lookups) override { fetcher_.fetch(lookups); }

    void expect_keys(const DedupeKeys& keys) override {
        signals_.ask_for_keys(keys);
        signals_.take_keys(keys);
    }

    void append_signal(const Player& player, StoredSignal signal) override {
        std::int64_t& last_sequence = last_sequence_of(player);
        if (signal.sequence != last_sequence + 1)
            throw std::logic_error("a signal was appended out of sequence");
        last_sequence = signal.sequence;
        signals_.append(player.key, std::move(signal));
    }

    std::vector<StoredSignal> read_signals(PlayerKey player, std::int64_t after,
                                           std::int64_t through) override {
        return signals_.read(player, after, through);
    }

    void skip_to(const Player& player, std::int64_t last_sequence) override {
        std::int64_t& reached = last_sequence_of(player);
        if (last_sequence <= reached) return;
        add_gap(player.key, {std::exchange(reached, last_sequence) + 1, last_sequence});
        signals_.skip_to(player.key, last_sequence);
    }

    void prune_signal(PlayerKey player, const StoredSignal& signal) override {
        signals_.remove(player, signal.sequence);
        Tables::prune_signal(player, signal);
    }

    std::int64_t forget_keys(PlayerKey player, std::int64_t before_ms, std::int64_t limit) override {
        cache().dedupe_keys.clear();
        return Tables::forget_keys(player, before_ms, limit);
    }

private:
    Cache& cache() { return session_.cache; }
    ConnectorTables::Fetched* fetched_connector_rows() override { return &cache().connector_rows; }
    RuleStateTable::Fetched* fetched_states() override { return &cache().states; }

    std::int64_t& last_sequence_of(const Player& player) {
        if (!cache().players.contains(player.key)) find_player(player.key);
        return cache().players.at(player.key).last_sequence;
    }

    Session session_;
    SignalTable signals_{session_};
    SharedSchedule schedule_{*this, session_, signals_};
    Fetcher fetcher_{*this, session_, signals_};
    bool locks_only_players_ = false;
};

}  // namespace

std::unique_ptr<SharedStore> open_database(const std::string& url, Role role) {
    return naming_source(describe_url(url), [&] {
        return std::make_unique<PostgresDatabase>(std::make_shared<Instance>(url, role),
                                                  Session::Rank::first);
    });
}

}  // namespace reality::bridge::postgres
