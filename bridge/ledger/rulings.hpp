#pragma once

#include "reality/bridge/ledger/arrival.hpp"
#include "reality/bridge/ledger/history.hpp"

namespace reality::bridge {

/// Whom the rule is about. For a broadcast that is the sender's player, where it matters.
std::optional<Player> player_for(const Ledger& ledger, const Arrival& arrival, const connectors::Rule& rule);

/// Of the event's first signal, its second and so on. The id may hold an address, and the key travels to the
/// game.
std::string dedupe_key_of(const Arrival& arrival, int number);

/// Has the rules that fit act in their order, and gives a ruling for each. When none acts, the one ruling
/// says why, and after `backlog_full` nothing has changed.
std::vector<Ruling> follow_rules(const Ledger& ledger, const Arrival& arrival);

/// What `{player}` stands for.
inline std::string name_or_id(const std::optional<Player>& player) {
    return player ? player->name.value_or(player->id) : "";
}

}  // namespace reality::bridge
