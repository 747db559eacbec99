#pragma once

#include "reality/bridge/ledger/sequencing.hpp"

// Signals that a token's holder or the operator proposes directly, with no connector's rule in between.
namespace reality::bridge {

inline constexpr Proposer token_holder{"api", "proposal", false};

/// One proposal of a request, and what has become of it.
struct Submission {
    Proposal proposal;
    /// By its token.
    bool is_allowed = false;
    Acceptance acceptance;
    std::optional<Refusal> refusal;

    /// The first refusal stands, and later steps are skipped.
    template <typename Step>
    void attempt(Step step) try {
        if (!refusal) step();
    } catch (const Refusal& refused) {
        refusal = refused;
    }
};

/// For one that was not refused.
EventOutcome outcome_of(const Submission& submission, std::int64_t now_ms);

/// Accepts or refuses it, and enters in the history what a recorded proposer got accepted.
void submit(const Ledger& ledger, const Proposer& proposer, Submission& submission,
            const std::string& quota_key);

/// Accepts or refuses each submission on its own, under one token.
struct Submit {
    std::span<Submission> submissions;
    std::span<const std::string> revocation_ids;
    Proposer proposer = token_holder;

    void operator()(const Ledger& ledger) const;
    bool add_footprint(std::string_view tenant_id, Footprint& footprint) const;
};

}  // namespace reality::bridge
