#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// A signal whose end an action or a receipt waits for: it is neither saved, declined nor expired.
struct OpenSignal {
    PlayerKey player = 0;
    std::int64_t sequence = 0;
    std::string id;
    std::string name;
    std::string values_json;
    std::optional<std::int64_t> expires_at_ms;
    /// It came out of a backup, and may have ended since that was taken.
    bool is_restored = false;
};

/// One tenant's.
class OpenSignalTable {
public:
    OpenSignalTable(SqlConnection& sql, std::string_view tenant_id) : sql_(sql), tenant_id_(tenant_id) {}

    void add(const OpenSignal& signal);
    /// Erases the player's up to that sequence, and returns them in order.
    std::vector<OpenSignal> take_through(PlayerKey player, std::int64_t sequence);
    /// Of those that expire, soonest first.
    std::vector<OpenSignal> next_to_expire(std::int64_t limit);
    void erase(const OpenSignal& signal);
    void renumber(PlayerKey player, std::int64_t from, std::int64_t to);

    std::vector<std::string> names();
    /// One that has a receipt stays.
    void erase_named(std::string_view name);
    /// Returns how many there are.
    std::int64_t mark_restored();

private:
    SqlConnection& sql_;
    std::string_view tenant_id_;
};

}  // namespace reality::bridge
