#include "reality/bridge/ledger/sequencing.hpp"

#include "reality/transport/wire/names.hpp"

namespace reality {
namespace {

Proposal read_proposal_members(const Field& body) {
    Proposal proposal{.player_id = read_ident(body["playerId"]),
                      .signal = read_ident(body["signal"]),
                      .source = read_ident(body["source"]),
                      .dedupe_key = body["dedupeKey"].string(1, dedupe_key_length_max),
                      .ttl_ms = body["ttlMs"].optional_integer(1)};
    if (const Field evidence = body["evidenceHash"]) proposal.evidence_hash = read_sha256_hex(evidence);
    // A connector's odd clock is no reason to lose its event.
    if (const auto occurred = body.json()["occurredAt"].integer(); occurred >= 0)
        proposal.occurred_at_ms = occurred;
    return proposal;
}

}  // namespace

Proposal read_proposal(const Json& body, const Manifest& manifest) {
    Proposal proposal = reading_body([&] { return read_proposal_members(Field(body)); });
    const auto declared = manifest.sources.find(proposal.signal);
    if (declared == manifest.sources.end()) throw Refusal(problems::unknown_signal);
    if (declared->second != proposal.source) throw Refusal(problems::wrong_source);
    return proposal;
}

Acceptance accept_proposal(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key) {
    const Player player = ledger.active_player(proposal.player_id);
    if (auto first = ledger.tables.find_signal(player.key, proposal.dedupe_key)) {
        return {.player = player.key,
                .id = std::move(first->id),
                .signal = {.sequence = first->sequence},
                .duplicate = true};
    }
    MinuteQuota& quota = ledger.tenant.quota;
    if (!quota.has_room(quota_key, ledger.now_ms)) throw Refusal(problems::quota);
    if (player.last_sequence - player.acknowledged >= ledger.limits().pending_per_player)
        throw Refusal(problems::pending);

    StoredSignal signal{.sequence = player.last_sequence + 1,
                        .id = ledger.new_id("s-"),
                        .name = proposal.signal,
                        .source = proposal.source,
                        .dedupe_key = proposal.dedupe_key,
                        .received_at_ms = ledger.now_ms,
                        .occurred_at_ms = proposal.occurred_at_ms,
                        .evidence_hash = proposal.evidence_hash};
    if (proposal.ttl_ms) signal.expires_at_ms = std::min(ledger.now_ms + *proposal.ttl_ms, safe_integer_max);
    std::string jws = ledger.tenant.signer.sign(player, signal);
    ledger.tables.append_signal(player, signal);

    quota.count(quota_key, ledger.now_ms);
    ledger.tables.on_rollback([&quota, quota_key] { quota.uncount(quota_key); });
    return {.player = player.key, .id = std::move(signal.id), .signal = {signal.sequence, std::move(jws)}};
}

}  // namespace reality
