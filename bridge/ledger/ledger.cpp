#include "reality/bridge/ledger/ledger.hpp"

#include <algorithm>

#include "reality/bridge/core/problem.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/connectors/rules/decision.hpp"

namespace reality::bridge {

Profile::Profile(config::Settings configured, connectors::Connectors its_connectors, bool among_several,
                 const Profile* replaced)
    : settings(std::move(configured)),
      connectors(std::move(its_connectors)),
      signer(settings, among_several, replaced ? &replaced->signer : nullptr),
      sealing_key("addresses " + config::sharing_key_of(settings)) {
    for (const auto& [name, connector] : connectors) {
        for (const connectors::Rule& rule : connector.rules) {
            if (rule.keeps_state()) stateful_rules.emplace(connectors::state_owner(name, rule), &rule);
            needs_presence |= rule.needs_connection;
        }
        connects_accounts |= connector.connects_accounts();
        needs_presence |= connects_accounts;
        for (const connectors::ActionRule& action : connector.actions) {
            actions.emplace(action.name, &action);
            actions_by_subject.emplace(action.subject, &action);
            if (action.cause != connectors::Cause::report && action.cause != connectors::Cause::accepted)
                awaited_signals.insert(action.subject);
        }
    }
}

std::string system_entropy(std::size_t count) {
    constexpr std::size_t id_bytes = 8;
    if (count > id_bytes) return random_bytes(count);  // Secrets are not left lying in memory.
    thread_local std::string ahead;
    if (ahead.size() < count) ahead = random_bytes(256);
    std::string taken = ahead.substr(ahead.size() - count);
    ahead.resize(ahead.size() - count);
    return taken;
}

std::string Ledger::new_id(std::string_view prefix) const {
    return std::string(prefix) + to_hex(entropy(8));
}

std::string Ledger::private_hash(std::initializer_list<std::string_view> parts) const {
    return tables.private_hash(tenant_id(), parts);
}

std::string Ledger::sealed(const Json& content) const {
    return seal(profile.sealing_key, compact_json(content));
}

JsonObject Ledger::unsealed(std::string_view sealed_content) const {
    auto content = try_parse_json(unseal(profile.sealing_key, sealed_content).value_or(""));
    return content && content->is_object() ? std::move(content->as_object()) : JsonObject();
}

bool Ledger::add_new_mark(std::string_view hash) const {
    if (tables.connectors().find_mark(hash)) return false;
    tables.connectors().add_mark(tenant_id(), hash, "", now_ms);
    return true;
}

std::optional<Player> Ledger::player_called(std::string_view id_or_name) const {
    auto player = tables.find_player(tenant_id(), id_or_name);
    if (!player) player = tables.find_player_named(tenant_id(), id_or_name);
    return player && is_active(*player) ? player : std::nullopt;
}

Player Ledger::known_player(std::string_view id) const {
    auto player = tables.find_player(tenant_id(), id);
    if (!player) throw Refusal(problems::unknown_player);
    return std::move(*player);
}

Player Ledger::active_player(std::string_view id) const {
    Player player = known_player(id);
    if (!is_active(player)) throw Refusal(problems::unknown_player);
    return player;
}

bool Ledger::is_active(const Player& player) const {
    return !player.revoked && player.tenant_id == tenant_id() &&
           player.game_id == settings().manifest.game_id;
}

bool Ledger::is_connected(PlayerKey player) const {
    ClusterTables* cluster = tables.cluster();
    return tenant.listeners.is_connected(player, now_ms) ||
           (cluster != nullptr && cluster->is_connected_elsewhere(tenant_id(), player));
}

void Ledger::note_usage(Allowance allowance, std::string_view key) const {
    if (ClusterTables* cluster = tables.cluster()) cluster->note_usage(allowance, tenant_id(), key);
}

void Ledger::wake_leader_at(std::int64_t time_ms) const {
    effects.wake_scheduler_at(time_ms);
    if (ClusterTables* cluster = tables.cluster()) cluster->note_due_time(tenant_id(), time_ms);
}

void Ledger::wake_target(const std::string& connector) const {
    if (std::ranges::count(effects.targets, connector) > 0) return;
    effects.targets.push_back(connector);
    if (ClusterTables* cluster = tables.cluster()) cluster->note_action(tenant_id(), connector);
}

bool Ledger::is_revoked(std::span<const std::string> revocation_ids) const {
    return std::ranges::any_of(
        revocation_ids, [&](const std::string& id) { return tables.is_token_revoked(tenant_id(), id); });
}

}  // namespace reality::bridge
