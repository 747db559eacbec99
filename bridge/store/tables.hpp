#pragma once

#include <functional>
#include <set>

#include "reality/bridge/store/action_table.hpp"
#include "reality/bridge/store/broadcast_table.hpp"
#include "reality/bridge/store/cluster_tables.hpp"
#include "reality/bridge/store/connection_table.hpp"
#include "reality/bridge/store/connector_tables.hpp"
#include "reality/bridge/store/ending_table.hpp"
#include "reality/bridge/store/footprint.hpp"
#include "reality/bridge/store/history_table.hpp"
#include "reality/bridge/store/listing_tables.hpp"
#include "reality/bridge/store/open_signal_table.hpp"
#include "reality/bridge/store/pairing_table.hpp"
#include "reality/bridge/store/receipt_table.hpp"
#include "reality/bridge/store/rule_state_table.hpp"
#include "reality/bridge/store/schedule_table.hpp"
#include "reality/bridge/store/signing.hpp"
#include "reality/bridge/store/tally_table.hpp"
#include "reality/codec/crypto/crypto.hpp"

namespace reality::bridge {

/// The store's content, as one operation sees it. Calls block, and any may throw `StorageError`.
///
/// Both stores run the same SQL. Each overrides what a proposal or an acknowledgement uses, to put its cache
/// in front, and has its own way of keeping signals.
class Tables {
public:
    virtual ~Tables() = default;

    virtual SqlConnection& sql() = 0;

    PairingTable pairings() { return PairingTable(sql()); }
    ConnectorTables connectors() { return {sql(), fetched_connector_rows()}; }
    ListingTables listings() { return ListingTables(sql()); }
    EndingTable endings() { return EndingTable(sql()); }
    BroadcastTable broadcasts() { return BroadcastTable(sql()); }
    TallyTable tallies() { return TallyTable(sql()); }
    RuleStateTable rule_states(std::string_view tenant_id) { return {sql(), tenant_id, fetched_states()}; }
    OpenSignalTable open_signals(std::string_view tenant_id) { return {sql(), tenant_id}; }
    ActionTable actions(std::string_view tenant_id) { return {sql(), tenant_id}; }
    ConnectionTable connections(std::string_view tenant_id) { return {sql(), tenant_id}; }
    HistoryTable history(std::string_view tenant_id) { return {sql(), tenant_id, history_room_}; }
    ReceiptTable receipts() { return ReceiptTable(sql()); }
    virtual ScheduleTable& schedule() = 0;
    /// Null when this process has the store to itself.
    virtual ClusterTables* cluster() { return nullptr; }
    /// The secret under which the tenant's senders and event ids are hashed.
    virtual const std::string& hashing_key(std::string_view tenant_id) = 0;
    /// Stands for the parts within the tenant, under that secret.
    std::string private_hash(std::string_view tenant_id, std::initializer_list<std::string_view> parts);

    virtual std::optional<Player> find_player(std::string_view tenant_id, std::string_view id);
    virtual std::optional<Player> find_player(PlayerKey key);
    virtual std::optional<Player> find_player_named(std::string_view tenant_id, std::string_view name);
    /// The player, of any tenant, with the next higher key.
    std::optional<Player> player_after(PlayerKey key);
    /// A tenant's players above that key, ascending.
    std::vector<Player> players_of(std::string_view tenant_id, PlayerKey after, std::int64_t limit);
    std::vector<PlayerKey> player_keys(std::string_view tenant_id, PlayerKey after, PlayerKey through,
                                       std::int64_t limit);
    PlayerKey last_player_key();
    /// Adds what memory knows and the player's row does not show yet.
    virtual Player up_to_date(Player stored) = 0;

    virtual PlayerKey add_player(const Player& player);
    /// Writes what can change: all but its ids, its creation and its last sequence.
    virtual void update_player(const Player& player);
    /// Writes what is acknowledged, and when the capability that said so now expires.
    virtual void record_acknowledgement(const Player& player, const Capability& renewed);
    /// Writes `unacknowledged_exempt`, straight after a signal was appended.
    virtual void record_exempt_count(const Player& player) { update_player(player); }
    /// Erases all that is known of the player.
    virtual void erase_player(const Player& player);

    virtual std::optional<Capability> find_capability(std::string_view hash);
    /// Soonest to expire first.
    virtual std::vector<Capability> capabilities_of(PlayerKey player);
    virtual void put_capability(const Capability& capability);
    /// Returns whose it was, or 0.
    virtual PlayerKey erase_capability(std::string_view hash);

