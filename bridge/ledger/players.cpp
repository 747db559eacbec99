#include "reality/bridge/ledger/players.hpp"

#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/receipts.hpp"
#include "reality/bridge/ledger/schedule.hpp"

namespace reality::bridge {
namespace {

std::string mark_of_dropped(Tables& tables, const Player& player, std::string_view dedupe_key) {
    return tables.private_hash(player.tenant_id, {"dropped", player.id, dedupe_key});
}

void release_accounts(const Ledger& ledger, const Player& player) {
    refund_receipts(ledger, player.key);
    for (const StoredConnection& connection : ledger.connections().of_player(player.key))
        end_connection(ledger, connection);
}

}  // namespace

void revoke_player(const Ledger& ledger, Player player) {
    release_accounts(ledger, player);
    cancel_all_scheduled(ledger, player, "the player was revoked");
    player.revoked = true;
    ledger.tables.update_player(player);
    ledger.effects.ended_links.push_back({player.key});
}

void erase_player(const Ledger& ledger, const Player& player) {
    release_accounts(ledger, player);
    EndingTable endings = ledger.tables.endings();
    endings.add(ledger.tenant_id(), EndingTable::hash_of(player));
    for (const Capability& capability : ledger.tables.capabilities_of(player.key))
        endings.add(ledger.tenant_id(), EndingTable::hash_of(capability));
    ledger.tables.erase_player(player);
    ledger.effects.ended_links.push_back({player.key});
    ledger.effects.erased_players.push_back(player.id);
    ledger.log("player.forgotten");
}

std::int64_t reset_player(const Ledger& ledger, Player player) {
    for (const ScheduledSignal& dropped : cancel_all_scheduled(ledger, player, "the player was reset"))
        remember_dropped(ledger.tables, player, dropped.signal, ledger.now_ms);
    ledger.tables.rule_states(ledger.tenant_id()).erase_all_of(player.key);
    ledger.actions().erase_unfailed_of(player.key);
    close_all(ledger, player);
    refund_receipts(ledger, player.key);
    player.broadcasts_through = ledger.tables.last_broadcast(ledger.tenant_id());
    player.reset_through = player.last_sequence + 1;
    player.unacknowledged_exempt = 0;
    ledger.tables.update_player(player);
    ledger.tables.skip_to(player, player.reset_through);
    ledger.effects.signals.push_back({player.key, player.reset_through});
    ledger.effects.reset_players.push_back(player.key);
    player.last_sequence = player.reset_through;
    number_retained_broadcasts(ledger, player);
    ledger.log("player.reset", {{"playerId", player.id}, {"sequence", player.reset_through}});
    return player.reset_through;
}

void remember_dropped(Tables& tables, const Player& player, const SignalContent& signal,
                      std::int64_t now_ms) {
    tables.connectors().add_mark(player.tenant_id, mark_of_dropped(tables, player, signal.dedupe_key),
                                 signal.id, now_ms);
}

std::optional<std::string> dropped_by_reset(const Ledger& ledger, const Player& player,
                                            std::string_view dedupe_key) {
    if (player.reset_through == 0) return std::nullopt;
    return ledger.tables.connectors().find_mark(mark_of_dropped(ledger.tables, player, dedupe_key));
}

std::optional<Player> holder_of_name(const Ledger& ledger, std::string_view name) {
    auto named = ledger.tables.find_player_named(ledger.tenant_id(), name);
    if (!named || ledger.is_active(*named)) return named;
    named->name.reset();
    ledger.tables.update_player(*named);
    return std::nullopt;
}

void rename_player(const Ledger& ledger, Player player, const std::string& name) {
    auto holder = ledger.tables.find_player(ledger.tenant_id(), name);
    if (!holder) holder = holder_of_name(ledger, name);
    if (holder && holder->key != player.key) throw Refusal(problems::name_taken);
    player.name = name;
    ledger.tables.update_player(player);
    ledger.log("player.renamed", {{"playerId", player.id}});
}

void drop_sender(const Ledger& ledger, const SenderLink& sender) {
    ledger.tables.connectors().erase_sender(sender.hash);
    ledger.actions().erase_all_to(sender.hash);
    ledger.tables.endings().add(ledger.tenant_id(), EndingTable::hash_of(sender));
}

}  // namespace reality::bridge
