#include "reality/bridge/store/tables.hpp"

#include <algorithm>

#include "reality/bridge/store/catalogue.hpp"

namespace reality::bridge {

std::string Tables::private_hash(std::string_view tenant_id, std::initializer_list<std::string_view> parts) {
    std::string text(tenant_id);
    text.reserve(256);
    for (const std::string_view part : parts)
        text.append("/").append(std::to_string(part.size())).append(":").append(part);
    const std::string& key = hashing_key(tenant_id);
    return hashers_.try_emplace(key, key).first->second.of(text).substr(0, 20);
}

Player Tables::take_player(Rows& row) {
    return {.key = row.take_integer(),
            .tenant_id = row.take_string(),
            .id = row.take_string(),
            .game_id = row.take_string(),
            .session_id = row.take_string(),
            .name = row.take_optional_string(),
            .origin = row.take_optional_string(),
            .created_at_ms = row.take_integer(),
            .revoked = row.take_flag(),
            .acknowledged = row.take_integer(),
            .unacknowledged_exempt = row.take_integer(),
            .last_sequence = row.take_integer(),
            .pruned_through = row.take_integer(),
            .restored_sequence = row.take_optional_integer(),
            .broadcasts_through = row.take_integer(),
            .reset_through = row.take_integer(),
            .awaits_cursor = row.take_flag(),
            .tallied_through = row.take_integer()};
}

Capability Tables::take_capability(Rows& row) {
    return {row.take_string(), row.take_integer(), row.take_optional_integer(), row.take_integer()};
}

std::string Tables::select_players(std::string_view clauses) {
    return table_named("players").select(sql().dialect(), clauses);
}

std::string Tables::select_capabilities(std::string_view clauses) {
    return table_named("capabilities").select(sql().dialect(), clauses);
}

std::optional<Player> Tables::player_in(Rows row) {
    return row.next() ? std::optional(up_to_date(take_player(row))) : std::nullopt;
}

std::optional<Player> Tables::find_player(std::string_view tenant_id, std::string_view id) {
    return player_in(sql().query(select_players("WHERE tenant_id = $1 AND id = $2"), tenant_id, id));
}

std::optional<Player> Tables::find_player(PlayerKey key) {
    return player_in(sql().query(select_players("WHERE key = $1"), key));
}

std::optional<Player> Tables::find_player_named(std::string_view tenant_id, std::string_view name) {
    return player_in(sql().query(select_players("WHERE tenant_id = $1 AND name = $2"), tenant_id, name));
}

std::optional<Player> Tables::player_after(PlayerKey key) {
    return player_in(sql().query(select_players("WHERE key > $1 ORDER BY key LIMIT 1"), key));
}

// Here and below, the concatenation keeps both planners on the primary key. They would otherwise sort the
// whole tenant for each page.
std::vector<Player> Tables::players_of(std::string_view tenant_id, PlayerKey after, std::int64_t limit) {
    Rows rows = sql().query(select_players("WHERE key > $1 AND tenant_id || '' = $2 ORDER BY key LIMIT $3"),
                            after, tenant_id, limit);
    return rows.all([this](Rows& row) { return up_to_date(take_player(row)); });
}

std::vector<PlayerKey> Tables::player_keys(std::string_view tenant_id, PlayerKey after, PlayerKey through,
                                           std::int64_t limit) {
    Rows rows = sql().query(
        "SELECT key FROM players WHERE key > $1 AND key <= $2 AND tenant_id || '' = $3 ORDER BY key LIMIT $4",
        after, through, tenant_id, limit);
    return rows.integers();
}

PlayerKey Tables::last_player_key() {
    return sql().integer("SELECT max(key) FROM players");
}

PlayerKey Tables::add_player(const Player& player) {
    return sql().integer(R"sql(
        INSERT INTO players (tenant_id, id, game_id, session_id, name, origin, created_at, revoked,
                             acknowledged, broadcasts_through)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING key)sql",
                         player.tenant_id, player.id, player.game_id, player.session_id, player.name,
                         player.origin, player.created_at_ms, player.revoked, player.acknowledged,
                         player.broadcasts_through);
}

void Tables::update_player(const Player& player) {
    sql().execute(R"sql(
        UPDATE players SET name = $1, origin = $2, revoked = $3, acknowledged = $4,
            unacknowledged_exempt = $5, pruned_through = $6, restored_sequence = $7,
            broadcasts_through = $8, reset_through = $9, awaits_cursor = $10, tallied_through = $11
        WHERE key = $12)sql",
                  player.name, player.origin, player.revoked, player.acknowledged,
                  player.unacknowledged_exempt, player.pruned_through, player.restored_sequence,
                  player.broadcasts_through, player.reset_through, player.awaits_cursor,
                  player.tallied_through, player.key);
}

