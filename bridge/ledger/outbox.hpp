#pragma once

#include <set>

#include "reality/bridge/ledger/ledger.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/connectors/kit/contract/action.hpp"

// An action's life, from the commit that causes it until it is done or the operator drops it.
namespace reality::bridge {

inline constexpr std::int64_t verdict_ttl_ms = 7 * day_ms;

std::string action_id_of(std::string_view hash);

/// The brackets keep it apart from the names in the settings.
inline std::string verdict_action_name(std::string_view verdict) {
    return "(" + std::string(verdict) + ")";
}

void enqueue(const Ledger& ledger, const StoredAction& action);

Json action_as_offered(const Ledger& ledger, const connectors::Connector& target, const StoredAction& action);

struct Offer {
    JsonArray actions;
    /// When to look again, if none is due now.
    std::optional<std::int64_t> next_at_ms;
};

/// What the connector should do now, less the tickets that it is busy with. It writes nothing: an action is
/// offered until its result has come.
Offer offer_actions(const Ledger& ledger, const connectors::Connector& target,
                    const std::set<std::string>& busy, std::int64_t limit);

/// A result that comes twice, or for an action that has gone, changes nothing.
void settle_action(const Ledger& ledger, const connectors::Connector& target, std::string_view ticket,
                   const ActionResult& result);

/// Fails at most that many whose time is up, and wakes the scheduler for the next.
void expire_actions(const Ledger& ledger, std::int64_t limit);

/// Puts a held or failed action at the end of its queue, with a new life. False for one that waits, or that
/// the settings no longer have.
bool retry_action(const Ledger& ledger, StoredAction action);
void drop_action(const Ledger& ledger, const StoredAction& action);

/// Brings a bounded share of the outbox in line with the settings, and forgets what failed long ago. Returns
/// where to go on, or nothing at the end.
std::optional<std::int64_t> tidy_outbox(const Ledger& ledger, std::int64_t after_key);

/// For the operator. It holds no address and no reply.
Json describe_action(const Ledger& ledger, const StoredAction& action);

}  // namespace reality::bridge
