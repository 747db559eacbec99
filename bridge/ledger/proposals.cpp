#include "reality/bridge/ledger/proposals.hpp"

#include "reality/bridge/ledger/footprints.hpp"
#include "reality/bridge/ledger/history.hpp"

namespace reality::bridge {

EventOutcome outcome_of(const Submission& submission, std::int64_t now_ms) {
    const Acceptance& acceptance = submission.acceptance;
    if (acceptance.duplicate) return EventOutcome::duplicate;
    if (!acceptance.due_at_ms) return EventOutcome::accepted;
    return submission.proposal.is_broadcast() && *acceptance.due_at_ms <= now_ms ? EventOutcome::broadcast
                                                                                 : EventOutcome::scheduled;
}

void submit(const Ledger& ledger, const Proposer& proposer, Submission& submission,
            const std::string& quota_key) {
    const Proposal& proposal = submission.proposal;
    submission.attempt([&] { submission.acceptance = accept_proposal(ledger, proposal, quota_key); });
    if (submission.refusal || !proposer.is_recorded) return;
    record_outcome(ledger, std::string(proposer.connector), proposer.kind,
                   {outcome_of(submission, ledger.now_ms), proposal.content.name,
                    proposal.is_broadcast() ? std::nullopt : std::optional(proposal.player_id)});
}

void Submit::operator()(const Ledger& ledger) const {
    const bool is_revoked = ledger.is_revoked(revocation_ids);
    for (Submission& submission : submissions) {
        submission.attempt([&] {
            if (is_revoked) throw Refusal(problems::token_revoked);
            if (!submission.is_allowed) throw Refusal(problems::denied);
        });
        submit(ledger, proposer, submission, revocation_ids.front());
    }
}

bool Submit::add_footprint(std::string_view tenant_id, Footprint& footprint) const {
    for (const std::string& id : revocation_ids) footprint.revocation_ids.emplace(tenant_id, id);
    for (const Submission& submission : submissions) {
        if (submission.refusal) continue;
        const Proposal& proposal = submission.proposal;
        if (proposal.is_broadcast()) {
            add_broadcasting(footprint, tenant_id);
        } else {
            footprint.proposals.push_back({tenant_id, proposal.player_id, proposal.content.dedupe_key});
        }
    }
    return true;
}

}  // namespace reality::bridge
