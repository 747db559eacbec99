#pragma once

#include "reality/bridge/store/postgres/connection.hpp"

namespace reality::bridge::postgres {

/// The advisory locks that instances and tools agree on, as the second key. The first is `lock_space`.
namespace locks {
inline constexpr std::int64_t lock_space = 0x52427267;  // "RBrg"
/// Shared by transactions that lock their players; exclusive for all others.
inline constexpr std::int64_t writing = 1;
/// Shared by each instance for as long as it is connected.
inline constexpr std::int64_t in_use = 2;
/// The same, by its first session only, so that instances can count each other.
inline constexpr std::int64_t present = 3;
/// A footprint's locks fall on this many from `first_named` on, so that they always fit the server's table.
inline constexpr std::int64_t named_count = 4096;
inline constexpr std::int64_t first_named = 1000;
}  // namespace locks

std::int64_t latest_schema();

/// 0 for a database without our tables. Throws `Error` for one from a newer release.
std::int64_t read_schema(Connection& connection);

/// Creates or migrates the schema `reality`. Of those who call it together, one does the work.
void prepare_schema(Connection& connection);

}  // namespace reality::bridge::postgres
