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
    record_all_cancelled(ledger, player, "the player was revoked");
    ledger.tables.schedule().erase_all_of(player);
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
    record_all_cancelled(ledger, player, "the player was reset");
    start_afresh(ledger.tables, player, player.last_sequence + 1, ledger.now_ms);
    close_all(ledger, player);
    refund_receipts(ledger, player.key);
    player.broadcasts_through = ledger.tables.last_broadcast(ledger.tenant_id());
    ledger.tables.update_player(player);
    ledger.effects.signals.push_back({player.key, player.reset_through});
    ledger.effects.reset_players.push_back(player.key);
    number_retained_broadcasts(ledger, player);
    ledger.log("player.reset", {{"playerId", player.id}, {"sequence", player.reset_through}});
    return player.reset_through;
}

void start_afresh(Tables& tables, Player& player, std::int64_t sequence, std::int64_t now_ms) {
    for (const ScheduledSignal& dropped : tables.schedule().all_of(player)) {
        const std::string mark = mark_of_dropped(tables, player, dropped.signal.dedupe_key);
        tables.connectors().add_mark(player.tenant_id, mark, dropped.signal.id, now_ms);
    }
    tables.schedule().erase_all_of(player);
    tables.rule_states(player.tenant_id).erase_all_of(player.key);
    tables.actions(player.tenant_id).erase_unfailed_of(player.key);
    tables.skip_to(player, sequence);
    player.reset_through = sequence;
    player.unacknowledged_exempt = 0;
    player.last_sequence = std::max(player.last_sequence, sequence);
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
