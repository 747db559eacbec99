#pragma once

#include "reality/bridge/ledger/links.hpp"

namespace reality {

/// A signal that someone asks the bridge to send.
struct Proposal {
    std::string player_id;
    std::string signal;
    std::string source;
    std::string dedupe_key;
    std::optional<std::int64_t> occurred_at_ms;
    std::optional<std::string> evidence_hash;
    std::optional<std::int64_t> ttl_ms;
};

/// Refuses a body of the wrong shape, and a signal or source that the manifest does not declare.
Proposal read_proposal(const Json& body, const Manifest& manifest);

struct Acceptance {
    PlayerKey player = 0;
    std::string id;
    /// A duplicate has the first one's id and sequence, and no JWS.
    SignedSignal signal;
    bool duplicate = false;
};

/// Deduplicates, numbers, signs and appends. A new signal counts against the quota of `quota_key`.
Acceptance accept_proposal(const Ledger& ledger, const Proposal& proposal, const std::string& quota_key);

}  // namespace reality
