#pragma once

#include <cstddef>

// Any holder may append to a token, so all that a token can ask for is bounded. The bounds are counts, so a
// token gets the same answer on a busy machine as on an idle one. docs/tokens.md lists them.
namespace reality::biscuit {

inline constexpr std::size_t token_text_bytes_max = 65'536;
inline constexpr std::size_t blocks_max = 32;
/// Of collections and closures.
inline constexpr std::size_t nesting_max = 32;
/// Of a predicate or a variable.
inline constexpr std::size_t name_bytes_max = 128;
inline constexpr std::size_t body_predicates_max = 64;
/// A symbol is written once and may be used thousands of times; this counts every use.
inline constexpr std::size_t expanded_bytes_max = 262'144;

inline constexpr std::size_t derived_facts_max = 1'000;
inline constexpr std::size_t rounds_max = 100;
inline constexpr std::size_t steps_max = 100'000;
inline constexpr std::size_t pattern_bytes_max = 256;

}  // namespace reality::biscuit