    virtual bool is_token_revoked(std::string_view tenant_id, std::string_view revocation_id);
    virtual void revoke_token(std::string_view tenant_id, std::string_view revocation_id);

    /// Its number, or 0. Each proposal and each poll asks.
    virtual std::int64_t last_broadcast(std::string_view tenant_id);
    virtual void add_broadcast(std::string_view tenant_id, const SignalContent& signal, bool is_retained);

    /// Only its id and sequence can be relied on. They outlive pruning.
    virtual std::optional<StoredSignal> find_signal(PlayerKey player, std::string_view dedupe_key) = 0;
    /// These say what is about to be looked up, so that a store across a network fetches it at once.
    virtual void expect_keys(const DedupeKeys&) {}
    virtual void expect(const Lookups&) {}
    /// The signal's sequence must be the player's last plus one.
    virtual void append_signal(const Player& player, StoredSignal signal) = 0;
    /// The signals above `after` up to and including `through`, ascending. A damaged one is left out.
    virtual std::vector<StoredSignal> read_signals(PlayerKey player, std::int64_t after,
                                                   std::int64_t through) = 0;

    /// Moves the player's numbering forward, leaving a gap. Does nothing when it is already that far.
    virtual void skip_to(const Player& player, std::int64_t last_sequence) = 0;
    /// The gaps above `after` up to and including `through`, cut to that range, ascending.
    std::vector<Gap> gaps_of(PlayerKey player, std::int64_t after, std::int64_t through);
    /// Replaces a stored signal by a gap, and keeps its dedupe key. A store first removes the row.
    virtual void prune_signal(PlayerKey player, const StoredSignal& signal);
    /// Forgets at most `limit` keys of pruned signals received before that time. Returns how many.
    virtual std::int64_t forget_keys(PlayerKey player, std::int64_t before_ms, std::int64_t limit);

    /// Writes something of no consequence, to learn whether writing works.
    void touch();

    /// For state outside the store that must not outlive a failed commit.
    void on_rollback(std::function<void()> undo) { undo_.push_back(std::move(undo)); }

    /// Lets other cores start on a signature that is needed after the commit.
    void sign_early(const std::shared_ptr<PendingSignature>& pending) {
        if (signing_pool_) signing_pool_->offer(pending);
    }

    static Player take_player(Rows& row);
    static Capability take_capability(Rows& row);
    std::string select_players(std::string_view clauses);
    std::string select_capabilities(std::string_view clauses);

protected:
    /// Null for a store that fetches nothing ahead.
    virtual ConnectorTables::Fetched* fetched_connector_rows() { return nullptr; }
    virtual RuleStateTable::Fetched* fetched_states() { return nullptr; }

    /// Joins it with the gaps that it touches.
    void add_gap(PlayerKey player, Gap gap);

private:
    friend class Store;

    std::optional<Player> player_in(Rows row);

    SigningPool* signing_pool_ = nullptr;
    HistoryTable::Room history_room_;
    std::map<std::string, Hmac> hashers_;
    std::vector<std::function<void()>> undo_;
};

/// One kind of storage, such as SQLite. The store calls it from one thread.
class Database : public Tables {
public:
    virtual std::string_view kind() const = 0;

    /// Another way into the same store, for a second thread to commit through meanwhile. Null if there is
    /// none.
    virtual std::unique_ptr<Database> second_connection() { return nullptr; }
    /// Call it before each use of such a connection.
    virtual bool try_to_connect() { return true; }

    /// Until `end_reads`, what the footprint names may be answered as it is now.
    virtual void begin_reads(const Footprint&) {}
    virtual void end_reads() noexcept {}

    /// Returns once nobody else can write, until this transaction ends.
    virtual void begin() = 0;
    /// The same, for no more of the store than a complete footprint names.
    virtual void begin_within(const Footprint&) { begin(); }
    /// Returns only when the transaction is on disk.
    virtual void commit() = 0;
    /// Also forgets whatever memory holds of the transaction.
    virtual void rollback() noexcept = 0;

    /// Within a transaction: makes the rows show all that memory knows, and empties the caches. Plain SQL may
    /// then read and change any table, and the next start has nothing to recover.
    virtual void flush() = 0;
};

}  // namespace reality::bridge
