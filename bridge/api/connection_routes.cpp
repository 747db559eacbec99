#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/links.hpp"
#include "reality/bridge/ledger/rulings.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/transport/wire/names.hpp"

// Connected accounts, as a game, the operator and the source each see them.
namespace reality::bridge {
namespace {

constexpr std::int64_t work_wait_ms_max = 1000;
constexpr std::int64_t connections_per_source_page = 200;

Task<Response> post_connection(const Call& call) {
    const Json body = call.body();
    const std::string connector = reading_body([&] { return Field(body)["connector"].string(1); });
    const std::string player_id = co_await call.read(
        [&](const Ledger& ledger) { return find_link(ledger, call.capability_hash).player.id; });
    take_login_token(call, player_id);
    const Json started = co_await call.write([&](const Ledger& ledger) {
        return describe_connection(ledger,
                                   start_connection(ledger, connector, connectors::WhoConnects::players,
                                                    ledger.active_player(player_id)));
    });
    co_return json_response(201, started);
}

std::vector<StoredConnection> own_connections(const Ledger& ledger, const Call& call) {
    return ledger.connections().of_player(find_link(ledger, call.capability_hash).player.key);
}

Task<Response> get_connections(const Call& call) {
    JsonArray described;
    co_await call.read([&](const Ledger& ledger) {
        for (const StoredConnection& connection : own_connections(ledger, call))
            described.emplace_back(describe_connection(ledger, connection));
    });
    co_return list_response("connections", std::move(described));
}

Task<Response> delete_connection(const Call& call) {
    co_await call.write([&](const Ledger& ledger) {
        const std::vector<StoredConnection> own = own_connections(ledger, call);
        const auto found = std::ranges::find(own, call.argument, &StoredConnection::id);
        if (found == own.end()) throw Refusal(problems::unknown_connection);
        end_connection(ledger, *found);
    });
    co_return Response();
}

Json describe_with_player(const Ledger& ledger, const StoredConnection& connection) {
    JsonObject json = describe_connection(ledger, connection);
    if (const auto player =
            connection.player ? ledger.tables.find_player(*connection.player) : std::nullopt) {
        json.set("playerId", player->id);
        json.set("player", name_or_id(player));
    }
    return json;
}

StoredConnection named_connection(const Ledger& ledger, const Call& call) {
    auto connection = ledger.connections().find(call.argument);
    if (!connection) throw Refusal(problems::unknown_connection);
    return std::move(*connection);
}

Task<Response> page_of_connections(const Call& call, std::string connector, std::int64_t limit,
                                   Json (*describe)(const Ledger&, const StoredConnection&)) {
    const std::string after = call.filter("after").value_or("");
    if (!after.empty() && !config::is_hook_name(after)) throw bad_cursor("after");
    JsonArray described;
    co_await call.read([&](const Ledger& ledger) {
        for (const StoredConnection& connection : ledger.connections().after(connector, after, limit + 1))
            described.push_back(describe(ledger, connection));
    });
    if (std::ssize(described) <= limit) co_return list_response("connections", std::move(described));
    described.pop_back();
    const std::string next(described.back()["id"].text());
    co_return paged_response("connections", std::move(described), next);
}

Task<Response> post_operator_connection(const Call& call) {
    const Json body = call.body();
    const Field asked(body);
    const std::string connector = reading_body([&] { return asked["connector"].string(1); });
    const std::string player_id =
        reading_body([&] { return asked["playerId"] ? wire::read_ident(asked["playerId"]) : ""; });
    const Json started = co_await call.write([&](const Ledger& ledger) {
        const auto player = player_id.empty() ? std::nullopt : std::optional(ledger.active_player(player_id));
        return describe_with_player(
            ledger, start_connection(ledger, connector, connectors::WhoConnects::the_operator, player));
    });
    co_return json_response(201, started);
}

Task<Response> get_all_connections(const Call& call) {
    const std::string connector = call.filter("connector").value_or("");
    if (!connector.empty() && !config::is_hook_name(connector)) throw Refusal(problems::unknown_connector);
    return page_of_connections(call, connector, call.page_size(), describe_with_player);
}

Task<Response> get_any_connection(const Call& call) {
    const Json described = co_await call.read(
        [&](const Ledger& ledger) { return describe_with_player(ledger, named_connection(ledger, call)); });
    co_return json_response(200, described);
}

Task<Response> delete_any_connection(const Call& call) {
    co_await call.write([&](const Ledger& ledger) {
        const StoredConnection connection = named_connection(ledger, call);
        // No source is left to revoke its token.
        if (!ledger.profile.connectors.contains(connection.connector))
            return ledger.connections().erase(connection.id);
        end_connection(ledger, connection);
    });
    co_return Response();
}

const connectors::Connector& connecting_source(const Call& call) {
    if (!call.source.connector->connects_accounts()) throw Refusal(problems::unknown_connector);
    return *call.source.connector;
}

ConnectionChange read_connection_change(const Field& field) {
    namespace states = connection_states;
    field.allow_only({"id", "state", "accountId", "shown", "secret"});
    if (exact_json(field.json()).size() > connection_change_bytes_max) field.fail("has more than 32 KiB");
    ConnectionChange change{.id = wire::read_ident(field["id"])};
    if (field["state"])
        change.state =
            field["state"].one_of({states::waiting, states::connected, states::failed, states::ended});
    if (change.state == states::connected)
        change.account_id = field["accountId"].string(1, event_sender_length_max);
    if (field["secret"]) change.secret = field["secret"].object();
    if (const Field shown = field["shown"]) {
        shown.allow_only({"account", "code", "url", "expiresAt", "problem"});
        for (const char* text : {"account", "code", "url", "problem"}) shown[text].optional_string();
        shown["expiresAt"].optional_integer(0);
        change.shown = shown.object();
    }
    return change;
}

Task<Response> post_connection_changes(const Call& call) {
    const connectors::Connector& connector = connecting_source(call);
    const Json body = call.body();
    std::vector<ConnectionChange> changes;
    reading_body([&] {
        const Field list = Field(body)["changes"];
        if (list.required().items().size() > connection_changes_per_request_max)
            list.fail("has more than " + std::to_string(connection_changes_per_request_max) + " items");
        for (const Field& change : list.items()) changes.push_back(read_connection_change(change));
    });
    JsonArray changed;
    co_await call.write([&](const Ledger& ledger) {
        changed.clear();
        for (const ConnectionChange& change : changes)
            changed.push_back(change_connection(ledger, connector, change));
    });
    co_return list_response("connections", std::move(changed));
}

Task<Response> get_source_connections(const Call& call) {
    return page_of_connections(call, connecting_source(call).name, connections_per_source_page,
                               connection_for_source);
}

// Games come and go without a commit, so this is asked each second, and a wake only brings that forward.
Task<Response> get_work(const Call& call) {
    const std::string name = connecting_source(call).name;
    {
        ActionWaits::Wait wait(call.tenant.action_waits, connections_topic(name), call.request,
                               call.number("waitMs", work_wait_ms_max));
        co_await wait.finished();
    }
    const Json work = co_await call.read([&](const Ledger& ledger) {
        const auto found = ledger.profile.connectors.find(name);
        if (found == ledger.profile.connectors.end()) throw Refusal(problems::unknown_connector);
        return work_for_source(ledger, found->second);
    });
    co_return json_response(200, work);
}

}  // namespace

void take_login_token(const Call& call, std::string_view client) {
    if (!call.tenant.logins.take(client, call.now_ms())) throw Refusal(problems::rate);
}

Routes connection_routes() {
    return {{"POST", "/v1/connections", Caller::player, post_connection},
            {"GET", "/v1/connections", Caller::player, get_connections},
            {"DELETE", "/v1/connections/{name}", Caller::player, delete_connection},
            {"POST", "/v1/admin/connections", Caller::the_operator, post_operator_connection},
            {"GET", "/v1/admin/connections", Caller::the_operator, get_all_connections},
            {"GET", "/v1/admin/connections/{name}", Caller::the_operator, get_any_connection},
            {"DELETE", "/v1/admin/connections/{name}", Caller::the_operator, delete_any_connection},
            {"GET", "/v1/connectors/{name}/connections", Caller::source, get_source_connections},
            {"POST", "/v1/connectors/{name}/connections", Caller::source, post_connection_changes,
             Route::First::body_size, &config::Limits::batch_bytes},
            {"GET", "/v1/connectors/{name}/work", Caller::source, get_work}};
}

}  // namespace reality::bridge
