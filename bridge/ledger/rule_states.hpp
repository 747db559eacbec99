#pragma once

#include "reality/bridge/ledger/ledger.hpp"
#include "reality/connectors/rules/decision.hpp"

// What rules remember, as the store keeps it.
namespace reality::bridge {

class RuleStates final : public connectors::StateView {
public:
    /// `player` is whom stages and connections are about, and with whom state that is not shared is erased.
    RuleStates(const Ledger& ledger, std::optional<PlayerKey> player)
        : ledger_(ledger), table_(ledger.tables.rule_states(ledger.tenant_id())), player_(player) {}

    std::optional<connectors::StateEntry> find(const connectors::Scope& scope,
                                               std::string_view member) const override;
    std::int64_t sum_members_before(const connectors::Scope& scope, std::int64_t time_ms) const override;
    bool has_had(const std::string& name) const override;
    bool is_connected() const override;

    void apply(const connectors::StateChange& change) const;

    std::string hash_of(const connectors::Scope& scope) const;
    std::string hash_of_member(std::string_view scope_hash, std::string_view member) const;

private:
    const Ledger& ledger_;
    mutable RuleStateTable table_;
    std::optional<PlayerKey> player_;
    /// A scope is read and then written, so its hash is kept.
    mutable connectors::Scope last_scope_;
    mutable std::string last_hash_;
};

/// Looks at a bounded share of the tenant's states, and erases those that can no longer matter. Returns where
/// to go on, or nothing at the end.
std::optional<std::string> prune_rule_states(const Ledger& ledger, std::string_view after_scope);

}  // namespace reality::bridge
