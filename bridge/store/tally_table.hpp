#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// How often something of one name has happened.
struct Tally {
    std::string name;
    std::int64_t count = 0;
    std::int64_t first_at_ms = 0;
    std::int64_t last_at_ms = 0;
    /// For one player: where in their sequence it last happened, so that a reset can be told from it.
    std::int64_t last_sequence = 0;
    std::int64_t players = 0;
    /// Those of them who are not revoked, and have had it since their last reset.
    std::int64_t current_players = 0;
    /// For one player's report: what the last one said.
    std::optional<std::string> values_json;

    /// Takes in a later one of the same name.
    void add(const Tally& more);
};

/// Each player's signals by name. They outlive pruning.
class TallyTable {
public:
    explicit TallyTable(SqlConnection& sql) : sql_(sql) {}

    void add(PlayerKey player, const Tally& more);
    /// By name.
    std::vector<Tally> of_player(PlayerKey player);
    bool has_since(PlayerKey player, std::string_view name, std::int64_t sequence);
    /// Has what happened from one sequence on count as having happened at another.
    void move(PlayerKey player, std::int64_t from, std::int64_t to);
    /// By name, summed over the tenant's players above `after` up to and including `through`.
    std::vector<Tally> sum(std::string_view tenant_id, PlayerKey after, PlayerKey through);

private:
    SqlConnection& sql_;
};

}  // namespace reality::bridge
