#pragma once

#include "reality/bridge/ledger/ledger.hpp"

// Which signals each player has had, and what they have reported. Signals are counted only when a rule, the
// operator or retention needs to know, so accepting a signal costs nothing for it.
namespace reality::bridge {

/// Counts the player's signals up to `through`, in the store and in `player`.
void tally_signals(Tables& tables, Player& player, std::int64_t through);

/// Begins the name of a report's tally. A signal's name holds no space.
inline constexpr std::string_view report_tally_prefix = "report ";

void tally_report(const Ledger& ledger, const Player& player, std::string_view name,
                  const JsonObject& values);

/// A signal or a report of that name, since the player's last reset.
bool has_had(const Ledger& ledger, PlayerKey key, std::string_view name);

/// The next players above that key whose tallies are up to date. None when the first one's are not, and
/// nothing at the end.
std::optional<std::vector<Player>> tallied_players_after(const Ledger& ledger, PlayerKey after);

/// Counts a bounded share of the signals of the next players.
void tally_players_after(const Ledger& ledger, PlayerKey after);

}  // namespace reality::bridge
