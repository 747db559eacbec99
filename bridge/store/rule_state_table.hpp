#pragma once

#include <map>

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// What one rule remembers for one player, one sender or everyone.
struct StoredState {
    /// A keyed hash.
    std::string scope;
    /// The rule or the vote, by name.
    std::string owner;
    /// With whom it is erased and reset.
    std::optional<PlayerKey> player;
    std::int64_t amount = 0;
    std::int64_t at_ms = 0;
    std::string detail;
    /// From then on it no longer matters.
    std::optional<std::int64_t> expires_at_ms;
    /// When its vote ends.
    std::optional<std::int64_t> due_at_ms;
    /// Since when the settings have lacked its owner.
    std::optional<std::int64_t> orphaned_at_ms;
};

/// A sender or a value that a state has counted, known by a keyed hash.
struct StoredMember {
    std::int64_t amount = 0;
    std::int64_t at_ms = 0;
    std::string detail;
};

/// One tenant's.
class RuleStateTable {
public:
    /// By scope: what a transaction has fetched ahead, or knows to be absent.
    using Fetched = std::map<std::string, std::optional<StoredState>, std::less<>>;

    RuleStateTable(SqlConnection& sql, std::string_view tenant_id, Fetched* fetched = nullptr)
        : sql_(sql), tenant_id_(tenant_id), fetched_(fetched) {}

    static StoredState take_state(Rows& row);

    std::optional<StoredState> find(std::string_view scope);
    void put(const StoredState& state);
    /// These take the members too.
    void erase(std::string_view scope);
    void erase_all_of(PlayerKey player);
    /// In the order of their scopes.
    std::vector<StoredState> after(std::string_view scope, std::int64_t limit);
    /// Those of one goal, the latest first: one player's, or else anybody's.
    std::vector<StoredState> of_goal(std::string_view owner, std::string_view detail,
                                     std::optional<PlayerKey> player, std::int64_t limit);
    /// Of those that have a due time.
    std::vector<StoredState> earliest(std::int64_t limit);

    std::optional<StoredMember> find_member(std::string_view scope, std::string_view member);
    void put_member(std::string_view scope, std::string_view member, const StoredMember& stored);
    std::int64_t sum_members_before(std::string_view scope, std::int64_t time_ms);
    void erase_members_before(std::string_view scope, std::int64_t time_ms);
    /// Each `detail` of the members that have an amount, and how many have it: the commonest first, and of
    /// several the one whose highest amount is lowest.
    std::vector<std::pair<std::string, std::int64_t>> count_details(std::string_view scope);

private:
    std::string select(std::string_view clauses) const;

    SqlConnection& sql_;
    std::string_view tenant_id_;
    Fetched* fetched_;
};

}  // namespace reality::bridge
