#pragma once

#include "reality/bridge/tokens/authorizer.hpp"

namespace reality::test {

struct Datalog {
    biscuit::Block block;
    std::vector<biscuit::Policy> policies;
};

/// Reads Datalog as the official tools print it. Dates must be in UTC. Throws `Error` at what it cannot read.
Datalog parse_datalog(std::string_view text);

/// Runs the authorizer written in `text` on a token's blocks.
biscuit::Verdict authorize_with(std::string_view text, std::vector<biscuit::Block> blocks,
                                biscuit::HostFunction host = nullptr);

}  // namespace reality::test
