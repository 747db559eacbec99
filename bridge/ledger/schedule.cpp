#include "reality/bridge/ledger/schedule.hpp"

#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/outbox.hpp"
#include "reality/bridge/ledger/receipts.hpp"
#include "reality/bridge/ledger/votes.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t released_per_commit = 32;

std::string release_mark(const Ledger& ledger, const SignalContent& signal) {
    return ledger.private_hash({"released", signal.id});
}

void record_fate(const Ledger& ledger, const ScheduledSignal& scheduled, std::string_view outcome,
                 std::string_view kind) {
    add_to_history(ledger, {.connector = std::string(name_of_origin(scheduled.origin)),
                            .kind = std::string(kind),
                            .outcome = std::string(outcome),
                            .signal = scheduled.signal.name,
                            .player_id = id_of(ledger.tables.find_player(scheduled.player.value_or(0)))});
}

void record_release(const Ledger& ledger, const ScheduledSignal& due) {
    record_fate(ledger, due, history_outcomes::released, "schedule");
    const std::string mark = release_mark(ledger, due.signal);
    ledger.tables.connectors().erase_mark(mark);
    ledger.tables.connectors().add_mark(ledger.tenant_id(), mark, std::to_string(ledger.now_ms),
                                        ledger.now_ms);
}

// No limit applies here: the signal was accepted, and that is a promise.
void release(const Ledger& ledger, const ScheduledSignal& due) {
    if (!due.player) {
        record_release(ledger, due);
        return publish_broadcast(ledger, due.signal, due.is_retained);
    }
    auto player = ledger.tables.find_player(*due.player);
    if (!player || !ledger.is_active(*player))
        return record_fate(ledger, due, history_outcomes::cancelled, "the player was revoked");
    number_broadcasts(ledger, *player);
    if (ledger.tables.find_signal(player->key, due.signal.dedupe_key))
        return record_fate(ledger, due, outcome_code(EventOutcome::duplicate), "schedule");
    record_release(ledger, due);
    append_next(ledger, *player, due.signal, due.is_exempt);
    note_numbered(ledger, *player, due.signal, false);
    if (due.is_exempt) ledger.tables.record_exempt_count(*player);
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
    record_fate(ledger, *waiting, history_outcomes::cancelled, "by the operator");
    ledger.log("signal.cancelled");
}

void record_all_cancelled(const Ledger& ledger, const Player& player, std::string_view why) {
    for (const ScheduledSignal& scheduled : ledger.tables.schedule().all_of(player))
        record_fate(ledger, scheduled, history_outcomes::cancelled, why);
}

std::optional<std::int64_t> release_time(const Ledger& ledger, const SignalContent& signal) {
    return parse_integer(ledger.tables.connectors().find_mark(release_mark(ledger, signal)).value_or(""));
}

}  // namespace reality::bridge
