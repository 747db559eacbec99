#pragma once

#include <map>
#include <set>
#include <vector>

#include "reality/bridge/store/signal_rows.hpp"
#include "reality/bridge/store/sqlite/connection.hpp"

namespace reality::bridge::sqlite {

/// The signals, and the two ways of finding them: by sequence and by dedupe key.
///
/// An index that followed every insert would rewrite two scattered pages per signal, which costs far
/// more than all else. So a commit only appends rows, and the newest of them are indexed in memory. A sweep
/// goes round the players and writes each one's entries together, onto pages that its neighbours share. It
/// keeps pace with the arrivals, so that all commits bear a like share, and no entry stays longer than the
/// window. The rows themselves are always durable, and opening the log reads the window again.
class SignalLog {
public:
    static constexpr std::int64_t window_default = 131072;

    SignalLog(Connection& connection, std::int64_t window);

    std::int64_t last_sequence(PlayerKey player);
    std::optional<StoredSignal> find(PlayerKey player, std::string_view dedupe_key);
    std::vector<StoredSignal> read(PlayerKey player, std::int64_t after, std::int64_t through);
    bool has_row(PlayerKey player, std::int64_t sequence);

    /// For pruning, which then keeps its dedupe key.
    void remove(PlayerKey player, const StoredSignal& signal);
    void append(PlayerKey player, const StoredSignal& signal);
    /// Writes the player's entries. Call it before a gap follows them, or the player is erased.
    void index(PlayerKey player);
    /// Moves the sweep on, and indexes what has left the window. Call it before each commit.
    void settle();
    /// Indexes everything, so that opening has nothing to read again.
    void empty_window();

    void begin();
    /// Takes memory back to `begin`, since reading the window again would hold up everyone. False when too
    /// much has changed to be remembered, and the log must be opened anew.
    bool undo();

private:
    struct Entry {
        std::int64_t position;
        std::int64_t sequence;
        std::int32_t key_hash;
    };

    struct Change {
        PlayerKey player;
        /// The entries that left memory. None stands for one that was added.
        std::vector<Entry> indexed;
    };

    void note_change(PlayerKey player, const std::vector<Entry>& indexed = {});
    /// Returns how many entries of the player are now in memory.
    std::size_t remember(PlayerKey player, const Entry& entry);
    const std::vector<Entry>& recent_entries(PlayerKey player) const;
    std::vector<Entry> forget(PlayerKey player);
    std::int64_t last_indexed_sequence(PlayerKey player);
    std::optional<CheckedSignal> row_at(PlayerKey player, std::int64_t position);

    Connection& connection_;
    std::int64_t window_;
    std::string hash_key_;
    std::int64_t indexed_through_ = 0;
    std::int64_t last_position_ = 0;
    /// Spares each proposal a query in a store that has never been pruned.
    bool has_pruned_keys_ = false;
    std::unordered_map<PlayerKey, std::vector<Entry>> recent_;
    /// The players in `recent_`, by the position of their first entry.
    std::map<std::int64_t, PlayerKey> oldest_first_;
    /// The same players, in the order of the indexes.
    std::set<PlayerKey> sweep_;
    PlayerKey last_swept_ = 0;
    std::int64_t entries_held_ = 0;

    /// Since `begin`. Absent once there are too many.
    std::optional<std::vector<Change>> changes_;
    std::int64_t last_position_before_ = 0;
    std::int64_t indexed_through_before_ = 0;
};

}  // namespace reality::bridge::sqlite
