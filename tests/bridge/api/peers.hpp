#pragma once

#include "reality/bridge/tokens/connector_token.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/postgres.hpp"
#include "reality/tests/support/test.hpp"

// What the tests of the API share: tokens that `grant` would not make, crowds of clients, and shapes.
namespace reality::test {

/// A well-formed id that no player has.
inline const std::string nobody = "p-0123456789abcdef";

/// The rights of `TestBridge::token()`, for a test to spoil one of.
Grant full_grant();
SigningKey root_key(const TestBridge& bridge);
std::string expired_token(const TestBridge& bridge);
std::string revocation_id(const TestBridge& bridge, const std::string& token);

/// Makes `count` requests, numbered from 0, each on a thread of its own and all released together.
std::vector<Response> at_once(int count, const std::function<Response(int)>& request);
/// How often each outcome came: `1 × 200, 19 × 409 pairing`.
std::string tally(const std::vector<Response>& responses);

/// All that the store holds, as one who stole it would see it.
std::string stored_bytes(const TestBridge& bridge);

/// The keys of an object in order, with spaces between.
std::string members_of(const Json& object);
/// `prefix` and 16 hex digits.
bool is_generated_id(std::string_view id, std::string_view prefix);
/// True from `before_ms` until now.
bool is_since(std::int64_t before_ms, std::int64_t time_ms);
/// Exit 1, with a line marked as a refusal on stderr.
bool is_refusal(const Finished& finished);

}  // namespace reality::test
