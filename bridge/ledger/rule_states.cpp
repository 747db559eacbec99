#include "reality/bridge/ledger/rule_states.hpp"

#include "reality/bridge/ledger/tallies.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t states_per_share = 256;
// A rule that is taken out for a while, or by mistake, finds its state again.
constexpr std::int64_t orphan_life_ms = 30 * day_ms;

}  // namespace

std::string RuleStates::hash_of(const connectors::Scope& scope) const {
    if (last_hash_.empty() || scope.owner != last_scope_.owner || scope.name != last_scope_.name) {
        last_hash_ = ledger_.private_hash({"state", scope.owner, scope.name});
        last_scope_ = scope;
    }
    return last_hash_;
}

std::string RuleStates::hash_of_member(std::string_view scope_hash, std::string_view member) const {
    return ledger_.private_hash({"member", scope_hash, member});
}

std::optional<connectors::StateEntry> RuleStates::find(const connectors::Scope& scope,
                                                       std::string_view member) const {
    const std::string hash = hash_of(scope);
    if (member.empty()) {
        auto own = table_.find(hash);
        if (!own) return std::nullopt;
        return {{own->amount, own->at_ms, std::move(own->detail), own->expires_at_ms, own->due_at_ms}};
    }
    auto stored = table_.find_member(hash, hash_of_member(hash, member));
    if (!stored) return std::nullopt;
    return {{stored->amount, stored->at_ms, std::move(stored->detail)}};
}

std::int64_t RuleStates::sum_members_before(const connectors::Scope& scope, std::int64_t time_ms) const {
    return table_.sum_members_before(hash_of(scope), time_ms);
}

bool RuleStates::has_had(const std::string& name) const {
    return bridge::has_had(ledger_, player_.value(), name);
}

bool RuleStates::is_connected() const {
    return ledger_.is_connected(player_.value());
}

void RuleStates::apply(const connectors::StateChange& change) const {
    const std::string hash = hash_of(change.scope);
    if (!change.entry) return table_.erase_members_before(hash, change.forget_before_ms);
    const connectors::StateEntry& entry = *change.entry;
    if (!change.member.empty())
        return table_.put_member(hash, hash_of_member(hash, change.member),
                                 {entry.amount, entry.at_ms, entry.detail});

    table_.put({hash, change.scope.owner, change.scope.is_shared ? std::nullopt : player_, entry.amount,
                entry.at_ms, entry.detail, entry.expires_at_ms, entry.due_at_ms});
    if (entry.due_at_ms) ledger_.wake_leader_at(*entry.due_at_ms);
}

std::optional<std::string> prune_rule_states(const Ledger& ledger, std::string_view after_scope) {
    RuleStateTable table = ledger.tables.rule_states(ledger.tenant_id());
    std::vector<StoredState> states = table.after(after_scope, states_per_share);
    for (StoredState& state : states) {
        // What ends by itself needs no owner.
        const bool is_orphan =
            !state.expires_at_ms && !state.due_at_ms && !ledger.profile.stateful_rules.contains(state.owner);
        const std::int64_t ends_at_ms = is_orphan
                                            ? state.orphaned_at_ms.value_or(ledger.now_ms) + orphan_life_ms
                                            : state.expires_at_ms.value_or(INT64_MAX);
        if (ends_at_ms < ledger.now_ms) {
            table.erase(state.scope);
        } else if (is_orphan != state.orphaned_at_ms.has_value()) {
            state.orphaned_at_ms = is_orphan ? std::optional(ledger.now_ms) : std::nullopt;
            table.put(state);
        }
    }
    return std::ssize(states) < states_per_share ? std::nullopt : std::optional(states.back().scope);
}

}  // namespace reality::bridge
