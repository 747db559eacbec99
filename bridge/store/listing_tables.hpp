#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// Players whose name, or id, starts with `prefix` in either case and sorts after `after`. Both are ASCII,
/// and the prefix is in lower case.
struct PlayerSearch {
    std::string prefix;
    std::string after;
    std::int64_t limit = 0;
};

struct WaitingSignal {
    std::string id;
    std::string name;
    /// Absent for a broadcast.
    std::optional<std::string> player_id;
    std::int64_t due_at_ms = 0;
    std::optional<std::string> player_name;
};

/// The queries that only the operator's lists make.
class ListingTables {
public:
    explicit ListingTables(SqlConnection& sql) : sql_(sql) {}

    /// In the order of their names.
    std::vector<PlayerKey> players_by_name(std::string_view tenant_id, const PlayerSearch& search);
    /// Sorted.
    std::vector<std::string> ids_by_name(std::string_view tenant_id, const PlayerSearch& search);
    /// In the order of their ids, without those whom the prefix finds by name.
    std::vector<PlayerKey> players_by_id(std::string_view tenant_id, const PlayerSearch& search);

    /// By due time and then id, from after that pair.
    std::vector<WaitingSignal> waiting(std::string_view tenant_id, std::int64_t after_due_ms,
                                       std::string_view after_id, std::int64_t limit);

    /// The size of the store, unless it holds players of another tenant.
    std::optional<std::int64_t> bytes_if_alone(std::string_view tenant_id);

private:
    SqlConnection& sql_;
};

}  // namespace reality::bridge
