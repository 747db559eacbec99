#pragma once

#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "reality/bridge/store/cluster_tables.hpp"
#include "reality/bridge/store/connector_tables.hpp"
#include "reality/bridge/store/listing_tables.hpp"
#include "reality/bridge/store/signing.hpp"
#include "reality/codec/error.hpp"

namespace reality {

/// The database failed: a full disk, an I/O error, a lock. Asking again may work.
class StorageError : public Error {
public:
    using Error::Error;
};

/// What operations will look up, said beforehand, so that a store across a network fetches it all at once.
struct Footprint {
    struct Offer {
        std::string_view tenant_id;
        std::string_view player_id;
        std::string_view dedupe_key;
    };

    std::vector<Offer> offers;
    std::vector<std::string_view> capability_hashes;
    /// Each with its tenant.
    std::set<std::pair<std::string_view, std::string_view>> revocation_ids;
    /// The operations change nothing but what belongs to the players whom these lead to. Other instances
    /// may then write to other players meanwhile.
    bool is_complete = false;
};

/// The store's content, as one operation sees it. Calls block, and any may throw `StorageError`.
class Tables {
public:
    virtual ~Tables() = default;

    virtual std::optional<Player> find_player(std::string_view tenant_id, std::string_view id) = 0;
    virtual std::optional<Player> find_player(PlayerKey key) = 0;
    virtual std::optional<Player> find_player_named(std::string_view tenant_id, std::string_view name) = 0;
    /// The player, of any tenant, with the next higher key.
    virtual std::optional<Player> player_after(PlayerKey key) = 0;
    /// A tenant's players above that key, ascending.
    virtual std::vector<Player> players_of(std::string_view tenant_id, PlayerKey after,
                                           std::int64_t limit) = 0;
    virtual PlayerKey add_player(const Player& player) = 0;
    /// Writes what can change: name, origin, revocation, and what is acknowledged, pruned and restored.
    virtual void update_player(const Player& player) = 0;
    /// Writes what is acknowledged, and when the capability that said so now expires. Nothing else has
    /// changed.
    virtual void record_acknowledgement(const Player& player, const Capability& renewed) {
        update_player(player);
        put_capability(renewed);
    }
    /// Erases all that is known of the player.
    virtual void erase_player(const Player& player) = 0;

    virtual std::optional<Capability> find_capability(std::string_view hash) = 0;
    /// Soonest to expire first.
    virtual std::vector<Capability> capabilities_of(PlayerKey player) = 0;
    virtual void put_capability(const Capability& capability) = 0;
    virtual void erase_capability(std::string_view hash) = 0;

    virtual std::optional<PairingCode> find_pairing(std::string_view tenant_id, std::string_view code) = 0;
    virtual void put_pairing(const PairingCode& pairing) = 0;
    virtual void erase_expired_pairings(std::int64_t now_ms) = 0;
    /// Both count unexpired codes only.
    virtual std::int64_t count_pairing_codes(std::string_view tenant_id, std::int64_t now_ms) = 0;
    virtual std::int64_t count_link_codes(PlayerKey player, std::int64_t now_ms) = 0;

    virtual bool is_token_revoked(std::string_view tenant_id, std::string_view revocation_id) = 0;
    virtual void revoke_token(std::string_view tenant_id, std::string_view revocation_id) = 0;

    /// Only its id and sequence can be relied on. They outlive pruning.
    virtual std::optional<StoredSignal> find_signal(PlayerKey player, std::string_view dedupe_key) = 0;
    /// Says that each of these players, with its capabilities and this key, is about to be looked up.
    virtual void expect_recipients(const std::vector<PlayerKey>&, std::string_view /*dedupe_key*/) {}
    /// The signal's sequence must be the player's last plus one.
    virtual void append_signal(const Player& player, StoredSignal signal) = 0;
    /// The signals above `after` up to and including `through`, ascending. A damaged one is left out.
    virtual std::vector<StoredSignal> read_signals(PlayerKey player, std::int64_t after,
                                                   std::int64_t through) = 0;

    /// Moves the player's numbering forward, leaving a gap. Does nothing when it is already that far.
    virtual void skip_to(const Player& player, std::int64_t last_sequence) = 0;
    /// The gaps above `after` up to and including `through`, cut to that range, ascending.
    virtual std::vector<Gap> gaps_of(PlayerKey player, std::int64_t after, std::int64_t through) = 0;
    /// Replaces a stored signal by a gap, and keeps its dedupe key.
    virtual void prune_signal(PlayerKey player, const StoredSignal& signal) = 0;
    /// Forgets at most `limit` keys of pruned signals received before that time. Returns how many.
    virtual std::int64_t forget_keys(PlayerKey player, std::int64_t before_ms, std::int64_t limit) = 0;

    virtual ConnectorTables& connectors() = 0;
    virtual ScheduleTables& schedule() = 0;
    virtual ListingTables& listings() = 0;
    /// Null when this process has the store to itself.
    virtual ClusterTables* cluster() { return nullptr; }

    /// Writes something of no consequence, to learn whether writing works.
    virtual void touch() = 0;

    /// For state outside the store that must not outlive a failed commit.
    void on_rollback(std::function<void()> undo) { undo_.push_back(std::move(undo)); }

    /// Lets other cores start on a signature that this operation, or its commit, will need.
    void sign_early(const std::shared_ptr<PendingSignature>& pending) {
        if (crew_) crew_->offer(pending);
    }

private:
    friend class Store;
    SigningCrew* crew_ = nullptr;
    std::vector<std::function<void()>> undo_;
};

/// One kind of storage, such as SQLite. The store calls it from one thread.
class Database : public Tables {
public:
    virtual std::string_view kind() const = 0;

    /// Another way into the same store, for a second thread to commit through meanwhile. Null if there is
    /// none.
    virtual std::unique_ptr<Database> second_lane() { return nullptr; }

    /// Until `end_reads`, what the footprint names may be answered as it is now.
    virtual void begin_reads(const Footprint&) {}
    virtual void end_reads() noexcept {}

    /// Returns once nobody else can write, until this transaction ends.
    virtual void begin() = 0;
    /// The same, for no more of the store than a complete footprint names.
    virtual void begin_within(const Footprint&) { begin(); }
    /// Returns only when the transaction is on disk.
    virtual void commit() = 0;
    /// Before a stop: does now what the next start would otherwise have to hold in memory.
    virtual void put_in_order() {}
    /// Also forgets whatever memory holds of the transaction.
    virtual void rollback() noexcept = 0;
};

}  // namespace reality
