#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sqlite/connection.hpp"

namespace reality::bridge::sqlite {

/// The newest acknowledgements, which the rows of players and capabilities may not show yet.
///
/// Changing both rows would rewrite two scattered pages for each acknowledgement. So a commit only appends
/// one here, and memory holds each player's latest. It is copied into those rows if it is still the latest
/// when it leaves the window, which a busy player's never is. Opening the log reads the window again.
class AcknowledgementLog {
public:
    AcknowledgementLog(Connection& connection, std::int64_t window);

    void append(const Player& player, const Capability& renewed);
    /// For a change of its counts alone.
    void append(const Player& player);
    void bring_up_to_date(Player& player) const;
    void bring_up_to_date(Capability& capability) const;

    /// Copies the player's latest into its rows, which count from then on. Call it before changing them.
    void close(PlayerKey player);
    /// Drops what has left the window. Call it before each commit.
    void settle();
    void empty_window();

    void begin();
    /// Takes memory back to `begin`.
    void undo();

private:
    struct Entry {
        std::int64_t position = 0;
        std::string capability_hash;
        std::int64_t expires_at_ms = 0;
        std::int64_t acknowledged = 0;
        std::int64_t unacknowledged_exempt = 0;
    };

    void copy_into_rows(PlayerKey player, const Entry& entry);
    void drop_through(std::int64_t position);

    Connection& connection_;
    std::int64_t window_;
    std::int64_t dropped_through_ = 0;
    std::int64_t last_position_ = 0;
    std::unordered_map<PlayerKey, Entry> latest_;

    /// What each player that has changed since `begin` had before.
    std::unordered_map<PlayerKey, std::optional<Entry>> latest_before_;
    std::int64_t dropped_through_before_ = 0;
    std::int64_t last_position_before_ = 0;
};

}  // namespace reality::bridge::sqlite
