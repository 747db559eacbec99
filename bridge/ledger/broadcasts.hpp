#pragma once

#include "reality/bridge/ledger/ledger.hpp"

// A broadcast is stored once. It takes a place in a player's sequence only when that player is listening,
// reads, or is sent something else, so those who are away cost nothing.
namespace reality::bridge {

void publish_broadcast(const Ledger& ledger, const SignalContent& signal, bool is_retained);

/// Numbers the retained ones for a player who is new or has just been reset, in the store and in `player`.
void number_retained_broadcasts(const Ledger& ledger, Player& player);

/// True while some broadcast has neither a sequence of this player's, nor been passed over.
bool lacks_broadcasts(const Ledger& ledger, const Player& player);

/// Numbers all that the player lacks, in the store and in `player`. It passes over those that have expired.
void number_broadcasts(const Ledger& ledger, Player& player);

/// Does the same for a bounded share of the work, so that the commit stays short. Returns how many of the
/// players, from the first, are done.
std::size_t number_share_of_broadcasts(const Ledger& ledger, std::span<const PlayerKey> players);

struct NumberShare {
    std::span<const PlayerKey> players;

    std::size_t operator()(const Ledger& ledger) const { return number_share_of_broadcasts(ledger, players); }
    bool add_footprint(std::string_view tenant_id, Footprint& footprint) const;
};

}  // namespace reality::bridge
