#pragma once

#include <map>

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// What became of one event. It holds none of the event's text.
struct HistoryEntry {
    /// Ascends within its tenant; the store gives it.
    std::int64_t number = 0;
    std::int64_t at_ms = 0;
    std::string connector;
    std::string kind;
    std::string outcome;
    std::optional<std::string> signal;
    std::optional<std::string> player_id;
};

struct HistoryQuery {
    std::optional<std::string> connector;
    std::int64_t before = 0;
    std::int64_t limit = 0;
    std::optional<std::string> signal;
    std::optional<std::string> outcome;
    std::optional<std::string> player_id;
    /// The start of the player's id or name, in lower case.
    std::optional<std::string> player_prefix;
};

/// One tenant's.
class HistoryTable {
public:
    /// By tenant, connector and signal: how many more may be added before the oldest are looked at.
    using Room = std::map<std::string, std::int64_t, std::less<>>;

    HistoryTable(SqlConnection& sql, std::string_view tenant_id, Room& room)
        : sql_(sql), tenant_id_(tenant_id), room_(room) {}

    /// Keeps the newest `entries_min` of each connector and signal, so that a busy one pushes out no other.
    /// Older ones go a sixteenth at a time.
    void add(const HistoryEntry& entry, std::int64_t entries_min);
    /// Newest first.
    std::vector<HistoryEntry> read(const HistoryQuery& query);

private:
    void trim(const HistoryEntry& newest, std::int64_t entries_min);

    SqlConnection& sql_;
    std::string_view tenant_id_;
    Room& room_;
};

}  // namespace reality::bridge
