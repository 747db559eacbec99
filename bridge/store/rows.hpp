#pragma once

#include <vector>

#include "reality/bridge/store/connector_tables.hpp"
#include "reality/bridge/store/listing_tables.hpp"

// Reads records from the rows of either store. A query gives its columns in the order that they are taken
// here.
namespace reality {

/// What `take` makes of each row.
auto take_all(auto rows, auto take) {
    std::vector<decltype(take(rows))> records;
    while (rows.next()) records.push_back(take(rows));
    return records;
}

/// What `take` makes of the first row, if there is one.
auto take_first(auto rows, auto take) {
    return rows.next() ? std::optional(take(rows)) : std::nullopt;
}

inline constexpr auto take_key = [](auto& row) -> PlayerKey { return row.take_integer(); };

inline constexpr auto take_player = [](auto& row) -> Player {
    return {.key = row.take_integer(),
            .tenant_id = row.take_string(),
            .id = row.take_string(),
            .game_id = row.take_string(),
            .session_id = row.take_string(),
            .name = row.take_optional_string(),
            .origin = row.take_optional_string(),
            .created_at_ms = row.take_integer(),
            .revoked = row.take_flag(),
            .acknowledged = row.take_integer(),
            .unacknowledged_broadcasts = row.take_integer(),
            .last_sequence = row.take_integer(),
            .pruned_through = row.take_integer(),
            .restored_sequence = row.take_optional_integer()};
};

inline constexpr auto take_capability = [](auto& row) -> Capability {
    return {.hash = row.take_string(),
            .player = row.take_integer(),
            .issued_at_ms = row.take_optional_integer(),
            .expires_at_ms = row.take_integer()};
};

inline constexpr auto take_pairing = [](auto& row) -> PairingCode {
    return {.tenant_id = row.take_string(),
            .code = row.take_string(),
            .expires_at_ms = row.take_integer(),
            .origin = row.take_optional_string(),
            .claim_hash = row.take_optional_string(),
            .is_link_code = row.take_flag(),
            .confirmed = row.take_flag(),
            .claimed = row.take_flag(),
            .player = row.take_optional_integer(),
            .capability_hash = row.take_optional_string()};
};

/// The columns that stored and scheduled signals share.
inline constexpr auto take_signal_content = [](auto& row) -> StoredSignal {
    return {.id = row.take_string(),
            .name = row.take_string(),
            .source = row.take_string(),
            .dedupe_key = row.take_string(),
            .received_at_ms = row.take_integer(),
            .occurred_at_ms = row.take_optional_integer(),
            .expires_at_ms = row.take_optional_integer(),
            .evidence_hash = row.take_optional_string()};
};

inline constexpr auto take_scheduled = [](auto& row) -> ScheduledSignal {
    return {.key = row.take_integer(),
            .player = row.take_optional_integer(),
            .due_at_ms = row.take_integer(),
            .signal = take_signal_content(row),
            .reached = row.take_integer(),
            .last_player = row.take_optional_integer()};
};

inline constexpr auto take_waiting = [](auto& row) -> WaitingSignal {
    return {row.take_string(), row.take_string(), row.take_optional_string(), row.take_integer(),
            row.take_flag()};
};

inline constexpr auto take_sender = [](auto& row) -> SenderLink {
    return {.hash = row.take_string(),
            .id = row.take_string(),
            .player = row.take_integer(),
            .connector = row.take_string(),
            .linked_at_ms = row.take_integer(),
            .expires_at_ms = row.take_optional_integer()};
};

inline constexpr auto take_history_entry = [](auto& row) -> HistoryEntry {
    return {.number = row.take_integer(),
            .at_ms = row.take_integer(),
            .connector = row.take_string(),
            .kind = row.take_string(),
            .outcome = row.take_string(),
            .signal = row.take_optional_string(),
            .player_id = row.take_optional_string()};
};

}  // namespace reality
