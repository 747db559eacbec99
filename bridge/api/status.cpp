#include "reality/bridge/api/status.hpp"

namespace reality::bridge {
namespace {

// Other work reaches the store between two pages of players.
constexpr std::int64_t census_page = 256;

// Gives the last player counted, or 0 at the end.
PlayerKey count_players_after(const Ledger& ledger, PlayerKey after, Census& census) {
    const auto players = ledger.tables.players_of(ledger.tenant_id(), after, census_page);
    for (const Player& player : players) {
        if (!ledger.is_active(player)) continue;
        ++census.players;
        census.players_behind += player.last_sequence > player.settled() ? 1 : 0;
        census.unacknowledged += player.last_sequence - player.settled();
    }
    if (std::ssize(players) == census_page) return players.back().key;
    census.scheduled = ledger.tables.schedule().count(ledger.tenant_id());
    census.actions = ledger.actions().counts_by_state();
    census.store_bytes = ledger.tables.listings().bytes_if_alone(ledger.tenant_id());
    return 0;
}

}  // namespace

Task<Census> take_census(const Call& call) {
    Census census{.taken_at_ms = call.now_ms()};
    PlayerKey after = 0;
    do {
        after = co_await call.read(
            [&](const Ledger& ledger) { return count_players_after(ledger, after, census); });
    } while (after != 0);
    census.took_ms = std::abs(call.now_ms() - census.taken_at_ms);
    call.tenant.census = census;
    co_return census;
}

JsonObject bridge_status(const Call& call, const Census& census) {
    JsonObject actions;
    for (const auto& [state, count] : census.actions) actions.set(state, count);
    return JsonObject{{"gameId", call.settings().manifest.game_id},
                      {"tenantId", call.settings().tenant()},
                      {"manifestHash", call.settings().manifest.hash},
                      {"kid", call.settings().event_key.kid},
                      {"streams", call.runtime.hub.size(call.tenant)},
                      {"players", census.players},
                      {"playersBehind", census.players_behind},
                      {"unacknowledged", census.unacknowledged},
                      {"scheduled", census.scheduled},
                      {"actions", actions}};
}

PlayerStatus status_of(const Ledger& ledger, Player player) {
    const bool is_linked = has_live_link(ledger, player);
    const bool is_listening = is_linked && ledger.is_connected(player.key);
    return {std::move(player), is_linked, is_listening};
}

JsonObject player_status(const Call& call, const PlayerStatus& status) {
    const Player& player = status.player;
    JsonObject json{{"playerId", player.id}};
    json.set_present("name", player.name);
    const std::string_view link = status.has_live_link ? "live" : "expired";
    json.set("link", player.revoked ? "revoked" : link);
    json.set("streams", call.runtime.hub.size(player.key));
    json.set("listening", status.is_listening);
    json.set("accepted", player.last_sequence);
    json.set("sent", std::max(player.acknowledged, call.runtime.hub.last_sent(player.key)));
    json.set("acknowledged", player.acknowledged);
    return json;
}

JsonArray senders_json(const std::vector<SenderLink>& senders) {
    JsonArray list;
    for (const SenderLink& sender : senders) {
        JsonObject entry{
            {"id", sender.id}, {"connector", sender.connector}, {"linkedAt", sender.linked_at_ms}};
        entry.set_present("expiresAt", sender.expires_at_ms);
        list.emplace_back(std::move(entry));
    }
    return list;
}

}  // namespace reality::bridge
