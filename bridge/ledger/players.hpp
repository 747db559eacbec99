#pragma once

#include "reality/bridge/ledger/ledger.hpp"

// What can be done to a player as a whole.
namespace reality::bridge {

void revoke_player(const Ledger& ledger, Player player);
void erase_player(const Ledger& ledger, const Player& player);

/// Starts afresh for the next group: all earlier signals become fillers, and what is scheduled goes with what
/// rules remember. The reset takes a sequence of its own, which tells games of it. Returns that.
std::int64_t reset_player(const Ledger& ledger, Player player);

/// The part of a reset at `sequence` that a restore repeats. The caller stores `player`.
void start_afresh(Tables& tables, Player& player, std::int64_t sequence, std::int64_t now_ms);
/// The id of the scheduled signal with this key that a reset dropped, so that a retry stays a duplicate.
std::optional<std::string> dropped_by_reset(const Ledger& ledger, const Player& player,
                                            std::string_view dedupe_key);

/// The active player who has this name. A revoked one gives it up.
std::optional<Player> holder_of_name(const Ledger& ledger, std::string_view name);

/// Refuses a name by which another active player is known.
void rename_player(const Ledger& ledger, Player player, const std::string& name);

/// Unties the sender, and remembers that.
void drop_sender(const Ledger& ledger, const SenderLink& sender);

}  // namespace reality::bridge
