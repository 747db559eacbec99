#pragma once

#include <string_view>
#include <vector>

#include "reality/bridge/store/records.hpp"

namespace reality {

/// Players whose name, or id, starts with `prefix` and sorts after `after`. Both are ASCII.
struct PlayerSearch {
    std::string prefix;
    std::string after;
    std::int64_t limit = 0;

    /// Sorts after every identifier that has the prefix.
    std::string prefix_end() const { return prefix + '\x7F'; }
};

struct WaitingSignal {
    std::string id;
    std::string name;
    /// Absent for a broadcast.
    std::optional<std::string> player_id;
    std::int64_t due_at_ms = 0;
    /// A broadcast that has reached some players.
    bool started = false;
};

/// The part of `Tables` that only the operator's lists read.
class ListingTables {
public:
    virtual ~ListingTables() = default;

    /// In the order of their names.
    virtual std::vector<PlayerKey> players_by_name(std::string_view tenant_id,
                                                   const PlayerSearch& search) = 0;
    /// In the order of their ids, without those whom the prefix finds by name.
    virtual std::vector<PlayerKey> players_by_id(std::string_view tenant_id, const PlayerSearch& search) = 0;

    /// By due time and then id, from after that pair.
    virtual std::vector<WaitingSignal> waiting(std::string_view tenant_id, std::int64_t after_due_ms,
                                               std::string_view after_id, std::int64_t limit) = 0;
    /// Its key in the schedule, or 0.
    virtual std::int64_t find_waiting(std::string_view tenant_id, std::string_view id) = 0;

    /// The size of the store, unless it holds players of another tenant.
    virtual std::optional<std::int64_t> bytes_if_alone(std::string_view tenant_id) = 0;
};

}  // namespace reality
