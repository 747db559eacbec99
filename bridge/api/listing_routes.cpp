#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/timeline.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/links.hpp"
#include "reality/bridge/ledger/outbox.hpp"
#include "reality/bridge/ledger/schedule.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/bridge/ledger/standings.hpp"
#include "reality/codec/text/ascii.hpp"

// The operator's lists of players, of one player's signals, and of what is scheduled.
namespace reality::bridge {
namespace {

// Named players come first, by name, and then the rest by id. A cursor says which part it is in.
constexpr std::string_view name_cursor = "name:";
constexpr std::string_view id_cursor = "id:";

struct PlayerPage {
    std::vector<PlayerStatus> players;
    std::optional<std::string> next;
};

PlayerPage find_players(const Ledger& ledger, const std::string& prefix, const std::string& cursor,
                        std::int64_t limit) {
    ListingTables listings = ledger.tables.listings();
    const bool is_past_names = cursor.starts_with(id_cursor);
    const std::string after = cursor.substr(cursor.find(':') + 1);
    std::vector<PlayerKey> keys;
    if (!is_past_names) keys = listings.players_by_name(ledger.tenant_id(), {prefix, after, limit + 1});
    const std::int64_t named = std::ssize(keys);
    const auto others =
        listings.players_by_id(ledger.tenant_id(), {prefix, is_past_names ? after : "", limit + 1 - named});
    keys.insert(keys.end(), others.begin(), others.end());

    PlayerPage page;
    std::string reached = cursor;
    for (std::int64_t index = 0; index < std::min(limit, std::ssize(keys)); ++index) {
        // Another instance may have erased it since.
        const auto player = ledger.tables.find_player(keys[index]);
        if (!player) continue;
        reached = index < named ? std::string(name_cursor) + player->name.value_or("")
                                : std::string(id_cursor) + player->id;
        page.players.push_back(status_of(ledger, *player));
    }
    if (std::ssize(keys) > limit) page.next = reached;
    return page;
}

Json listed_player(const Call& call, const PlayerStatus& status) {
    JsonObject json = player_status(call, status);
    json.set("createdAt", status.player.created_at_ms);
    return json;
}

JsonArray devices_of(const Ledger& ledger, const Player& player) {
    JsonArray devices;
    for (const Capability& capability : ledger.tables.capabilities_of(player.key)) {
        JsonObject json{{"expiresAt", link_end_ms(ledger.limits(), capability)}};
        json.set_present("pairedAt", capability.issued_at_ms);
        devices.emplace_back(std::move(json));
    }
    return devices;
}

JsonArray scheduled_for(const Ledger& ledger, const Player& player, std::int64_t limit) {
    std::vector<ScheduledSignal> waiting = ledger.tables.schedule().all_of(player);
    std::ranges::stable_sort(waiting, {}, &ScheduledSignal::due_at_ms);
    waiting.resize(std::min<std::size_t>(waiting.size(), limit));
    JsonArray scheduled;
    for (const ScheduledSignal& each : waiting)
        scheduled.emplace_back(
            JsonObject{{"id", each.signal.id}, {"signal", each.signal.name}, {"dueAt", each.due_at_ms}});
    return scheduled;
}

JsonObject summary_of(const Ledger& ledger, const Player& player, std::int64_t limit) {
    JsonArray actions;
    for (const StoredAction& action : ledger.actions().of_player(player.key, limit))
        actions.push_back(describe_action(ledger, action));
    JsonArray connections;
    for (const StoredConnection& connection : ledger.connections().of_player(player.key))
        connections.emplace_back(describe_connection(ledger, connection));
    return {{"devices", devices_of(ledger, player)},
            {"senders", senders_json(live_senders(ledger, player.key))},
            {"connections", std::move(connections)},
            {"scheduled", scheduled_for(ledger, player, limit)},
            {"goals", describe_goals(ledger, player.key)},
            {"reports", latest_reports(ledger, player)},
            {"actions", std::move(actions)}};
}

Response schedule_response(std::vector<WaitingSignal> waiting, std::int64_t limit) {
    std::optional<std::string> next;
    if (std::ssize(waiting) > limit) {
        waiting.pop_back();
        next = std::to_string(waiting.back().due_at_ms) + ":" + waiting.back().id;
    }
    JsonArray scheduled;
    for (const WaitingSignal& signal : waiting) {
        JsonObject json{
            {"id", signal.id}, {"signal", signal.name}, {"dueAt", signal.due_at_ms}, {"started", false}};
        json.set_present("playerId", signal.player_id);
        json.set_present("name", signal.player_name);
        scheduled.emplace_back(std::move(json));
    }
    return paged_response("scheduled", std::move(scheduled), next);
}

Task<Response> get_players(const Call& call) {
    const std::string prefix = to_lower(call.filter("q").value_or(""));
    const std::string cursor = call.request.parameter("after");
    if (!cursor.empty() && !cursor.starts_with(name_cursor) && !cursor.starts_with(id_cursor))
        throw bad_cursor("after");
    const std::int64_t limit = call.page_size();
    const PlayerPage page =
        co_await call.read([&](const Ledger& ledger) { return find_players(ledger, prefix, cursor, limit); });
    JsonArray players;
    for (const PlayerStatus& status : page.players) players.push_back(listed_player(call, status));
    co_return paged_response("players", std::move(players), page.next);
}

Task<Response> get_timeline(const Call& call) {
    const std::int64_t before = call.number("before");
    const std::int64_t limit = call.page_size();
    JsonObject body;
    const Timeline timeline = co_await call.read([&](const Ledger& ledger) {
        const Player player = ledger.known_player(call.argument);
        body.set("senders", senders_json(live_senders(ledger, player.key)));
        return read_timeline(ledger, player, before, limit);
    });
    body.set("player", listed_player(call, timeline.status));
    body.set("signals", timeline_json(call, timeline));
    body.set_present("next", timeline.next);
    co_return json_response(200, body);
}

Task<Response> get_summary(const Call& call) {
    const std::int64_t limit = call.page_size();
    const JsonObject summary = co_await call.read(
        [&](const Ledger& ledger) { return summary_of(ledger, ledger.known_player(call.argument), limit); });
    co_return json_response(200, summary);
}

Task<Response> get_schedule(const Call& call) {
    const std::string cursor = call.request.parameter("after");
    const auto colon = cursor.find(':');
    const auto due_ms = static_cast<std::int64_t>(lenient_number(cursor.substr(0, colon), safe_integer_max));
    if (!cursor.empty() && (colon == std::string::npos || due_ms == 0)) throw bad_cursor("after");
    const std::int64_t limit = call.page_size();
    auto waiting = co_await call.read([&](const Ledger& ledger) {
        return ledger.tables.listings().waiting(ledger.tenant_id(), due_ms, cursor.substr(colon + 1),
                                                limit + 1);
    });
    co_return schedule_response(std::move(waiting), limit);
}

Task<Response> delete_scheduled(const Call& call) {
    co_await call.write([&](const Ledger& ledger) { cancel_scheduled(ledger, call.argument); });
    co_return Response();
}

}  // namespace

Routes listing_routes() {
    return {{"GET", "/v1/admin/players", Caller::the_operator, get_players},
            {"GET", "/v1/admin/players/{player}/timeline", Caller::the_operator, get_timeline},
            {"GET", "/v1/admin/players/{player}/summary", Caller::the_operator, get_summary},
            {"GET", "/v1/admin/schedule", Caller::the_operator, get_schedule},
            {"DELETE", "/v1/admin/schedule/{name}", Caller::the_operator, delete_scheduled}};
}

}  // namespace reality::bridge
