#include "reality/bridge/ledger/schedule.hpp"

#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/outbox.hpp"
#include "reality/bridge/ledger/receipts.hpp"
#include "reality/bridge/ledger/votes.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t released_per_commit = 32;

// No limit applies here: the signal was accepted, and that is a promise.
void release(const Ledger& ledger, const ScheduledSignal& due) {
    if (!due.player) return publish_broadcast(ledger, due.signal, due.is_retained);
    auto player = ledger.tables.find_player(*due.player);
    if (!player || !ledger.is_active(*player)) return;
    number_broadcasts(ledger, *player);
    if (ledger.tables.find_signal(player->key, due.signal.dedupe_key)) return;
    append_next(ledger, *player, due.signal, due.is_exempt);
    note_numbered(ledger, *player, due.signal, false);
    if (due.is_exempt) ledger.tables.update_player(*player);
    await_receipt(ledger, player->key, player->last_sequence, due.signal);
}

}  // namespace

void release_due(const Ledger& ledger) {
    close_due_votes(ledger, released_per_commit);
    close_expired(ledger, released_per_commit);
    expire_actions(ledger, released_per_commit);
    ScheduleTable& schedule = ledger.tables.schedule();
    for (const bool broadcasts : {false, true}) {
        for (const ScheduledSignal& due :
             schedule.earliest(ledger.tenant_id(), broadcasts, released_per_commit)) {
            if (due.due_at_ms > ledger.now_ms) break;
            release(ledger, due);
            schedule.erase(ledger.tenant_id(), due);
        }
        for (const ScheduledSignal& next : schedule.earliest(ledger.tenant_id(), broadcasts, 1))
            ledger.effects.wake_scheduler_at(next.due_at_ms);
    }
}

void cancel_scheduled(const Ledger& ledger, std::string_view id) {
    const auto waiting = ledger.tables.schedule().find(ledger.tenant_id(), id);
    if (!waiting) throw Refusal(problems::unknown_scheduled);
    ledger.tables.schedule().erase(ledger.tenant_id(), *waiting);
    if (waiting->player) refund_receipts(ledger, *waiting->player, id);
    ledger.log("signal.cancelled");
}

}  // namespace reality::bridge
