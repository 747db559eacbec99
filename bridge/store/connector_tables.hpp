#pragma once

#include <string_view>
#include <vector>

#include "reality/bridge/store/records.hpp"

namespace reality {

/// Says which player a connector's sender is. The sender is known only by a keyed hash.
struct SenderLink {
    std::string hash;
    /// What the player sees, and drops it by.
    std::string id;
    PlayerKey player = 0;
    std::string connector;
    std::int64_t linked_at_ms = 0;
    std::optional<std::int64_t> expires_at_ms;

    bool has_expired(std::int64_t now_ms) const { return expires_at_ms && *expires_at_ms < now_ms; }
};

/// What became of one event. It holds none of the event's text.
struct HistoryEntry {
    /// Counts from 1 within its tenant; the store gives it.
    std::int64_t number = 0;
    std::int64_t at_ms = 0;
    std::string connector;
    std::string kind;
    std::string outcome;
    std::optional<std::string> signal;
    std::optional<std::string> player_id;
};

struct HistoryQuery {
    std::optional<std::string> connector;
    std::int64_t before = 0;
    std::int64_t limit = 0;
    std::optional<std::string> signal;
    std::optional<std::string> outcome;
    std::optional<std::string> player_id;
};

/// The part of `Tables` that connectors use.
class ConnectorTables {
public:
    virtual ~ConnectorTables() = default;

    /// The store's own secret, under which senders and event ids are hashed.
    virtual const std::string& hashing_key(std::string_view tenant_id) = 0;

    virtual std::optional<SenderLink> find_sender(std::string_view hash) = 0;
    /// Oldest first.
    virtual std::vector<SenderLink> senders_of(PlayerKey player) = 0;
    virtual void put_sender(const SenderLink& sender) = 0;
    virtual void erase_sender(std::string_view hash) = 0;

    /// A mark says that something has been seen, and holds a small value.
    virtual std::optional<std::string> find_mark(std::string_view hash) = 0;
    virtual void add_mark(std::string_view tenant_id, std::string_view hash, std::string_view value,
                          std::int64_t now_ms) = 0;
    /// Looks at the `limit` marks after `after_hash`, and forgets the tenant's from before that time.
    /// Returns where to go on, or nothing at the end.
    virtual std::optional<std::string> forget_marks(std::string_view tenant_id, std::int64_t before_ms,
                                                    std::string_view after_hash, std::int64_t limit) = 0;

    /// A checkpoint is JSON text.
    virtual std::optional<std::string> find_checkpoint(std::string_view tenant_id,
                                                       std::string_view connector) = 0;
    virtual void put_checkpoint(std::string_view tenant_id, std::string_view connector,
                                std::string_view json) = 0;

    /// Keeps the tenant's newest `entries_max`.
    virtual void add_history(std::string_view tenant_id, const HistoryEntry& entry,
                             std::int64_t entries_max) = 0;
    /// Newest first.
    virtual std::vector<HistoryEntry> read_history(std::string_view tenant_id, const HistoryQuery& query) = 0;
};

/// A signal that has been accepted, and gets its sequence later.
struct ScheduledSignal {
    std::int64_t key = 0;
    /// Absent for a broadcast.
    std::optional<PlayerKey> player;
    std::int64_t due_at_ms = 0;
    StoredSignal signal;
    /// How far a broadcast has got, and where it ends: players who pair after it began are left out.
    PlayerKey reached = 0;
    std::optional<PlayerKey> last_player;
};

/// The part of `Tables` that holds delayed signals and broadcasts.
class ScheduleTables {
public:
    virtual ~ScheduleTables() = default;

    virtual void add(std::string_view tenant_id, const ScheduledSignal& scheduled) = 0;
    virtual void record_progress(const ScheduledSignal& broadcast) = 0;
    virtual void erase(std::string_view tenant_id, std::int64_t key) = 0;

    virtual std::int64_t count(std::string_view tenant_id) = 0;
    /// The id of the signal that waits for this player under this key.
    virtual std::optional<std::string> find_id(PlayerKey player, std::string_view dedupe_key) = 0;
    /// Broadcasts or the others, by due time and then in the order of acceptance.
    virtual std::vector<ScheduledSignal> earliest(std::string_view tenant_id, bool broadcasts,
                                                  std::int64_t limit) = 0;

    /// For walking through a tenant's players, ascending.
    virtual std::vector<PlayerKey> player_keys(std::string_view tenant_id, PlayerKey after, PlayerKey through,
                                               std::int64_t limit) = 0;
    virtual PlayerKey last_player_key() = 0;
};

}  // namespace reality
