#include "reality/bridge/ledger/sequencing.hpp"

#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

Proposal read_proposal_members(const Field& body, Audience audience) {
    if (audience == Audience::everyone && body["playerId"])
        body["playerId"].fail("a broadcast goes to everyone; for one player use /v1/signals");
    Proposal proposal{
        .player_id = audience == Audience::everyone ? "" : wire::read_ident(body["playerId"]),
        .content = SignalContent{.name = wire::read_ident(body["signal"]),
                                 .source = wire::read_ident(body["source"]),
                                 .dedupe_key = body["dedupeKey"].string(1, dedupe_key_length_max)},
        .ttl_ms = body["ttlMs"].optional_integer(1),
        .deliver_at_ms = body["deliverAt"].optional_integer(0),
        .is_retained = audience == Audience::everyone && body["retain"].boolean_or(false)};
    if (const Field evidence = body["evidenceHash"])
        proposal.content.evidence_hash = wire::read_sha256_hex(evidence);
    // A connector's odd clock is no reason to lose its event.
    if (const auto occurred = body.json()["occurredAt"].integer(); occurred >= 0)
        proposal.content.occurred_at_ms = occurred;
    return proposal;
}

std::int64_t due_time(const Ledger& ledger, const Proposal& proposal) {
    return std::max(ledger.now_ms, proposal.deliver_at_ms.value_or(0));
}

SignalContent new_signal(const Ledger& ledger, const Proposal& proposal) {
    SignalContent signal = proposal.content;
    signal.id = ledger.new_id("s-");
    signal.received_at_ms = ledger.now_ms;
    if (proposal.ttl_ms)
        signal.expires_at_ms = std::min(due_time(ledger, proposal) + *proposal.ttl_ms, safe_integer_max);
    return signal;
}

void check_quota(const Ledger& ledger, const std::string& quota_key) {
    if (!quota_key.empty() &&
        !ledger.tenant.quota.has_room(quota_key, ledger.limits().per_minute_per_connector, ledger.now_ms))
        throw Refusal(problems::quota);
}

// Whoever proposes directly can try again, so their limit is low. An event may never be sent again.
void check_backlog(const Ledger& ledger, const Player& player) {
    std::int64_t pending = player.last_sequence - player.settled() - player.unacknowledged_exempt;
    if (pending < ledger.limits().pending_per_player) return;
    for (const Gap& gap : ledger.tables.gaps_of(player.key, player.settled(), player.last_sequence))
        pending -= gap.last - gap.first + 1;
    if (pending >= ledger.limits().pending_per_player) throw Refusal(problems::pending);
}

void use_quota(const Ledger& ledger, const std::string& quota_key) {
    if (quota_key.empty()) return;
    ledger.tenant.quota.count(quota_key, ledger.now_ms);
    ledger.note_usage(Allowance::quota, quota_key);
    ledger.tables.on_rollback([&quota = ledger.tenant.quota, quota_key] { quota.uncount(quota_key); });
}

std::string origin_of(const Proposal& proposal, const std::string& quota_key) {
    if (!proposal.is_direct()) return "connector " + std::string(proposal.connector);
    return quota_key.empty() ? "operator" : "token " + quota_key.substr(0, 16);
}

bool has_room_in_schedule(const Ledger& ledger, const ScheduledSignal& scheduled) {
    ScheduleTable& schedule = ledger.tables.schedule();
    // The tenant's count is at hand, and no share of it is larger.
    const std::int64_t room = ledger.limits().scheduled_signals;
    return schedule.count(ledger.tenant_id()) < room ||
           schedule.count_like(ledger.tenant_id(), scheduled) < room;
}

Acceptance add_to_schedule(const Ledger& ledger, const Proposal& proposal, std::optional<PlayerKey> player,
                           const std::string& quota_key) {
    const ScheduledSignal scheduled{.signal = new_signal(ledger, proposal),
                                    .player = player,
                                    .due_at_ms = due_time(ledger, proposal),
                                    .origin = origin_of(proposal, quota_key),
                                    .is_exempt = !proposal.is_direct(),
                                    .is_retained = proposal.is_retained};
    if (proposal.is_direct() && !has_room_in_schedule(ledger, scheduled))
        throw Refusal(problems::schedule_full);
    ledger.tables.schedule().add(ledger.tenant_id(), scheduled);
    ledger.effects.wake_scheduler_at(scheduled.due_at_ms);
    return {.id = scheduled.signal.id, .due_at_ms = scheduled.due_at_ms};
}

