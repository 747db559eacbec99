#pragma once

#include "reality/engine-core/game/values.hpp"

namespace reality::engine {

/// How many signals may be applied ahead of a gap in the sequence.
inline constexpr std::size_t signals_ahead_max = 1024;
inline constexpr std::size_t player_id_length_max = 128;

/// Which signals a save already holds: all up to the cursor, and some beyond it.
class SignalLedger {
public:
    SignalLedger() = default;
    SignalLedger(std::optional<std::string> player_id, std::int64_t cursor)
        : player_id_(std::move(player_id)), cursor_(cursor) {}

    /// From and to the `reality` member of a state.
    static SignalLedger read(const Field& field);
    Json to_json() const;

    const std::optional<std::string>& player_id() const { return player_id_; }
    std::int64_t cursor() const { return cursor_; }

    bool holds(std::string_view id, std::int64_t sequence) const;
    /// The signal that moves the cursor always has room, or a full ledger could never drain.
    bool has_room_for(std::int64_t sequence) const;
    /// The first signal that names a player binds the ledger to that player.
    void record(const std::string& id, std::int64_t sequence, const std::optional<std::string>& player_id);

private:
    void add(const std::string& id, std::int64_t sequence);
    void advance();

    std::optional<std::string> player_id_;
    std::int64_t cursor_ = 0;
    IdSet ids_ahead_;
    std::multimap<std::int64_t, std::string> ahead_;  // Other engines' saves may repeat a sequence.
};

}  // namespace reality::engine
