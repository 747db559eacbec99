#pragma once

#include "reality/bridge/ledger/arrival.hpp"
#include "reality/bridge/ledger/ledger.hpp"

// What events, pairings and broadcasts touch, so that on a shared store they lock no more.
namespace reality::bridge {

/// A rule with its footprint. `describe` takes the tenant's id and adds to the footprint.
template <typename Describe, typename Rule>
struct Touching {
    Describe describe;
    Rule rule;

    auto operator()(const Ledger& ledger) const { return rule(ledger); }
    bool add_footprint(std::string_view tenant_id, Footprint& footprint) const {
        describe(tenant_id, footprint);
        return true;
    }
};

template <typename Describe, typename Rule>
Touching<Describe, Rule> touching(Describe describe, Rule rule) {
    return {describe, rule};
}

/// For a rule that only adds rows of its own, such as to the history.
template <typename Rule>
auto touching_nothing(Rule rule) {
    return touching([](std::string_view, Footprint&) {}, rule);
}

template <typename Rule>
auto touching_link(std::string_view capability_hash, Rule rule) {
    return touching(
        [capability_hash](std::string_view, Footprint& footprint) {
            footprint.capability_hashes.push_back(capability_hash);
        },
        rule);
}

/// With the player whom it names, if any.
void add_code(Footprint& footprint, std::string_view tenant_id, std::string_view code);
/// Its holder, and the right to give it to a new player.
void add_name(Footprint& footprint, std::string_view tenant_id, const std::string& name);
void add_broadcasting(Footprint& footprint, std::string_view tenant_id);

/// False for the rare event that may reach a player whom nothing names beforehand.
bool add_event(Footprint& footprint, std::string_view tenant_id, const Arrival& arrival);
void add_lookups_of_event(const Ledger& ledger, const Arrival& arrival, Lookups& lookups);

}  // namespace reality::bridge
