#pragma once

#include <map>

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// Says which player a connector's sender is. The sender is known only by a keyed hash.
struct SenderLink {
    std::string hash;
    /// What the player sees, and drops it by.
    std::string id;
    PlayerKey player = 0;
    std::string connector;
    std::int64_t linked_at_ms = 0;
    std::optional<std::int64_t> expires_at_ms;
    /// Only where the connector writes to its senders.
    std::optional<std::string> sealed_address;

    bool has_expired(std::int64_t now_ms) const { return expires_at_ms && *expires_at_ms < now_ms; }
};

/// What connectors remember: senders, marks and checkpoints.
class ConnectorTables {
public:
    /// By hash: rows that a transaction has fetched ahead, or knows to be absent.
    struct Fetched {
        std::map<std::string, std::optional<SenderLink>, std::less<>> senders;
        std::map<std::string, std::optional<std::string>, std::less<>> marks;
    };

    ConnectorTables(SqlConnection& sql, Fetched* fetched) : sql_(sql), fetched_(fetched) {}

    static SenderLink take_sender(Rows& row);

    std::optional<SenderLink> find_sender(std::string_view hash);
    /// Oldest first.
    std::vector<SenderLink> senders_of(PlayerKey player);
    void put_sender(const SenderLink& sender);
    void erase_sender(std::string_view hash);
    void set_address(std::string_view hash, std::string_view sealed_address);
    /// The tenant's connectors that have a sender with an address.
    std::vector<std::string> connectors_with_addresses(std::string_view tenant_id);
    /// Of the connector's senders whose links end by that time; `safe_integer_max` for all.
    void erase_addresses(std::string_view tenant_id, std::string_view connector, std::int64_t through_ms);

    /// A mark says that something has been seen, and holds a small value.
    std::optional<std::string> find_mark(std::string_view hash);
    void add_mark(std::string_view tenant_id, std::string_view hash, std::string_view value,
                  std::int64_t now_ms);
    void erase_mark(std::string_view hash);
    /// Looks at the `limit` marks after `after_hash`, and forgets the tenant's from before that time.
    /// Returns where to go on, or nothing at the end.
    std::optional<std::string> forget_marks(std::string_view tenant_id, std::int64_t before_ms,
                                            std::string_view after_hash, std::int64_t limit);

    /// A checkpoint is JSON text.
    std::optional<std::string> find_checkpoint(std::string_view tenant_id, std::string_view connector);
    void put_checkpoint(std::string_view tenant_id, std::string_view connector, std::string_view json);

private:
    void forget_sender(std::string_view hash);

    SqlConnection& sql_;
    Fetched* fetched_;
};

/// The secrets under which senders and marks are hashed. A tenant that was merged in keeps its old store's.
class HashingKeys {
public:
    explicit HashingKeys(SqlConnection& sql);

    const std::string& of(std::string_view tenant_id) const;

private:
    std::string own_;
    std::map<std::string, std::string, std::less<>> merged_;
};

}  // namespace reality::bridge