void Tables::record_acknowledgement(const Player& player, const Capability& renewed) {
    update_player(player);
    put_capability(renewed);
}

void Tables::erase_player(const Player& player) {
    rule_states(player.tenant_id).erase_all_of(player.key);
    erase_player_rows(sql(), player.key, player.tenant_id, player.id);
}

std::optional<Capability> Tables::find_capability(std::string_view hash) {
    return sql().query(select_capabilities("WHERE hash = $1"), Bytes{hash}).first(take_capability);
}

std::vector<Capability> Tables::capabilities_of(PlayerKey player) {
    return sql()
        .query(select_capabilities("WHERE player = $1 ORDER BY expires_at"), player)
        .all(take_capability);
}

void Tables::put_capability(const Capability& capability) {
    sql().execute(
        "INSERT INTO capabilities VALUES ($1, $2, $3, $4) ON CONFLICT (hash) DO UPDATE SET expires_at = $4",
        Bytes{capability.hash}, capability.player, capability.issued_at_ms, capability.expires_at_ms);
}

PlayerKey Tables::erase_capability(std::string_view hash) {
    return sql().integer("DELETE FROM capabilities WHERE hash = $1 RETURNING player", Bytes{hash});
}

bool Tables::is_token_revoked(std::string_view tenant_id, std::string_view revocation_id) {
    return sql().integer("SELECT 1 FROM revoked_tokens WHERE tenant_id = $1 AND revocation_id = $2",
                         tenant_id, revocation_id) != 0;
}

void Tables::revoke_token(std::string_view tenant_id, std::string_view revocation_id) {
    sql().execute("INSERT INTO revoked_tokens VALUES ($1, $2) ON CONFLICT DO NOTHING", tenant_id,
                  revocation_id);
}

std::int64_t Tables::last_broadcast(std::string_view tenant_id) {
    return sql().integer(BroadcastTable::select_last, tenant_id);
}

void Tables::add_broadcast(std::string_view tenant_id, const SignalContent& signal, bool is_retained) {
    broadcasts().add(tenant_id, {signal, last_broadcast(tenant_id) + 1, is_retained});
}

std::vector<Gap> Tables::gaps_of(PlayerKey player, std::int64_t after, std::int64_t through) {
    Rows rows = sql().query(R"sql(
        SELECT first_sequence, last_sequence FROM gaps
        WHERE player = $1 AND last_sequence > $2 AND first_sequence <= $3 AND $2 < $3
          AND last_sequence <= coalesce(
              (SELECT min(last_sequence) FROM gaps WHERE player = $1 AND last_sequence >= $3), $3)
        ORDER BY last_sequence)sql",
                            player, after, through);
    return rows.all([&](Rows& row) {
        return Gap{std::max(row.take_integer(), after + 1), std::min(row.take_integer(), through)};
    });
}

// It reads nothing back, so that PostgreSQL needs no round trip for it.
void Tables::add_gap(PlayerKey player, Gap gap) {
    sql().execute(R"sql(
        INSERT INTO gaps VALUES ($1,
            coalesce((SELECT last_sequence FROM gaps WHERE player = $1 AND first_sequence = $3 + 1
                        AND last_sequence = (SELECT min(last_sequence) FROM gaps
                                             WHERE player = $1 AND last_sequence > $3)), $3),
            coalesce((SELECT first_sequence FROM gaps WHERE player = $1 AND last_sequence = $2 - 1), $2))
        ON CONFLICT (player, last_sequence) DO UPDATE SET first_sequence = excluded.first_sequence)sql",
                  player, gap.first, gap.last);
    sql().execute("DELETE FROM gaps WHERE player = $1 AND last_sequence = $2", player, gap.first - 1);
}

void Tables::prune_signal(PlayerKey player, const StoredSignal& signal) {
    sql().execute(R"sql(
        INSERT INTO pruned_keys VALUES ($1, $2, $3, $4, $5)
        ON CONFLICT (player, dedupe_key) DO UPDATE SET id = $3, sequence = $4, received_at = $5)sql",
                  player, RawText{signal.dedupe_key}, signal.id, signal.sequence, signal.received_at_ms);
    add_gap(player, {signal.sequence, signal.sequence});
}

std::int64_t Tables::forget_keys(PlayerKey player, std::int64_t before_ms, std::int64_t limit) {
    Rows forgotten = sql().query(R"sql(
        DELETE FROM pruned_keys WHERE player = $1 AND dedupe_key IN
            (SELECT dedupe_key FROM pruned_keys WHERE player = $1 AND received_at < $2 LIMIT $3)
        RETURNING 1)sql",
                                 player, before_ms, limit);
    return std::ssize(forgotten.integers());
}

void Tables::touch() {
    sql().execute("UPDATE store SET touches = touches + 1");
}

}  // namespace reality::bridge
