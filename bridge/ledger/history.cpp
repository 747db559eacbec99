#include "reality/bridge/ledger/history.hpp"

namespace reality::bridge {

void add_to_history(const Ledger& ledger, HistoryEntry entry) {
    entry.at_ms = ledger.now_ms;
    ledger.tables.history(ledger.tenant_id()).add(entry, ledger.limits().history_events);
}

void record_outcome(const Ledger& ledger, const std::string& connector, std::string_view kind,
                    const Ruling& ruling) {
    add_to_history(ledger, {.connector = connector,
                            .kind = std::string(kind),
                            .outcome = std::string(outcome_code(ruling.outcome)),
                            .signal = ruling.signal,
                            .player_id = ruling.player_id});
}

void log_outcome(const Ledger& ledger, std::string_view log_event, const std::string& connector,
                 const Ruling& ruling) {
    JsonObject members{{"connector", connector}, {"outcome", outcome_code(ruling.outcome)}};
    members.set_present("signal", ruling.signal);
    members.set_present("playerId", ruling.player_id);
    ledger.log(log_event, std::move(members));
}

}  // namespace reality::bridge
