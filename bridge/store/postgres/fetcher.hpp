#pragma once

#include "reality/bridge/store/postgres/signal_table.hpp"

namespace reality::bridge::postgres {

/// Puts in the session's cache what operations have said that they will need, in as few round trips as can
/// be.
///
/// In a transaction it first takes the footprint's locks in their order, and then its players' rows in
/// theirs. So none can deadlock. Each later statement sees what the holder of an awaited lock has committed.
class Fetcher {
public:
    Fetcher(Tables& tables, Session& session, SignalTable& signals)
        : tables_(tables), session_(session), signals_(signals) {}

    void fetch(const Footprint& footprint);
    void fetch(const Lookups& lookups);

private:
    void take_locks(const std::set<std::string>& names);
    /// Those whom its ids, names, codes and senders lead to.
    std::vector<PlayerKey> find_players(const Footprint& footprint);
    void fetch_rows(const Footprint& footprint, const std::vector<PlayerKey>& players);

    Tables& tables_;
    Session& session_;
    SignalTable& signals_;
};

}  // namespace reality::bridge::postgres
