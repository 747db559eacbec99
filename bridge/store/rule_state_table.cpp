#include "reality/bridge/store/rule_state_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {

StoredState RuleStateTable::take_state(Rows& row) {
    return {.scope = row.take_string(),
            .owner = row.take_string(),
            .player = row.take_optional_integer(),
            .amount = row.take_integer(),
            .at_ms = row.take_integer(),
            .detail = row.take_string(),
            .expires_at_ms = row.take_optional_integer(),
            .due_at_ms = row.take_optional_integer(),
            .orphaned_at_ms = row.take_optional_integer()};
}

std::string RuleStateTable::select(std::string_view clauses) const {
    return table_named("rule_states").select(sql_.dialect(), clauses);
}

std::optional<StoredState> RuleStateTable::find(std::string_view scope) {
    if (fetched_ != nullptr && fetched_->contains(scope)) return fetched_->find(scope)->second;
    return sql_.query(select("WHERE tenant_id = $1 AND scope = $2"), tenant_id_, Bytes{scope})
        .first(take_state);
}

void RuleStateTable::put(const StoredState& state) {
    static const Insertion upsert(
        "rule_states (scope, owner, player, amount, at, detail, expires_at, due_at, orphaned_at, tenant_id)",
        10, R"sql(
        ON CONFLICT (tenant_id, scope) DO UPDATE
        SET player = excluded.player, amount = excluded.amount, at = excluded.at, detail = excluded.detail,
            expires_at = excluded.expires_at, due_at = excluded.due_at, orphaned_at = excluded.orphaned_at)sql");
    if (fetched_ != nullptr && fetched_->contains(state.scope)) fetched_->at(state.scope) = state;
    sql_.insert(upsert, state.scope, Bytes{state.scope}, state.owner, state.player, state.amount, state.at_ms,
                RawText{state.detail}, state.expires_at_ms, state.due_at_ms, state.orphaned_at_ms,
                tenant_id_);
}

void RuleStateTable::erase(std::string_view scope) {
    if (fetched_) fetched_->erase(std::string(scope));
    sql_.execute("DELETE FROM rule_members WHERE tenant_id = $1 AND scope = $2", tenant_id_, Bytes{scope});
    sql_.execute("DELETE FROM rule_states WHERE tenant_id = $1 AND scope = $2", tenant_id_, Bytes{scope});
}

void RuleStateTable::erase_all_of(PlayerKey player) {
    if (fetched_) fetched_->clear();
    sql_.execute(R"sql(
        DELETE FROM rule_members
        WHERE tenant_id = $1 AND scope IN (SELECT scope FROM rule_states WHERE player = $2))sql",
                 tenant_id_, player);
    sql_.execute("DELETE FROM rule_states WHERE player = $1", player);
}

std::vector<StoredState> RuleStateTable::after(std::string_view scope, std::int64_t limit) {
    return sql_
        .query(select("WHERE tenant_id = $1 AND scope > $2 ORDER BY scope LIMIT $3"), tenant_id_,
               Bytes{scope}, limit)
        .all(take_state);
}

std::vector<StoredState> RuleStateTable::of_goal(std::string_view owner, std::string_view detail,
                                                 std::optional<PlayerKey> player, std::int64_t limit) {
    // The range is the condition of the index of goals.
    const std::string whose =
        player ? "tenant_id || '' = $1 AND player = $4"
               : "tenant_id = $1 AND $4 IS NULL AND detail >= 'goal ' AND detail < 'goal!'";
    return sql_
        .query(select("WHERE " + whose + " AND owner = $2 AND detail = $3 ORDER BY at DESC LIMIT $5"),
               tenant_id_, owner, RawText{detail}, player, limit)
        .all(take_state);
}

std::vector<StoredState> RuleStateTable::earliest(std::int64_t limit) {
    return sql_
        .query(select("WHERE tenant_id = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT $2"), tenant_id_,
               limit)
        .all(take_state);
}

std::optional<StoredMember> RuleStateTable::find_member(std::string_view scope, std::string_view member) {
    return sql_
        .query(
            "SELECT amount, at, detail FROM rule_members WHERE tenant_id = $1 AND scope = $2 AND member = $3",
            tenant_id_, Bytes{scope}, Bytes{member})
        .first([](Rows& row) {
            return StoredMember{row.take_integer(), row.take_integer(), row.take_string()};
        });
}

void RuleStateTable::put_member(std::string_view scope, std::string_view member, const StoredMember& stored) {
    sql_.execute(R"sql(
        INSERT INTO rule_members VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (tenant_id, scope, member) DO UPDATE SET amount = $4, at = $5, detail = $6)sql",
                 tenant_id_, Bytes{scope}, Bytes{member}, stored.amount, stored.at_ms,
                 RawText{stored.detail});
}

std::int64_t RuleStateTable::sum_members_before(std::string_view scope, std::int64_t time_ms) {
    return sql_.integer(
        "SELECT CAST(sum(amount) AS bigint) FROM rule_members WHERE tenant_id = $1 AND scope = $2 AND at < "
        "$3",
        tenant_id_, Bytes{scope}, time_ms);
}

void RuleStateTable::erase_members_before(std::string_view scope, std::int64_t time_ms) {
    sql_.execute("DELETE FROM rule_members WHERE tenant_id = $1 AND scope = $2 AND at < $3", tenant_id_,
                 Bytes{scope}, time_ms);
}

std::vector<std::pair<std::string, std::int64_t>> RuleStateTable::count_details(std::string_view scope) {
    Rows rows = sql_.query(R"sql(
        SELECT detail, count(*) FROM rule_members WHERE tenant_id = $1 AND scope = $2 AND amount > 0
        GROUP BY detail ORDER BY count(*) DESC, max(amount))sql",
                           tenant_id_, Bytes{scope});
    return rows.all([](Rows& row) { return std::pair{row.take_string(), row.take_integer()}; });
}

}  // namespace reality::bridge
