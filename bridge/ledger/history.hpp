#pragma once

#include "reality/bridge/ledger/ledger.hpp"

namespace reality::bridge {

/// What became of an event under one rule, or as a request about linking.
struct Ruling {
    EventOutcome outcome = EventOutcome::unreadable;
    std::optional<std::string> signal;
    std::optional<std::string> player_id;
    /// Of its signal; 0 while there is none.
    std::int64_t sequence = 0;
    /// The operator's text for the sender, or a link code. An empty one is silence. It is never logged,
    /// and is kept only sealed, until it has been sent.
    std::optional<std::string> reply;
    /// The id, name, values and expiry of its signal, for an event with a receipt.
    std::optional<SignalContent> sent;
};

/// The outcomes in the history that are not an event's.
namespace history_outcomes {
inline constexpr std::string_view released = "released";
inline constexpr std::string_view cancelled = "cancelled";
inline constexpr std::string_view reported = "reported";
inline constexpr std::string_view report_refused = "report-refused";
inline constexpr std::string_view action_done = "action-done";
inline constexpr std::string_view action_delayed = "action-delayed";
inline constexpr std::string_view action_failed = "action-failed";
inline constexpr std::string_view no_recipient = "no-recipient";
}  // namespace history_outcomes

/// Adds the time.
void add_to_history(const Ledger& ledger, HistoryEntry entry);
void record_outcome(const Ledger& ledger, const std::string& connector, std::string_view kind,
                    const Ruling& ruling);
void log_outcome(const Ledger& ledger, std::string_view log_event, const std::string& connector,
                 const Ruling& ruling);

}  // namespace reality::bridge
