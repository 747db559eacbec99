#pragma once

#include <string_view>

#include "reality/bridge/store/records.hpp"

namespace reality {

/// A database notices no damage inside a row, and a damaged row must never be signed again or stop a game's
/// cursor. `key` is the store's own 16 bytes.
std::int64_t signal_checksum(std::string_view key, PlayerKey player, const StoredSignal& signal);

/// Stands for a dedupe key in an index. A match is confirmed on the full key.
std::int32_t dedupe_hash(std::string_view key, std::string_view dedupe_key);

}  // namespace reality
