#pragma once

#include "reality/bridge/ledger/arrival.hpp"
#include "reality/bridge/ledger/history.hpp"

// What a sender paid for an event is fulfilled or refunded, once it is known whether the game could use it.
namespace reality::bridge {

/// Settles it now, or keeps it for the end of the event's first signal. `has_acted` when a rule gave the
/// sender something for it.
void take_receipt(const Ledger& ledger, const Arrival& arrival, const std::vector<Ruling>& rulings,
                  bool has_acted);

/// For a signal that has been given its sequence.
void await_receipt(const Ledger& ledger, PlayerKey player, std::int64_t sequence,
                   const SignalContent& signal);

/// Does nothing for a signal without a receipt, or a cause that decides nothing.
void settle_receipt(const Ledger& ledger, PlayerKey player, std::string_view signal_id,
                    std::string_view signal, connectors::Cause cause);

/// For signals that no game will get. Without an id, all of the player's.
void refund_receipts(const Ledger& ledger, PlayerKey player, std::string_view signal_id = "");

}  // namespace reality::bridge
