#pragma once

#include "reality/bridge/ledger/ledger.hpp"

// The rules that leave gaps in a player's sequence: retention, and the numbering after a restore.
namespace reality {

/// How far past a restored numbering a game's cursor is believed.
inline constexpr std::int64_t padding_max = 10'000;

/// Moves the numbering past what may have been handed out since the backup.
void renumber_restored(Tables& tables, Player player, std::int64_t last_sequence);

/// True when the cursor is past the last sequence, and a restore can explain that.
bool needs_padding(const Player& player, std::int64_t cursor);

/// When the cursor needs it, moves the numbering up to it. The game would pass over the signals that were
/// accepted since the restore, so those still unacknowledged move behind its cursor.
Player pad_restored(const Ledger& ledger, Player player, std::int64_t cursor);

struct Retention {
    Retention(std::string_view tenant, std::int64_t now_ms, std::int64_t signal_days,
              std::int64_t further_key_days);

    std::string tenant_id;
    std::int64_t signals_before_ms;
    std::int64_t keys_before_ms;
};

/// How far one walk through a tenant has got.
struct RetentionPass {
    PlayerKey players_through = 0;
    std::string marks_through;
    std::int64_t pruned = 0;
    bool finished = false;
};

/// Does a bounded share of the walk. It prunes only what is old and acknowledged, and keeps a player's first
/// signal of each name, which an old save still needs.
RetentionPass prune_share(Tables& tables, const Retention& retention, RetentionPass pass);

}  // namespace reality
