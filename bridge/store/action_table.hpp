#pragma once

#include <map>

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// As the API spells them. A held action came out of a backup, and may have been carried out already.
namespace action_states {
inline constexpr std::string_view waiting = "waiting";
inline constexpr std::string_view held = "held";
inline constexpr std::string_view failed = "failed";
}  // namespace action_states

struct StoredAction {
    /// The same whenever the same thing causes it, even after a restore.
    std::string id;
    /// Its name in the settings. Empty for a reply, and in brackets for the verdict on a receipt.
    std::string name;
    /// The connector that carries it out.
    std::string target;
    /// Those with the same hash are carried out one after another.
    std::string queue;
    std::optional<PlayerKey> player;
    /// The hash of the sender to whom it writes.
    std::optional<std::string> sender;
    std::string state;
    std::int64_t created_at_ms = 0;
    std::int64_t expires_at_ms = 0;
    /// How often it has been tried in vain, and why last.
    std::int64_t tries = 0;
    std::string error;
    /// JSON, which for a reply or a verdict is sealed.
    std::string content;
    /// Set only for the first that waits in its queue.
    std::optional<std::int64_t> due_at_ms;
    /// Gives the order.
    std::int64_t key = 0;
};

struct ActionQuery {
    /// Any, when absent.
    std::optional<std::string> state;
    std::int64_t after_key = 0;
    std::int64_t limit = 0;
};

/// One tenant's outbox. An action stays until it is done.
class ActionTable {
public:
    ActionTable(SqlConnection& sql, std::string_view tenant_id) : sql_(sql), tenant_id_(tenant_id) {}

    /// At the end of its queue. Does nothing when its id is here already.
    void add(const StoredAction& action, std::int64_t now_ms);
    std::optional<StoredAction> find(std::string_view id);
    /// The first of each of the target's queues, soonest due first, unless it has expired.
    std::vector<StoredAction> heads(std::string_view target, std::int64_t now_ms, std::int64_t limit);
    /// Those that wait, soonest to expire first.
    std::vector<StoredAction> next_to_expire(std::int64_t limit);
    /// Oldest first.
    std::vector<StoredAction> list(const ActionQuery& query);
    std::vector<StoredAction> of_player(PlayerKey player, std::int64_t limit);
    std::map<std::string, std::int64_t> counts_by_state();
    std::int64_t last_key();

    /// Writes its state, target, expiry, tries, error and due time.
    void update(const StoredAction& action);
    void erase(const StoredAction& action);
    /// Makes the first that waits in the queue due, unless it has a time already.
    void advance(std::string_view queue, std::int64_t now_ms);

    void erase_unfailed_of(PlayerKey player);
    void erase_all_to(std::string_view sender_hash);
    /// Holds all that wait.
    void hold();
    void erase_unfailed();

private:
    template <typename... Arguments>
    std::vector<StoredAction> select(std::string_view clauses, const Arguments&... arguments);

    SqlConnection& sql_;
    std::string_view tenant_id_;
};

}  // namespace reality::bridge
