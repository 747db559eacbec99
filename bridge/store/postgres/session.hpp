#pragma once

#include <unordered_map>

#include "reality/bridge/store/postgres/cluster.hpp"
#include "reality/bridge/store/tables.hpp"
#include "reality/net/lru_cache.hpp"

namespace reality::bridge::postgres {

/// What a dedupe key of one player stands for.
struct KnownKey {
    std::optional<StoredSignal> signal;
    std::optional<std::string> scheduled_id;
};

/// What has been fetched ahead, or written, since the transaction or the batch of reads began. A transaction
/// holds the locks that keep it true.
struct Cache {
    /// What memory holds is newer than the row, whose last sequence may still be on its way.
    Player& remember(Player&& player) {
        player_keys[scoped_id(player.tenant_id, player.id)] = player.key;
        return players.try_emplace(player.key, std::move(player)).first->second;
    }

    std::unordered_map<PlayerKey, Player> players;
    /// By `scoped_id`. 0 for a player who does not exist.
    std::unordered_map<std::string, PlayerKey> player_keys;
    /// The same by name.
    std::unordered_map<std::string, PlayerKey> named_keys;
    std::map<std::string, std::optional<Capability>, std::less<>> capabilities;
    std::map<std::pair<PlayerKey, std::string>, KnownKey> dedupe_keys;
    std::unordered_map<std::string, bool> revocations;
    /// By tenant.
    std::map<std::string, std::int64_t, std::less<>> last_broadcasts;
    ScheduleTable::Counts scheduled_counts;
    ConnectorTables::Fetched connector_rows;
    RuleStateTable::Fetched states;
};

/// The state that the parts of the PostgreSQL store share.
class Session {
public:
    enum class Rank { first, second };

    /// The first session prepares the schema and connects at once.
    Session(std::shared_ptr<Instance> instance, Rank rank);

    const std::shared_ptr<Instance>& instance() const { return instance_; }

    /// Connects again if need be, but never in the middle of a transaction.
    Connection& connection();
    /// For the second session, which connects afresh after a pause.
    bool try_to_connect();

    void begin();
    void commit();
    void rollback() noexcept;
    bool is_writing() const { return is_writing_; }

    /// Keys the checksums and the hashes of dedupe keys.
    const std::string& hash_key();
    const std::string& hashing_key(std::string_view tenant_id);

    Cache cache;
    /// By `scoped_id`. Only a restore gives an id another key, and no session outlasts one.
    net::LruCache<PlayerKey> player_keys{32768};
    Cluster cluster;

private:
    void connect();

    std::shared_ptr<Instance> instance_;
    Rank rank_;
    std::int64_t used_at_ms_ = 0;
    Connection connection_;
    bool is_writing_ = false;
    std::int64_t retry_at_ms_ = 0;
    std::string failure_;
    std::string hash_key_;
    std::optional<HashingKeys> hashing_keys_;
};

}  // namespace reality::bridge::postgres
