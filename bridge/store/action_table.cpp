#include "reality/bridge/store/action_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

// On PostgreSQL a queue grows under the lock of its player, sender or account, and shrinks under the store's,
// so it has one head.
namespace reality::bridge {
namespace {

StoredAction take_action(Rows& row) {
    return {.id = row.take_string(),
            .name = row.take_string(),
            .target = row.take_string(),
            .queue = row.take_string(),
            .player = row.take_optional_integer(),
            .sender = row.take_optional_string(),
            .state = row.take_string(),
            .created_at_ms = row.take_integer(),
            .expires_at_ms = row.take_integer(),
            .tries = row.take_integer(),
            .error = row.take_string(),
            .content = row.take_string(),
            .due_at_ms = row.take_optional_integer(),
            .key = row.take_integer()};
}

}  // namespace

template <typename... Arguments>
std::vector<StoredAction> ActionTable::select(std::string_view clauses, const Arguments&... arguments) {
    const std::string query =
        table_named("actions").select(sql_.dialect(), "WHERE tenant_id = $1 AND " + std::string(clauses));
    return sql_.query(query, tenant_id_, arguments...).all(take_action);
}

void ActionTable::add(const StoredAction& action, std::int64_t now_ms) {
    sql_.execute(R"sql(
        INSERT INTO actions (tenant_id, id, name, target, queue, player, sender, state, created_at, expires_at,
                             tries, error, content, due_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0, '', $11,
                CASE WHEN $8 = 'waiting'
                      AND NOT EXISTS (SELECT 1 FROM actions WHERE queue = $5 AND state = 'waiting') THEN $12 END)
        ON CONFLICT DO NOTHING)sql",
                 tenant_id_, action.id, action.name, action.target, Bytes{action.queue}, action.player,
                 bytes_or_null(action.sender), action.state, action.created_at_ms, action.expires_at_ms,
                 Bytes{action.content}, now_ms);
}

std::optional<StoredAction> ActionTable::find(std::string_view id) {
    auto found = select("id = $2", id);
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<StoredAction> ActionTable::heads(std::string_view target, std::int64_t now_ms,
                                             std::int64_t limit) {
    return select("target = $2 AND due_at IS NOT NULL AND expires_at + 0 > $3 ORDER BY due_at, key LIMIT $4",
                  target, now_ms, limit);
}

std::vector<StoredAction> ActionTable::next_to_expire(std::int64_t limit) {
    return select("state = 'waiting' ORDER BY expires_at LIMIT $2", limit);
}

std::vector<StoredAction> ActionTable::list(const ActionQuery& query) {
    if (!query.state) return select("key > $2 ORDER BY key LIMIT $3", query.after_key, query.limit);
    return select("state = $2 AND key > $3 ORDER BY key LIMIT $4", query.state, query.after_key, query.limit);
}

std::vector<StoredAction> ActionTable::of_player(PlayerKey player, std::int64_t limit) {
    return select("player = $2 ORDER BY key + 0 LIMIT $3", player, limit);
}

std::map<std::string, std::int64_t> ActionTable::counts_by_state() {
    std::map<std::string, std::int64_t> counts;
    for (const std::string_view state :
         {action_states::waiting, action_states::held, action_states::failed}) {
        counts[std::string(state)] = sql_.integer(
            "SELECT count(*) FROM actions WHERE tenant_id = $1 AND state = $2", tenant_id_, state);
    }
    return counts;
}

std::int64_t ActionTable::last_key() {
    return sql_.integer("SELECT max(key) FROM actions");
}

void ActionTable::update(const StoredAction& action) {
    sql_.execute(R"sql(
        UPDATE actions SET state = $2, target = $3, expires_at = $4, tries = $5, error = $6, due_at = $7
        WHERE key = $1)sql",
                 action.key, action.state, action.target, action.expires_at_ms, action.tries,
                 RawText{action.error}, action.due_at_ms);
}

void ActionTable::erase(const StoredAction& action) {
    sql_.execute("DELETE FROM actions WHERE key = $1", action.key);
}

void ActionTable::advance(std::string_view queue, std::int64_t now_ms) {
    sql_.execute(R"sql(
        UPDATE actions SET due_at = coalesce(due_at, $2)
        WHERE key = (SELECT key FROM actions WHERE queue = $1 AND state = 'waiting' ORDER BY key LIMIT 1))sql",
                 Bytes{queue}, now_ms);
}

void ActionTable::erase_unfailed_of(PlayerKey player) {
    sql_.execute("DELETE FROM actions WHERE player = $1 AND state <> 'failed'", player);
}

void ActionTable::erase_all_to(std::string_view sender_hash) {
    sql_.execute("DELETE FROM actions WHERE sender = $1", Bytes{sender_hash});
}

void ActionTable::hold() {
    sql_.execute(
        "UPDATE actions SET state = 'held', due_at = NULL WHERE tenant_id = $1 AND state = 'waiting'",
        tenant_id_);
}

void ActionTable::erase_unfailed() {
    sql_.execute("DELETE FROM actions WHERE tenant_id = $1 AND state <> 'failed'", tenant_id_);
}

}  // namespace reality::bridge
