#include "reality/bridge/ledger/schedule.hpp"

#include "reality/bridge/ledger/sequencing.hpp"

namespace reality {
namespace {

constexpr std::int64_t delayed_per_commit = 32;
constexpr std::int64_t recipients_per_commit = 128;

// The backlog limit does not apply here: the signal was accepted, and that is a promise.
void release_to(const Ledger& ledger, const Player& player, const StoredSignal& signal, Released& released) {
    if (!ledger.tables.find_signal(player.key, signal.dedupe_key))
        released.signals.emplace_back(player.key, append_next(ledger, player, signal));
}

void advance_broadcast(const Ledger& ledger, ScheduledSignal broadcast, Released& released) {
    ScheduleTables& schedule = ledger.tables.schedule();
    broadcast.signal.is_broadcast = true;
    if (!broadcast.last_player) broadcast.last_player = schedule.last_player_key();
    const auto keys = schedule.player_keys(ledger.tenant_id(), broadcast.reached, *broadcast.last_player,
                                           recipients_per_commit);
    ledger.tables.expect_recipients(keys, broadcast.signal.dedupe_key);
    for (const PlayerKey key : keys) {
        const auto player = ledger.tables.find_player(key);
        if (player && has_live_link(ledger, *player)) release_to(ledger, *player, broadcast.signal, released);
        broadcast.reached = key;
    }
    if (std::ssize(keys) == recipients_per_commit) return schedule.record_progress(broadcast);
    schedule.erase(ledger.tenant_id(), broadcast.key);
    released.finished_broadcast = broadcast.signal.name;
}

}  // namespace

Released release_due(const Ledger& ledger) {
    ScheduleTables& schedule = ledger.tables.schedule();
    Released released;
    for (const ScheduledSignal& delayed : schedule.earliest(ledger.tenant_id(), false, delayed_per_commit)) {
        if (delayed.due_at_ms > ledger.now_ms) break;
        const auto player = ledger.tables.find_player(delayed.player.value_or(0));
        if (player && ledger.is_active(*player)) release_to(ledger, *player, delayed.signal, released);
        schedule.erase(ledger.tenant_id(), delayed.key);
    }
    // One broadcast at a time, so that every player hears them in the same order.
    for (const ScheduledSignal& broadcast : schedule.earliest(ledger.tenant_id(), true, 1)) {
        if (broadcast.due_at_ms <= ledger.now_ms) advance_broadcast(ledger, broadcast, released);
    }
    for (const bool broadcasts : {false, true}) {
        for (const ScheduledSignal& next : schedule.earliest(ledger.tenant_id(), broadcasts, 1)) {
            released.next_at_ms = std::min(released.next_at_ms.value_or(next.due_at_ms), next.due_at_ms);
        }
    }
    return released;
}

}  // namespace reality
