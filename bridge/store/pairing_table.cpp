#include "reality/bridge/store/pairing_table.hpp"

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {

std::optional<PairingCode> PairingTable::find(std::string_view tenant_id, std::string_view code) {
    Rows row =
        sql_.query(table_named("pairings").select(sql_.dialect(), "WHERE tenant_id = $1 AND code = $2"),
                   tenant_id, code);
    if (!row.next()) return std::nullopt;
    return PairingCode{.tenant_id = row.take_string(),
                       .code = row.take_string(),
                       .expires_at_ms = row.take_integer(),
                       .origin = row.take_optional_string(),
                       .claim_hash = row.take_optional_string(),
                       .is_link_code = row.take_flag(),
                       .confirmed = row.take_flag(),
                       .claimed = row.take_flag(),
                       .player = row.take_optional_integer(),
                       .capability_hash = row.take_optional_string(),
                       .save_player_id = row.take_optional_string()};
}

void PairingTable::put(const PairingCode& pairing) {
    sql_.execute("DELETE FROM pairings WHERE tenant_id = $1 AND code = $2", pairing.tenant_id, pairing.code);
    sql_.execute(table_named("pairings").insert_new(), pairing.tenant_id, pairing.code, pairing.expires_at_ms,
                 pairing.origin, pairing.claim_hash, pairing.is_link_code, pairing.confirmed, pairing.claimed,
                 pairing.player, bytes_or_null(pairing.capability_hash), pairing.save_player_id);
}

void PairingTable::erase_expired(std::int64_t now_ms) {
    sql_.execute(sql_.dialect() == Dialect::sqlite ? "DELETE FROM pairings WHERE expires_at < $1" : R"sql(
        DELETE FROM pairings
        WHERE ctid = ANY (ARRAY(SELECT ctid FROM pairings WHERE expires_at < $1 FOR UPDATE SKIP LOCKED)))sql",
                 now_ms);
}

std::int64_t PairingTable::count_pairing_codes(std::string_view tenant_id, std::int64_t now_ms) {
    return sql_.integer(
        R"sql(
        SELECT count(*) FROM pairings
        WHERE tenant_id = $1 AND NOT confirmed AND NOT is_link_code AND expires_at >= $2)sql",
        tenant_id, now_ms);
}

std::int64_t PairingTable::count_link_codes(PlayerKey player, std::int64_t now_ms) {
    // The sum keeps the planner on the index by player.
    return sql_.integer(
        "SELECT count(*) FROM pairings WHERE player = $1 AND is_link_code AND expires_at + 0 >= $2", player,
        now_ms);
}

}  // namespace reality::bridge
