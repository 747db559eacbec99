#include "reality/bridge/ledger/footprints.hpp"

#include <algorithm>

#include "reality/bridge/ledger/events.hpp"
#include "reality/bridge/ledger/rule_states.hpp"
#include "reality/bridge/ledger/rulings.hpp"

namespace reality::bridge {
namespace {

// Whatever belongs to a player is under that player's lock. So is the mark of an event that acts only once it
// has found its player, since its repeats find the same one.
class EventFootprint {
public:
    EventFootprint(Footprint& footprint, std::string_view tenant_id, const Arrival& arrival)
        : footprint_(footprint), tenant_id_(tenant_id), arrival_(arrival), event_(arrival.event) {}

    bool add() {
        if (!event_.player.empty()) footprint_.player_ids.emplace(tenant_id_, event_.player);
        add_sender(event_.sender);
        if (arrival_.is_on_account()) add_sender(event_.account);
        const bool links = arrival_.link.kind != connectors::LinkRequest::Kind::none;
        const bool watches = !arrival_.connector->watched_pointers.empty();
        if (!arrival_.link.code.empty()) add_code(footprint_, tenant_id_, arrival_.link.code);
        if (links || watches || !event_.reply_to.is_null())
            lock("sender", event_.sender + " " + event_.player);
        if (arrival_.is_on_account() && (arrival_.has_receipt() || !event_.reply_to.is_null()))
            lock("account", event_.account);
        if (!event_.nonce.empty()) lock("nonce", event_.nonce);
        if (!event_.claim.empty()) lock("claim", event_.claim);
        for (const std::string& alias : event_.claim_aliases) lock("claim", alias);

        const auto is_for_one_player = [](const connectors::Rule* rule) {
            return rule->needs_player() && rule->recipient != connectors::Rule::Recipient::everyone;
        };
        if (links || watches || arrival_.has_receipt() || !event_.reply_to.is_null() ||
            !std::ranges::all_of(arrival_.rules, is_for_one_player))
            lock("event", arrival_.occurrence());
        return std::ranges::all_of(arrival_.rules,
                                   [&](const connectors::Rule* rule) { return add_rule(*rule); });
    }

private:
    void lock(std::string_view kind, const std::string& name) {
        footprint_.lock(tenant_id_, std::string(kind) + " " + arrival_.connector->name + " " + name);
    }

    void add_sender(const std::string& sender) {
        if (!sender.empty())
            footprint_.senders.push_back(
                {tenant_id_, arrival_.connector->name, sender, arrival_.connector->connects_accounts()});
    }

    bool add_rule(const connectors::Rule& rule) {
        using enum connectors::Rule::Recipient;
        if (rule.recipient == linked) add_sender(connectors::named_recipient(rule, event_));
        if (rule.recipient == player || rule.recipient == pointer) {
            const std::string called = connectors::named_recipient(rule, event_);
            footprint_.player_ids.emplace(tenant_id_, called);
            if (!called.starts_with("p-")) footprint_.player_names.emplace(tenant_id_, called);
        }
        // A ballot may find its vote due, and send what any of the options does.
        if (rule.recipient == everyone || rule.vote) add_broadcasting(footprint_, tenant_id_);
        if (rule.vote) return rule.recipient == everyone || rule.vote->per == connectors::Per::player;

        constexpr std::string_view some_player = "?";
        const connectors::Occasion occasion{arrival_.connector->name, event_,
                                            rule.recipient == everyone ? "" : some_player};
        for (const connectors::Scope& scope : connectors::scopes_of(rule, occasion)) {
            if (!scope.name.ends_with("\n" + std::string(some_player)))
                footprint_.lock(tenant_id_, scope.owner + " " + scope.name);
        }
        return true;
    }

    Footprint& footprint_;
    std::string_view tenant_id_;
    const Arrival& arrival_;
    const Event& event_;
};

}  // namespace

void add_code(Footprint& footprint, std::string_view tenant_id, std::string_view code) {
    footprint.lock(tenant_id, "code " + std::string(code));
    footprint.codes.emplace(tenant_id, code);
}

void add_name(Footprint& footprint, std::string_view tenant_id, const std::string& name) {
    footprint.lock(tenant_id, "name " + name);
    footprint.player_names.emplace(tenant_id, name);
}

void add_broadcasting(Footprint& footprint, std::string_view tenant_id) {
    footprint.lock(tenant_id, "broadcasts and votes");
}

bool add_event(Footprint& footprint, std::string_view tenant_id, const Arrival& arrival) {
    return EventFootprint(footprint, tenant_id, arrival).add();
}

void add_lookups_of_event(const Ledger& ledger, const Arrival& arrival, Lookups& lookups) {
    lookups.marks.push_back(mark_of_event(ledger, arrival));
    for (const connectors::Rule* rule : arrival.rules) {
        const bool is_for_everyone = rule->recipient == connectors::Rule::Recipient::everyone;
        const auto player = is_for_everyone ? std::nullopt : player_for(ledger, arrival, *rule);
        const std::string player_id = id_of(player).value_or("");
        if (player && rule == arrival.rules.front())
            lookups.dedupe_keys.emplace_back(player->key, dedupe_key_of(arrival, 1));
        for (const connectors::Scope& scope :
             connectors::scopes_of(*rule, {arrival.connector->name, arrival.event, player_id}))
            lookups.states.emplace_back(ledger.tenant_id(), RuleStates(ledger, {}).hash_of(scope));
    }
}

}  // namespace reality::bridge
