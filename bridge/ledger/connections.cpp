#include "reality/bridge/ledger/connections.hpp"

#include <algorithm>

#include "reality/bridge/ledger/pairing.hpp"
#include "reality/bridge/ledger/senders.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::bridge {
namespace {

namespace states = connection_states;

constexpr std::int64_t source_patience_ms = 30'000;
constexpr std::size_t pending_per_answer = 200;

void check_may_start(const Ledger& ledger, std::string_view name, connectors::WhoConnects asker) {
    const auto found = ledger.profile.connectors.find(name);
    if (found == ledger.profile.connectors.end() || !found->second.connects_accounts())
        throw Refusal(problems::unknown_connector,
                      {{"message", "No connector of this name connects accounts."}});
    if (asker > found->second.who_connects) throw Refusal(problems::may_not_connect);
    if (ledger.connections().count(name) >= ledger.limits().connections)
        throw Refusal(problems::too_many_connections);
}

StoredConnection add_connection(const Ledger& ledger, StoredConnection connection, JsonObject content) {
    content.set("giveUpAt", std::min(ledger.now_ms + ledger.limits().pairing_ms, safe_integer_max));
    connection.state = states::starting;
    connection.created_at_ms = ledger.now_ms;
    connection.content = ledger.sealed(content);
    ledger.connections().put(connection);
    ledger.wake_target(connections_topic(connection.connector));
    return connection;
}

std::string id_for_pairing(const Ledger& ledger, const PairingCode& pairing) {
    return "c-" +
           to_hex(ledger.private_hash({"connection", pairing.code, std::to_string(pairing.expires_at_ms)})
                      .substr(0, 8));
}

// A pairing that has expired meanwhile leaves nobody to give the account to.
bool confirm_by_account(const Ledger& ledger, std::string_view code,
                        const std::optional<StoredConnection>& earlier, StoredConnection& connection) try {
    const auto known =
        earlier && earlier->player ? ledger.tables.find_player(*earlier->player) : std::nullopt;
    const Player player =
        confirm_pairing(ledger, unconfirmed_pairing(ledger, code),
                        {.id = known && ledger.is_active(*known) ? id_of(known) : std::nullopt});
    ledger.log("pairing.confirmed", {{"playerId", player.id}});
    connection.player = player.key;
    return true;
} catch (const Refusal&) {
    return false;
}

// An account has one connection, and a player one for each connector.
void admit(const Ledger& ledger, const connectors::Connector& connector, const Json& content,
           StoredConnection& connection) {
    const std::string hash = hash_of_sender(ledger, connector, content["accountId"].text());
    const auto earlier = ledger.connections().find_account(hash);
    if (content["pairing"].is_string() &&
        !confirm_by_account(ledger, content["pairing"].text(), earlier, connection)) {
        connection.state = states::ending;
        return;
    }
    if (earlier) end_connection(ledger, *earlier);
    for (const StoredConnection& other : ledger.connections().of_player(connection.player.value_or(0))) {
        if (other.connector == connector.name && other.id != connection.id) end_connection(ledger, other);
    }
    connection.account = hash;
}

void log_connection(const Ledger& ledger, const StoredConnection& connection) {
    ledger.log("connection.changed",
               {{"id", connection.id}, {"connector", connection.connector}, {"state", connection.state}});
}

}  // namespace

StoredConnection start_connection(const Ledger& ledger, std::string_view connector,
                                  connectors::WhoConnects asker, const std::optional<Player>& player) {
    check_may_start(ledger, connector, asker);
    for (const StoredConnection& earlier : ledger.connections().of_player(key_of(player).value_or(0))) {
        if (earlier.connector == connector && !earlier.account) end_connection(ledger, earlier);
    }
    return add_connection(
        ledger, {.id = ledger.new_id("c-"), .connector = std::string(connector), .player = key_of(player)},
        {});
}

PairingCode start_pairing_by_connection(const Ledger& ledger, std::string_view connector, PairingCode asked) {
    check_may_start(ledger, connector, connectors::WhoConnects::anyone);
    PairingCode pairing = start_pairing(ledger, std::move(asked));
    add_connection(ledger, {.id = id_for_pairing(ledger, pairing), .connector = std::string(connector)},
                   {{"pairing", pairing.code}});
    return pairing;
}