Acceptance accept_broadcast(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key) {
    const std::string mark = ledger.private_hash({"broadcast", proposal.content.dedupe_key});
    if (auto first_id = ledger.tables.connectors().find_mark(mark))
        return {.id = std::move(*first_id), .duplicate = true};
    check_quota(ledger, quota_key);

    Acceptance accepted;
    if (due_time(ledger, proposal) > ledger.now_ms) {
        accepted = add_to_schedule(ledger, proposal, std::nullopt, quota_key);
    } else {
        const SignalContent signal = new_signal(ledger, proposal);
        publish_broadcast(ledger, signal, proposal.is_retained);
        accepted = {.id = signal.id, .due_at_ms = ledger.now_ms};
    }
    ledger.tables.connectors().add_mark(ledger.tenant_id(), mark, accepted.id, ledger.now_ms);
    return accepted;
}

Acceptance accept_for_player(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key) {
    Player player = ledger.active_player(proposal.player_id);
    number_broadcasts(ledger, player);
    if (auto first = ledger.tables.find_signal(player.key, proposal.content.dedupe_key))
        return {.id = std::move(first->id), .sequence = first->sequence, .duplicate = true};
    if (auto waiting_id = ledger.tables.schedule().find_id(player, proposal.content.dedupe_key))
        return {.id = std::move(*waiting_id), .duplicate = true};
    if (auto dropped_id = dropped_by_reset(ledger, player, proposal.content.dedupe_key))
        return {.id = std::move(*dropped_id), .duplicate = true};
    check_quota(ledger, quota_key);
    if (proposal.is_direct()) check_backlog(ledger, player);

    if (due_time(ledger, proposal) > ledger.now_ms)
        return add_to_schedule(ledger, proposal, player.key, quota_key);
    SignalContent signal = new_signal(ledger, proposal);
    append_next(ledger, player, signal, !proposal.is_direct());
    note_numbered(ledger, player, signal, false);
    if (!proposal.is_direct()) ledger.tables.record_exempt_count(player);
    return {
        .id = std::move(signal.id), .sequence = player.last_sequence, .expires_at_ms = signal.expires_at_ms};
}

Effects::NewSignal signed_for_listeners(const Ledger& ledger, const Player& player,
                                        const StoredSignal& signal) {
    Effects::NewSignal announced{
        .player = player.key, .sequence = signal.sequence, .expires = signal.expires_at_ms.has_value()};
    const Listeners::Count listeners = ledger.tenant.listeners.of(player.key);
    if (listeners.plain + listeners.with_values == 0 || ledger.has_expired(signal)) return announced;
    const auto sign = [&](SignalForm form) {
        auto pending = ledger.signer().sign_later(player, signal, form);
        ledger.tables.sign_early(pending);
        return pending;
    };
    if (!ledger.signer().has_two_forms(signal)) {
        announced.plain = announced.with_values = sign(SignalForm::plain);
        return announced;
    }
    if (listeners.plain > 0) announced.plain = sign(SignalForm::plain);
    if (listeners.with_values > 0) announced.with_values = sign(SignalForm::with_values);
    return announced;
}

}  // namespace

Proposal read_proposal(const Json& body, const Manifest& manifest, Audience audience) {
    Proposal proposal = reading_body([&] { return read_proposal_members(Field(body), audience); });
    const auto declared = manifest.sources.find(proposal.content.name);
    if (declared == manifest.sources.end()) throw Refusal(problems::unknown_signal);
    if (declared->second != proposal.content.source) throw Refusal(problems::wrong_source);
    const ValueDeclarations& values = values_declared_for(manifest.values, proposal.content.name);
    try {
        proposal.content.values = body["values"].is_null() ? nearest_values({}, values)
                                                           : read_values(Field(body)["values"], values);
    } catch (const Error& error) {
        throw Refusal(problems::values, {{"message", error.what()}});
    }
    return proposal;
}

std::string_view name_of_origin(std::string_view origin) {
    if (origin.starts_with("connector ")) return origin.substr(origin.find(' ') + 1);
    return origin == "operator" ? origin : "api";
}

bool has_room_for_event(const Ledger& ledger, std::string_view connector, const std::optional<Player>& player,
                        bool is_delayed) {
    if (player && player->unacknowledged_exempt >= ledger.limits().events_per_player) return false;
    return !is_delayed || has_room_in_schedule(ledger, {.player = key_of(player),
                                                        .origin = origin_of({.connector = connector}, "")});
}

Acceptance accept_proposal(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key) {
    Acceptance accepted = proposal.is_broadcast() ? accept_broadcast(ledger, proposal, quota_key)
                                                  : accept_for_player(ledger, proposal, quota_key);
    if (!accepted.duplicate) use_quota(ledger, quota_key);
    ++(accepted.duplicate ? ledger.effects.duplicates : ledger.effects.accepted);
    return accepted;
}

void append_next(const Ledger& ledger, Player& player, const SignalContent& content, bool is_exempt) {
    StoredSignal signal{content, player.last_sequence + 1, is_exempt};
    ledger.effects.signals.push_back(signed_for_listeners(ledger, player, signal));
    ledger.tables.append_signal(player, std::move(signal));
    ++player.last_sequence;
    if (is_exempt) ++player.unacknowledged_exempt;
}

}  // namespace reality::bridge
