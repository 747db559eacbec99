#include "reality/bridge/store/postgres/database.hpp"

#include <utility>

#include "reality/bridge/store/postgres/connector_tables.hpp"
#include "reality/bridge/store/postgres/listing_tables.hpp"
#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/bridge/store/rows.hpp"

namespace reality::postgres {
namespace {

class PostgresDatabase final : public SharedStore {
public:
    PostgresDatabase(std::shared_ptr<Instance> instance, Session::Lane lane)
        : session_(std::move(instance), lane) {}

    std::unique_ptr<Database> second_lane() override {
        return std::make_unique<PostgresDatabase>(session_.instance(), Session::Lane::second);
    }

    Connection& connection() override {
        signals_.flush();
        session_.memo = {};
        return sql();
    }

    bool try_to_exclude_instances() override {
        return sql().integer("SELECT pg_try_advisory_lock($1::int, $2::int)", locks::lock_space,
                             locks::in_use) != 0;
    }

    std::string_view kind() const override { return "postgres"; }

    void begin_reads(const Footprint& footprint) override { fetch(footprint); }
    void end_reads() noexcept override { session_.memo = {}; }

    void begin() override { begin_within({}); }

    void begin_within(const Footprint& footprint) override {
        session_.begin();
        sql().execute(footprint.is_complete ? "SELECT pg_advisory_xact_lock_shared($1::int, $2::int)"
                                            : "SELECT pg_advisory_xact_lock($1::int, $2::int)",
                      locks::lock_space, locks::writing);
        fetch(footprint);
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

    ConnectorTables& connectors() override { return *connectors_; }
    ListingTables& listings() override { return *listings_; }
    ScheduleTables& schedule() override { return *schedule_; }
    ClusterTables* cluster() override { return &session_.cluster; }

    void touch() override { sql().execute("UPDATE store SET touches = touches + 1"); }

    std::optional<Player> find_player(std::string_view tenant_id, std::string_view id) override {
        const auto known = memo().player_keys.find(scoped_id(tenant_id, id));
        if (known != memo().player_keys.end())
            return known->second == 0 ? std::nullopt : find_player(known->second);
        return player_in(
            sql().query("SELECT * FROM players WHERE id = $1 AND tenant_id = $2", id, tenant_id));
    }

    std::optional<Player> find_player(PlayerKey key) override {
        if (const auto known = memo().players.find(key); known != memo().players.end()) return known->second;
        return player_in(sql().query("SELECT * FROM players WHERE key = $1", key));
    }

    std::optional<Player> find_player_named(std::string_view tenant_id, std::string_view name) override {
        return player_in(
            sql().query("SELECT * FROM players WHERE name = $1 AND tenant_id = $2", name, tenant_id));
    }

    std::optional<Player> player_after(PlayerKey key) override {
        return player_in(sql().query("SELECT * FROM players WHERE key > $1 ORDER BY key LIMIT 1", key));
    }

    std::vector<Player> players_of(std::string_view tenant_id, PlayerKey after, std::int64_t limit) override {
        // The concatenation keeps the planner on the primary key.
        return take_all(
            sql().query("SELECT * FROM players WHERE key > $1 AND tenant_id || '' = $2 ORDER BY key LIMIT $3",
                        after, tenant_id, limit),
            take_player);
    }

    PlayerKey add_player(const Player& player) override {
        memo().player_keys.erase(scoped_id(player.tenant_id, player.id));
        return sql().integer(
            "INSERT INTO players VALUES (DEFAULT, $1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING key",
            player.tenant_id, player.id, player.game_id, player.session_id, player.name, player.origin,
            player.created_at_ms, player.revoked, player.acknowledged);
    }

    void update_player(const Player& player) override {
        sql().execute(
            "UPDATE players SET name = $1, origin = $2, revoked = $3, acknowledged = $4, "
            "unacknowledged_broadcasts = $5, pruned_through = $6, restored_sequence = $7 WHERE key = $8",
            player.name, player.origin, player.revoked, player.acknowledged, player.unacknowledged_broadcasts,
            player.pruned_through, player.restored_sequence, player.key);
        if (player.revoked) session_.cluster.outgoing().lost_links.push_back(player.key);
        if (const auto known = memo().players.find(player.key); known != memo().players.end()) {
            const std::int64_t last_sequence = known->second.last_sequence;
            known->second = player;
            known->second.last_sequence = last_sequence;
        }
    }

    void erase_player(const Player& player) override {
        session_.player_keys.erase(scoped_id(player.tenant_id, player.id));
        Connection& erasing = connection();
        for (const char* statement :
             {"DELETE FROM signals WHERE player = $1", "DELETE FROM gaps WHERE player = $1",
              "DELETE FROM pruned_keys WHERE player = $1", "DELETE FROM capabilities WHERE player = $1",
              "DELETE FROM pairings WHERE player = $1", "DELETE FROM senders WHERE player = $1",
              "DELETE FROM scheduled WHERE player = $1", "DELETE FROM players WHERE key = $1"})
            erasing.execute(statement, player.key);
        erasing.execute("DELETE FROM history WHERE tenant_id = $1 AND player_id = $2", player.tenant_id,
                        player.id);
        session_.cluster.outgoing().lost_links.push_back(player.key);
    }

    std::optional<Capability> find_capability(std::string_view hash) override {
        if (const auto known = memo().capabilities.find(hash); known != memo().capabilities.end())
            return known->second;
        return take_first(sql().query("SELECT * FROM capabilities WHERE hash = $1", Bytes{hash}),
                          take_capability);
    }

    std::vector<Capability> capabilities_of(PlayerKey player) override {
        if (const auto known = memo().capabilities_by_player.find(player);
            known != memo().capabilities_by_player.end())
            return known->second;
        return take_all(
            sql().query("SELECT * FROM capabilities WHERE player = $1 ORDER BY expires_at", player),
            take_capability);
    }

    void put_capability(const Capability& capability) override {
        forget_capability(capability.hash, capability.player);
        sql().execute(
            "INSERT INTO capabilities VALUES ($1, $2, $3, $4) ON CONFLICT (hash) DO UPDATE SET expires_at = "
            "$4",
            Bytes{capability.hash}, capability.player, capability.issued_at_ms, capability.expires_at_ms);
    }

    void erase_capability(std::string_view hash) override {
        const PlayerKey player =
            sql().integer("DELETE FROM capabilities WHERE hash = $1 RETURNING player", Bytes{hash});
        forget_capability(hash, player);
        session_.cluster.outgoing().lost_links.push_back(player);
    }

    std::optional<PairingCode> find_pairing(std::string_view tenant_id, std::string_view code) override {
        return take_first(
            sql().query("SELECT * FROM pairings WHERE code = $1 AND tenant_id = $2", code, tenant_id),
            take_pairing);
    }

    void put_pairing(const PairingCode& pairing) override {
        sql().execute("DELETE FROM pairings WHERE code = $1 AND tenant_id = $2", pairing.code,
                      pairing.tenant_id);
        sql().execute(
            "INSERT INTO pairings VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)", pairing.tenant_id,
            pairing.code, pairing.expires_at_ms, pairing.origin, pairing.claim_hash, pairing.is_link_code,
            pairing.confirmed, pairing.claimed, pairing.player,
            pairing.capability_hash ? std::optional(Bytes{*pairing.capability_hash}) : std::nullopt);
    }

    void erase_expired_pairings(std::int64_t now_ms) override {
        sql().execute("DELETE FROM pairings WHERE expires_at < $1", now_ms);
    }

    std::int64_t count_pairing_codes(std::string_view tenant_id, std::int64_t now_ms) override {
        return sql().integer(
            "SELECT count(*) FROM pairings WHERE tenant_id = $1 AND NOT is_link_code AND expires_at >= $2",
            tenant_id, now_ms);
    }

    std::int64_t count_link_codes(PlayerKey player, std::int64_t now_ms) override {
        return sql().integer(
            "SELECT count(*) FROM pairings WHERE player = $1 AND is_link_code AND expires_at + 0 >= $2",
            player, now_ms);
    }

    bool is_token_revoked(std::string_view tenant_id, std::string_view revocation_id) override {
        std::string token = scoped_id(tenant_id, revocation_id);
        if (const auto known = memo().revocations.find(token); known != memo().revocations.end())
            return known->second;
        const bool is_revoked =
            sql().integer("SELECT 1 FROM revoked_tokens WHERE tenant_id = $1 AND revocation_id = $2",
                          tenant_id, revocation_id) != 0;
        if (session_.is_writing()) memo().revocations.emplace(std::move(token), is_revoked);
        return is_revoked;
    }

    void revoke_token(std::string_view tenant_id, std::string_view revocation_id) override {
        memo().revocations.clear();
        sql().execute("INSERT INTO revoked_tokens VALUES ($1, $2) ON CONFLICT DO NOTHING", tenant_id,
                      revocation_id);
    }

    std::optional<StoredSignal> find_signal(PlayerKey player, std::string_view dedupe_key) override {
        return signals_.look_up(player, dedupe_key).signal;
    }

    void expect_recipients(const std::vector<PlayerKey>& players, std::string_view dedupe_key) override {
        auto keys = Column::of<std::int64_t>();
        SignalTable::Keys dedupe_keys;
        for (const PlayerKey player : players) {
            keys.add(player);
            dedupe_keys.emplace_back(player, dedupe_key);
            memo().capabilities_by_player[player].clear();
        }
        sql().ask("SELECT * FROM players WHERE key = ANY ($1)", keys);
        sql().ask("SELECT * FROM capabilities WHERE player = ANY ($1) ORDER BY expires_at", keys);
        signals_.ask_for_keys(dedupe_keys);
        for (Rows rows = sql().answer(); rows.next();) remember(take_player(rows));
        for (Capability& capability : take_all(sql().answer(), take_capability))
            memo().capabilities_by_player[capability.player].push_back(std::move(capability));
        signals_.take_keys(dedupe_keys);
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
        if (last_sequence > reached)
            signals_.skip(player.key, {std::exchange(reached, last_sequence) + 1, last_sequence});
    }

    std::vector<Gap> gaps_of(PlayerKey player, std::int64_t after, std::int64_t through) override {
        return signals_.gaps(player, after, through);
    }

    void prune_signal(PlayerKey player, const StoredSignal& signal) override {
        signals_.prune(player, signal);
    }

    std::int64_t forget_keys(PlayerKey player, std::int64_t before_ms, std::int64_t limit) override {
        memo().dedupe_keys.clear();
        return sql().integer(
            "WITH forgotten AS (DELETE FROM pruned_keys WHERE player = $1 AND dedupe_key = ANY (ARRAY("
            "SELECT dedupe_key FROM pruned_keys WHERE player = $1 AND received_at < $2 LIMIT $3)) RETURNING "
            "1) "
            "SELECT count(*) FROM forgotten",
            player, before_ms, limit);
    }

private:
    Connection& sql() { return session_.connection(); }
    Memo& memo() { return session_.memo; }

    // What memory holds is newer than the row, whose last sequence may still be on its way.
    Player& remember(Player&& player) {
        memo().player_keys[scoped_id(player.tenant_id, player.id)] = player.key;
        return memo().players.try_emplace(player.key, std::move(player)).first->second;
    }

    std::optional<Player> player_in(Rows row) {
        if (!row.next()) return std::nullopt;
        return session_.is_writing() ? remember(take_player(row)) : take_player(row);
    }

    std::int64_t& last_sequence_of(const Player& player) {
        if (!memo().players.contains(player.key)) find_player(player.key);
        return memo().players.at(player.key).last_sequence;
    }

    void forget_capability(std::string_view hash, PlayerKey player) {
        memo().capabilities.erase(std::string(hash));
        memo().capabilities_by_player.erase(player);
    }

    // One round trip, once the players' keys are known. Each statement after the one that locks sees what the
    // holder of an awaited lock has committed.
    void fetch(const Footprint& footprint) {
        if (footprint.offers.empty() && footprint.capability_hashes.empty()) return;
        const SignalTable::Keys dedupe_keys = keys_of(footprint.offers);
        auto players = Column::of<std::int64_t>();
        for (const auto& offered : dedupe_keys) players.add(offered.first);
        auto hashes = Column::of<Bytes>();
        for (const std::string_view hash : footprint.capability_hashes) hashes.add(Bytes{hash});
        auto revocation_ids = Column::of<std::string_view>();
        for (const auto& token : footprint.revocation_ids) revocation_ids.add(token.second);

        const bool has_links = !footprint.capability_hashes.empty();
        const bool has_tokens = !footprint.revocation_ids.empty();
        ask_for_players(players, has_links ? &hashes : nullptr);
        if (has_links) sql().ask("SELECT * FROM capabilities WHERE hash = ANY ($1)", hashes);
        if (has_tokens)
            sql().ask("SELECT * FROM revoked_tokens WHERE revocation_id = ANY ($1)", revocation_ids);
        signals_.ask_for_keys(dedupe_keys);

        for (Rows rows = sql().answer(); rows.next();) remember(take_player(rows));
        // Whoever is not among them does not exist.
        for (const Footprint::Offer& offer : footprint.offers)
            memo().player_keys.try_emplace(scoped_id(offer.tenant_id, offer.player_id), 0);
        if (has_links) take_capabilities(footprint.capability_hashes);
        if (has_tokens) take_revocations(footprint);
        signals_.take_keys(dedupe_keys);
    }

    SignalTable::Keys keys_of(const std::vector<Footprint::Offer>& offers) {
        SignalTable::Keys keys;
        std::vector<const Footprint::Offer*> strangers;
        auto ids = Column::of<std::string_view>();
        for (const Footprint::Offer& offer : offers) {
            if (const PlayerKey* key =
                    session_.player_keys.find(scoped_id(offer.tenant_id, offer.player_id))) {
                keys.emplace_back(*key, offer.dedupe_key);
            } else {
                strangers.push_back(&offer);
                ids.add(offer.player_id);
            }
        }
        if (strangers.empty()) return keys;
        std::unordered_map<std::string, PlayerKey> found;
        Rows rows = sql().query("SELECT tenant_id || '/' || id, key FROM players WHERE id = ANY ($1)", ids);
        while (rows.next()) {
            const std::string id = rows.take_string();
            session_.player_keys.put(id, found[id] = rows.take_integer());
        }
        for (const Footprint::Offer* offer : strangers) {
            const auto key = found.find(scoped_id(offer->tenant_id, offer->player_id));
            if (key != found.end()) keys.emplace_back(key->second, offer->dedupe_key);
        }
        return keys;
    }

    void ask_for_players(const Column& keys, const Column* capability_hashes) {
        if (!capability_hashes)
            return sql().ask("SELECT * FROM players WHERE key = ANY ($1) ORDER BY key FOR NO KEY UPDATE",
                             keys);
        sql().ask(session_.is_writing()
                      ? "SELECT * FROM players WHERE key = ANY ($1 || ARRAY(SELECT player FROM capabilities "
                        "WHERE hash = ANY ($2))) ORDER BY key FOR NO KEY UPDATE"
                      : "SELECT * FROM players WHERE key = ANY ($1 || ARRAY(SELECT player FROM capabilities "
                        "WHERE hash = ANY ($2)))",
                  keys, *capability_hashes);
    }

    void take_capabilities(const std::vector<std::string_view>& hashes) {
        for (const std::string_view hash : hashes) memo().capabilities.emplace(hash, std::nullopt);
        for (const Capability& capability : take_all(sql().answer(), take_capability))
            memo().capabilities[capability.hash] = capability;
    }

    void take_revocations(const Footprint& footprint) {
        for (const auto& [tenant_id, id] : footprint.revocation_ids)
            memo().revocations[scoped_id(tenant_id, id)] = false;
        for (Rows rows = sql().answer(); rows.next();) {
            const std::string tenant_id = rows.take_string();
            memo().revocations[scoped_id(tenant_id, rows.take_string())] = true;
        }
    }

    Session session_;
    SignalTable signals_{session_};
    std::unique_ptr<ListingTables> listings_ = make_listing_tables(session_);
    std::unique_ptr<ConnectorTables> connectors_ = make_connector_tables(session_);
    std::unique_ptr<ScheduleTables> schedule_ = make_schedule_tables(session_, signals_);
};

}  // namespace

std::unique_ptr<SharedStore> open_database(const std::string& url, Role role) {
    return naming_source(describe_url(url), [&] {
        return std::make_unique<PostgresDatabase>(std::make_shared<Instance>(url, role),
                                                  Session::Lane::first);
    });
}

}  // namespace reality::postgres
