#include "reality/bridge/backup/endings.hpp"

#include <algorithm>
#include <set>

#include "reality/bridge/backup/tenants.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/connectors/kit/contract/connection.hpp"

namespace reality::bridge {
namespace {

void copy_records(Tables& replaced, Tables& restored, const std::string& tenant_id) {
    for (Rows rows = replaced.sql().query("SELECT hash FROM endings WHERE tenant_id = $1", tenant_id);
         rows.next();)
        restored.endings().add(tenant_id, rows.take_string());
    for (Rows rows =
             replaced.sql().query("SELECT revocation_id FROM revoked_tokens WHERE tenant_id = $1", tenant_id);
         rows.next();)
        restored.revoke_token(tenant_id, rows.take_string());
}

// A refresh token works once, so those in the backup are likely spent.
void keep_connections(Tables& replaced, Tables& restored, const std::string& tenant_id) {
    const std::vector<std::string> tenant_ids = tenants_in(replaced.sql());
    if (std::ranges::count(tenant_ids, tenant_id) == 0 ||
        replaced.hashing_key(tenant_id) != restored.hashing_key(tenant_id))
        return;
    restored.sql().execute("DELETE FROM connections WHERE tenant_id = $1", tenant_id);
    for (StoredConnection& connection : replaced.connections(tenant_id).after("", "", safe_integer_max)) {
        const auto later = connection.player ? replaced.find_player(*connection.player) : std::nullopt;
        if (later) connection.player = key_of(restored.find_player(tenant_id, later->id));
        if (later && !connection.player) {
            connection.state = connection_states::ending;
            connection.account.reset();
        }
        restored.connections(tenant_id).put(connection);
    }
}

using SignalIds = std::set<std::string, std::less<>>;

SignalIds waiting_ids(Tables& restored) {
    SignalIds ids;
    for (const char* query : {"SELECT id FROM broadcasts", "SELECT id FROM scheduled"}) {
        for (Rows rows = restored.sql().query(query); rows.next();) ids.insert(rows.take_string());
    }
    return ids;
}

// What waits in the backup and has been numbered since keeps that sequence, so a game hears it once whether
// or not it had got that far.
void keep_numbered(Tables& replaced, Tables& restored, const SignalIds& waiting, const Player& later,
                   Player& player) {
    constexpr std::int64_t page = 1000;
    if (waiting.empty()) return;
    for (std::int64_t after = player.last_sequence; after < later.last_sequence; after += page) {
        for (StoredSignal& signal :
             replaced.read_signals(later.key, after, std::min(after + page, later.last_sequence))) {
            if (!waiting.contains(signal.id) || restored.find_signal(player.key, signal.dedupe_key)) continue;
            restored.skip_to(player, signal.sequence - 1);
            player.last_sequence = signal.sequence - 1;
            if (signal.is_exempt) ++player.unacknowledged_exempt;
            restored.append_signal(player, std::move(signal));
            ++player.last_sequence;
        }
    }
}

void repeat_for_player(Tables& replaced, Tables& restored, const SignalIds& waiting, Player player,
                       std::int64_t now_ms) {
    const auto was_ended = [&](const auto& record) {
        return restored.endings().has(player.tenant_id, EndingTable::hash_of(record));
    };
    if (was_ended(player)) return restored.erase_player(player);
    for (const Capability& capability : restored.capabilities_of(player.key)) {
        if (was_ended(capability)) restored.erase_capability(capability.hash);
    }
    for (const SenderLink& sender : restored.connectors().senders_of(player.key)) {
        if (!was_ended(sender)) continue;
        restored.connectors().erase_sender(sender.hash);
        restored.actions(player.tenant_id).erase_all_to(sender.hash);
    }

    const auto later = replaced.find_player(player.tenant_id, player.id);
    if (!later) return;
    player.revoked |= later->revoked;
    if (later->reset_through > player.reset_through) {
        start_afresh(restored, player, later->reset_through, now_ms);
        restored.open_signals(player.tenant_id).take_through(player.key, later->reset_through);
    }
    keep_numbered(replaced, restored, waiting, *later, player);
    // A game must not hear again the broadcasts that were numbered for it after the backup.
    player.broadcasts_through =
        std::max(player.broadcasts_through,
                 std::min(later->broadcasts_through, restored.last_broadcast(player.tenant_id)));
    restored.update_player(player);
}

}  // namespace

void repeat_endings(Tables& replaced, Tables& restored, std::int64_t now_ms) {
    for (const std::string& tenant_id : tenants_in(restored.sql())) {
        copy_records(replaced, restored, tenant_id);
        keep_connections(replaced, restored, tenant_id);
    }
    const SignalIds waiting = waiting_ids(restored);
    for (auto player = restored.player_after(INT64_MIN); player; player = restored.player_after(player->key))
        repeat_for_player(replaced, restored, waiting, *player, now_ms);
}

}  // namespace reality::bridge
