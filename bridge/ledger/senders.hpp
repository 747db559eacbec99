#pragma once

#include "reality/bridge/ledger/arrival.hpp"
#include "reality/bridge/ledger/history.hpp"

// Which outside account is which player, and what a sender can ask about that.
namespace reality::bridge {

std::string hash_of_sender(const Ledger& ledger, const connectors::Connector& connector,
                           std::string_view sender);

/// The active player to whom the connector's sender is linked, or who has connected that account.
std::optional<Player> player_of_sender(const Ledger& ledger, const connectors::Connector& connector,
                                       std::string_view sender);
/// The player whom the source has identified, or else the sender's.
std::optional<Player> own_player(const Ledger& ledger, const Arrival& arrival);
/// The player of the connected account on which it happened; where that has none, `own_player`.
std::optional<Player> default_recipient(const Ledger& ledger, const Arrival& arrival);

/// Past `sendersPerPlayer`, the oldest goes.
void add_sender(const Ledger& ledger, const connectors::Connector& connector, std::string_view sender,
                PlayerKey player, std::optional<std::int64_t> life_ms);

/// The player's links that have not expired, oldest first.
std::vector<SenderLink> live_senders(const Ledger& ledger, PlayerKey player);

/// Keeps the address of the event's sender, if they are linked and the connector writes to its senders.
void keep_address(const Ledger& ledger, const Arrival& arrival);
std::optional<std::string> address_of_sender(const Ledger& ledger, std::string_view sender_hash);
/// Those of lapsed links, and of connectors that no longer write.
void forget_unused_addresses(const Ledger& ledger);

/// The code could be any word, since it has no digit.
bool is_plain_word(const connectors::LinkRequest& request);

/// For a request that has a code.
Ruling link_sender(const Ledger& ledger, const Arrival& arrival);
Ruling unlink_sender(const Ledger& ledger, const Arrival& arrival);
/// Its reply is the code alone.
Ruling give_link_code(const Ledger& ledger, const Arrival& arrival);

}  // namespace reality::bridge
