#pragma once

#include "reality/bridge/store/tables.hpp"

namespace reality::bridge {

/// Does again in a restored store what was ended, since the backup, in the store that it replaces: revoked
/// tokens and players, erased players, ended links, dropped senders, and resets. The caller holds a
/// transaction.
void repeat_endings(Tables& replaced, Tables& restored, std::int64_t now_ms);

}  // namespace reality::bridge
