#pragma once

#include "reality/bridge/store/postgres/session.hpp"

namespace reality::bridge::postgres {

/// The signals. New rows wait in memory, and go in as one statement.
class SignalTable {
public:
    explicit SignalTable(Session& session) : session_(session) {}

    const KnownKey& look_up(PlayerKey player, std::string_view dedupe_key);
    /// Queues one query for what all these keys stand for. `take_keys` puts its answer in the cache.
    void ask_for_keys(const DedupeKeys& keys);
    void take_keys(const DedupeKeys& keys);
    std::vector<StoredSignal> read(PlayerKey player, std::int64_t after, std::int64_t through);

    void append(PlayerKey player, StoredSignal signal);
    /// For a player who has just had a signal appended. False when that has been sent already.
    bool set_exempt_count(PlayerKey player, std::int64_t count);
    /// The count in the player's row has been written since.
    void forget_exempt_count(PlayerKey player) { exempt_counts_.erase(player); }
    void skip_to(PlayerKey player, std::int64_t sequence);
    void remove(PlayerKey player, std::int64_t sequence);

    /// Queues the rows that wait, and their players' last sequences.
    void flush();
    void discard();

private:
    void note_last_sequence(PlayerKey player, std::int64_t sequence);

    Session& session_;
    std::vector<std::pair<PlayerKey, StoredSignal>> waiting_;
    std::map<PlayerKey, std::int64_t> last_sequences_;
    std::map<PlayerKey, std::int64_t> exempt_counts_;
    KnownKey fetched_;
};

}  // namespace reality::bridge::postgres
