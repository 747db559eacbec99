#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/timeline.hpp"
#include "reality/bridge/core/qr_code.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"

// The game master's panel, and the codes that sign a device in to it.
namespace reality::bridge {
namespace {

constexpr std::int64_t signals_per_room = 6;
constexpr std::int64_t actions_per_room = 100;
constexpr std::int64_t panel_code_life_ms = 600'000;

struct Room {
    Timeline timeline;
    JsonArray reports;
    std::int64_t failed_actions = 0;
};

Room read_room(const Ledger& ledger, const Player& player) {
    Room room{read_timeline(ledger, player, 0, signals_per_room), latest_reports(ledger, player)};
    std::erase_if(room.timeline.entries, [&](const Timeline::Entry& entry) {
        return entry.signal.sequence <= player.reset_through;
    });
    room.failed_actions = std::ranges::count(ledger.actions().of_player(player.key, actions_per_room),
                                             action_states::failed, &StoredAction::state);
    return room;
}

Task<Response> get_panel(const Call& call) {
    std::vector<Room> rooms;
    co_await call.read([&](const Ledger& ledger) {
        for (const std::string& id : call.panel.players) {
            if (const auto player = ledger.tables.find_player(ledger.tenant_id(), id))
                rooms.push_back(read_room(ledger, *player));
        }
    });
    JsonArray described;
    for (Room& room : rooms) {
        JsonObject json = player_status(call, room.timeline.status);
        json.set("signals", timeline_json(call, room.timeline));
        json.set("reports", std::move(room.reports));
        json.set("failedActions", room.failed_actions);
        described.emplace_back(std::move(json));
    }
    std::vector<std::string> buttons = call.panel.signals;
    std::erase_if(buttons,
                  [&](const std::string& name) { return !call.settings().manifest.sources.contains(name); });
    JsonObject body;
    body.set("signals", Json::array_of(buttons));
    body.set("rooms", std::move(described));
    body.set_present("expiresAt", call.token->expires_at_ms());
    co_return json_response(200, body);
}

void require_granted(const std::vector<std::string>& granted, std::string_view wanted) {
    if (std::ranges::count(granted, wanted) == 0) throw Refusal(problems::denied);
}

Task<Response> post_panel_signal(const Call& call) {
    const Json body = call.body();
    const JsonObject proposal = reading_body([&] {
        const Field given(body);
        given.allow_only({"playerId", "signal", "dedupeKey"});
        // The prefix keeps it from using up the key of anyone else's signal.
        return JsonObject{{"playerId", given["playerId"].string()},
                          {"signal", given["signal"].string()},
                          {"dedupeKey", "panel:" + given["dedupeKey"].string(1, 128)}};
    });
    require_granted(call.panel.players, body["playerId"].text());
    require_granted(call.panel.signals, body["signal"].text());
    return send_by_hand(call, {"operator", "panel"}, proposal);
}

Task<Response> post_panel_reset(const Call& call) {
    require_granted(call.panel.players, call.argument);
    return reset_named_player(call);
}

std::string mark_of_code(const Ledger& ledger, std::string_view code) {
    return ledger.private_hash({"panel code", code});
}

Task<Response> post_panel_code(const Call& call) {
    const Json body = call.body();
    const std::string code = random_secret();
    const std::int64_t expires_at_ms = call.now_ms() + panel_code_life_ms;
    std::optional<ConnectorToken> token;
    JsonObject answer;
    reading_body([&] {
        const Field given(body);
        token = call.tenant.verified_token(given["token"].string());
        if (!token || token->panel_rights(call.token_context()).players.empty())
            given["token"].fail("is no token from grant --panel, or has expired");
        if (!given["url"] && !call.settings().public_url)
            given["url"].fail("is missing, and the settings have no publicUrl");
        std::string url = given["url"] ? config::read_http_url(given["url"]) : *call.settings().public_url;
        // A fragment reaches no proxy's log.
        url.append(url.ends_with('/') ? "" : "/").append("console#enter/").append(code);
        answer = {{"url", url},
                  {"expiresAt", expires_at_ms},
                  {"qr", Json::array_of(naming_source("url", [&] { return qr_code_rows(url); }))}};
    });
    // Sealed under the code, which the store never sees.
    const std::string sealed = seal(code, compact_json(JsonArray{body["token"], expires_at_ms}));
    co_await call.write([&](const Ledger& ledger) {
        if (ledger.is_revoked(token->revocation_ids()))
            throw Refusal(problems::shape, {{"message", "token: has been revoked"}});
        ledger.tables.connectors().add_mark(ledger.tenant_id(), mark_of_code(ledger, code), sealed,
                                            ledger.now_ms);
    });
    co_return json_response(201, answer);
}

Task<Response> post_panel_session(const Call& call) {
    const Json body = call.body();
    const std::string code = reading_body([&] { return Field(body)["code"].string(); });
    const auto token_behind_code = [&](const Ledger& ledger) {
        const auto sealed = ledger.tables.connectors().find_mark(mark_of_code(ledger, code));
        const auto content = try_parse_json(unseal(code, sealed.value_or("")).value_or(""));
        if (!content || content->as_array().at(1).integer() < ledger.now_ms)
            throw Refusal(problems::panel_code);
        return content->as_array().at(0);
    };
    co_await call.read(token_behind_code);  // So that a stranger causes no write.
    JsonObject answer;
    co_await call.write([&](const Ledger& ledger) {
        answer.set("token", token_behind_code(ledger));
        ledger.tables.connectors().erase_mark(mark_of_code(ledger, code));
        ledger.log("panel.entered");
    });
    co_return json_response(200, answer);
}

}  // namespace

Routes panel_routes() {
    return {{"GET", "/v1/panel", Caller::panel, get_panel},
            {"POST", "/v1/panel/signals", Caller::panel, post_panel_signal},
            {"POST", "/v1/panel/players/{player}/reset", Caller::panel, post_panel_reset},
            {"POST", "/v1/panel/sessions", Caller::anyone, post_panel_session},
            {"POST", "/v1/admin/panel-codes", Caller::the_operator, post_panel_code, Route::First::nothing,
             &config::Limits::batch_bytes}};
}

}  // namespace reality::bridge
