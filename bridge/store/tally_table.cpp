#include "reality/bridge/store/tally_table.hpp"

#include <algorithm>

namespace reality::bridge {
namespace {

Tally take_tally(Rows& row) {
    return {row.take_string(),  row.take_integer(), row.take_integer(), row.take_integer(),
            row.take_integer(), row.take_integer(), row.take_integer(), row.take_optional_string()};
}

}  // namespace

void Tally::add(const Tally& more) {
    name = more.name;
    players += more.players;
    current_players += more.current_players;
    first_at_ms = count == 0 ? more.first_at_ms : std::min(first_at_ms, more.first_at_ms);
    last_at_ms = std::max(last_at_ms, more.last_at_ms);
    last_sequence = more.last_sequence;
    count += more.count;
}

void TallyTable::add(PlayerKey player, const Tally& more) {
    sql_.execute(R"sql(
        INSERT INTO tallies VALUES ($1, $2, $3, $4, $5, $6, $7)
        ON CONFLICT (player, name) DO UPDATE SET count = tallies.count + $3, last_sequence = $6, values_json = $7,
            last_at = CASE WHEN tallies.last_at > $5 THEN tallies.last_at ELSE $5 END)sql",
                 player, more.name, more.count, more.first_at_ms, more.last_at_ms, more.last_sequence,
                 more.values_json ? SqlValue(RawText{*more.values_json}) : SqlValue(SqlType::raw_text));
}

std::vector<Tally> TallyTable::of_player(PlayerKey player) {
    Rows rows = sql_.query(R"sql(
        SELECT name, count, first_at, last_at, last_sequence, 1, 0, values_json FROM tallies WHERE player = $1
        ORDER BY name)sql",
                           player);
    return rows.all(take_tally);
}

bool TallyTable::has_since(PlayerKey player, std::string_view name, std::int64_t sequence) {
    return sql_.integer("SELECT 1 FROM tallies WHERE player = $1 AND name = $2 AND last_sequence >= $3",
                        player, name, sequence) != 0;
}

void TallyTable::move(PlayerKey player, std::int64_t from, std::int64_t to) {
    sql_.execute("UPDATE tallies SET last_sequence = $3 WHERE player = $1 AND last_sequence >= $2", player,
                 from, to);
}

std::vector<Tally> TallyTable::sum(std::string_view tenant_id, PlayerKey after, PlayerKey through) {
    Rows rows = sql_.query(R"sql(
        SELECT t.name, CAST(sum(count) AS bigint), min(first_at), max(last_at), max(t.last_sequence), count(*),
               count(*) FILTER (WHERE t.last_sequence >= p.reset_through AND NOT p.revoked), NULL
        FROM tallies t CROSS JOIN players p
        WHERE t.player > $2 AND t.player <= $3 AND p.key = t.player AND p.key > $2 AND p.key <= $3
          AND p.tenant_id || '' = $1
        GROUP BY t.name ORDER BY t.name)sql",
                           tenant_id, after, through);
    return rows.all(take_tally);
}

}  // namespace reality::bridge
