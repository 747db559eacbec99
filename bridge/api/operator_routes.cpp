#include "reality/bridge/api/conditions.hpp"
#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/codec/text/ascii.hpp"

// The operator's view of connectors and their events.
namespace reality::bridge {
namespace {

JsonObject with_address(const Call& call, const std::string& path, JsonObject json) {
    json.set("path", path);
    json.set("url", call.settings().public_url.value_or("") + path);
    return json;
}

Json demo_webhook_json(const Call& call, const std::string& name, const config::DemoWebhook& hook) {
    JsonObject json{{"name", name},
                    {"type", "demo"},
                    {"remote", false},
                    {"rules", hook.signals.size()},
                    {"outcomes", JsonObject()}};
    return with_address(call, "/v1/hooks/" + name, std::move(json));
}

Json connector_json(const Call& call, const connectors::Connector& connector) {
    JsonObject outcomes;
    for (const auto& [outcome, count] : call.metrics().events[connector.name])
        outcomes.set(std::string(outcome), count);
    JsonObject json{{"name", connector.name},
                    {"type", connector.type},
                    {"remote", connector.remote},
                    {"rules", connector.rules.size()},
                    {"outcomes", outcomes}};
    json = with_address(call, connectors::connector_path(connector), std::move(json));
    if (!connector.hook.public_url.empty()) json.set("url", connector.hook.public_url);
    return json;
}

JsonArray connectors_json(const Call& call, const JsonObject& conditions) {
    JsonArray connectors;
    for (const auto& [name, connector] : call.connectors())
        connectors.push_back(connector_json(call, connector));
    for (const auto& [name, hook] : call.settings().webhooks)
        connectors.push_back(demo_webhook_json(call, name, hook));
    for (Json& connector : connectors) {
        for (const auto& [key, value] : conditions.find(connector["name"].text())->as_object())
            connector.as_object().set(key, value);
    }
    return connectors;
}

Json history_json(const HistoryEntry& entry) {
    JsonObject json{{"number", entry.number},
                    {"at", entry.at_ms},
                    {"connector", entry.connector},
                    {"kind", entry.kind},
                    {"outcome", entry.outcome}};
    json.set_present("signal", entry.signal);
    json.set_present("playerId", entry.player_id);
    return json;
}

Task<Response> get_connectors(const Call& call) {
    const JsonObject conditions = co_await connector_conditions(call);
    co_return list_response("connectors", connectors_json(call, conditions));
}

Task<Response> post_sender_search(const Call& call) {
    const connectors::Connector& connector = call.named_connector();
    const Json body = call.body();
    const std::string sender =
        reading_body([&] { return Field(body)["sender"].string(1, event_sender_length_max); });
    const auto player = co_await call.read([&](const Ledger& ledger) {
        // Mail addresses and login names are tied in lower case, however people write them.
        const auto exact = player_of_sender(ledger, connector, sender);
        return exact ? exact : player_of_sender(ledger, connector, to_lower(trim(sender)));
    });
    if (!player) throw Refusal(problems::unknown_sender, {{"message", "This sender is tied to no player."}});
    JsonObject answer{{"playerId", player->id}};
    answer.set_present("name", player->name);
    co_return json_response(200, std::move(answer));
}

Task<Response> get_history(const Call& call) {
    HistoryQuery query{.before = call.number("before"), .limit = call.number("limit", 1000)};
    if (query.before == 0) query.before = safe_integer_max;
    if (query.limit == 0) query.limit = 100;
    if (std::string name = call.request.parameter("connector"); !name.empty())
        query.connector = std::move(name);

    const auto entries = co_await call.read(
        [&](const Ledger& ledger) { return ledger.tables.history(ledger.tenant_id()).read(query); });
    JsonArray events;
    for (const HistoryEntry& entry : entries) events.push_back(history_json(entry));
    co_return list_response("events", std::move(events));
}

}  // namespace

Routes operator_routes() {
    return {{"GET", "/v1/admin/connectors", Caller::the_operator, get_connectors},
            {"POST", "/v1/admin/connectors/{name}/sender", Caller::the_operator, post_sender_search},
            {"GET", "/v1/admin/history", Caller::the_operator, get_history}};
}

}  // namespace reality::bridge