std::optional<StoredConnection> connection_of_pairing(const Ledger& ledger, const PairingCode& pairing) {
    if (!ledger.profile.connects_accounts) return std::nullopt;
    return ledger.connections().find(id_for_pairing(ledger, pairing));
}

void end_connection(const Ledger& ledger, StoredConnection connection) {
    if (connection.state == states::failed) return ledger.connections().erase(connection.id);
    connection.state = states::ending;
    connection.player.reset();
    connection.account.reset();
    ledger.connections().put(connection);
    ledger.wake_target(connections_topic(connection.connector));
    log_connection(ledger, connection);
}

JsonObject describe_connection(const Ledger& ledger, const StoredConnection& connection) {
    JsonObject json{{"id", connection.id},
                    {"connector", connection.connector},
                    {"state", connection.state},
                    {"createdAt", connection.created_at_ms}};
    const Json content = ledger.unsealed(connection.content);
    for (const Field& member : Field(content)["shown"].members())
        json.set(std::string(member.key()), member.json());
    if (connection.state == states::starting &&
        ledger.now_ms - connection.created_at_ms > source_patience_ms) {
        json.set("state", states::failed);
        if (!json.contains("problem")) json.set("problem", "The bridge's connector is not running.");
    }
    return json;
}

std::optional<std::string> account_to_speak_in(const Ledger& ledger, std::string_view connector,
                                               std::optional<PlayerKey> player) {
    const std::vector<StoredConnection> own = ledger.connections().of_player(player.value_or(0));
    const auto found = std::ranges::find_if(
        own, [&](const StoredConnection& each) { return each.connector == connector && each.account; });
    const auto connection = found == own.end() ? ledger.connections().find_unowned(connector) : *found;
    if (!connection || connection->state != states::connected) return std::nullopt;
    return std::string(Json(ledger.unsealed(connection->content))["accountId"].text());
}

Json change_connection(const Ledger& ledger, const connectors::Connector& connector,
                       const ConnectionChange& change) {
    auto connection = ledger.connections().find(change.id);
    if (!connection || connection->connector != connector.name || change.state == states::ended) {
        if (connection && connection->connector == connector.name) ledger.connections().erase(change.id);
        return JsonObject{{"id", change.id}, {"state", states::ended}};
    }
    JsonObject content = ledger.unsealed(connection->content);
    content.set_present("shown", change.shown);
    content.set_present("secret", change.secret);
    const bool is_over = connection->state == states::ending || connection->state == states::failed;
    if (change.state && change.state != connection->state && !is_over) {
        connection->state = *change.state;
        content.set_present("accountId", change.account_id);
        if (change.state == states::connected && !connection->account)
            admit(ledger, connector, content, *connection);
        log_connection(ledger, *connection);
    }
    connection->content = ledger.sealed(content);
    ledger.connections().put(*connection);
    return connection_for_source(ledger, *connection);
}

Json connection_for_source(const Ledger& ledger, const StoredConnection& connection) {
    JsonObject json = ledger.unsealed(connection.content);
    json.erase("pairing");
    json.set("id", connection.id);
    json.set("state", connection.state);
    return json;
}

JsonObject work_for_source(const Ledger& ledger, const connectors::Connector& connector) {
    std::vector<PlayerKey> present = ledger.tenant.listeners.connected(ledger.now_ms);
    if (ClusterTables* cluster = ledger.tables.cluster()) {
        std::ranges::copy(cluster->connected_elsewhere(ledger.tenant_id()), std::back_inserter(present));
        std::ranges::sort(present);
    }
    JsonArray pending;
    JsonArray listening;
    for (const auto& [id, player, state] : ledger.connections().summaries(connector.name)) {
        // Any game may be the one for which a channel without a player is meant.
        const bool is_heard = player ? std::ranges::binary_search(present, *player) : !present.empty();
        if (state == states::connected && is_heard) listening.emplace_back(id);
        if ((state != states::starting && state != states::ending) || pending.size() == pending_per_answer)
            continue;
        if (const auto whole = ledger.connections().find(id))
            pending.push_back(connection_for_source(ledger, *whole));
    }
    JsonObject work{{"plan", connector.plan}};
    work.set("pending", std::move(pending));
    work.set("listening", std::move(listening));
    return work;
}

}  // namespace reality::bridge
