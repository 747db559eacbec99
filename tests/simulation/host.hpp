#pragma once

#include "reality/net/message.hpp"
#include "reality/tests/simulation/installation.hpp"
#include "reality/tests/simulation/referee.hpp"

namespace reality::simulation {

/// The machine that runs the bridge, and what its operator does.
class Host {
public:
    Host(World& world, BridgeClock& clock, Referee& referee, const Installation& installation);
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    ~Host();

    bool is_up() const { return daemon_ != nullptr; }
    /// While it is up. `answer` is always called, with nothing if the bridge crashes first.
    void serve(std::shared_ptr<const net::Request> request,
               std::function<void(std::optional<net::Response>)> answer);
    std::int64_t last_sequence(std::string_view player) const;
    /// Something is scheduled, or a broadcast has yet to take its place among this player's signals.
    bool holds_back_from(std::string_view player) const;
    bool awaits_cursor_of(std::string_view player) const;
    bool has_actions() const;
    /// The last of each player.
    using Sequences = std::map<std::string, std::int64_t>;
    Sequences last_sequences() const;
    /// Stands in for the thread of the store. Call it after each step of the world.
    void keep_store_turning();

    /// Each does nothing when the bridge is not in the state for it.
    void start();
    /// It comes back by itself.
    void crash();
    void rotate_key();
    void back_up();
    void discard_backup() { backup_.reset(); }
    /// Over the store, or after losing it with a skip that covers what was handed out.
    void restore();
    /// After losing the store, with this skip or the default. It is the last restore of the run.
    void restore_by_guess(std::optional<std::int64_t> skip);

    /// Lets enough days pass for retention.
    void sleep_for_days();
    /// By seconds or by 40 days, either way.
    void step_clock();
    void advance_clock_to(std::int64_t time_ms);

private:
    struct Daemon;
    /// The store's file and its log, as a disk snapshot holds them.
    struct Image {
        std::string store;
        std::string log;
    };
    struct Backup {
        Turn taken = 0;
        Sequences last_sequences;
        /// Absent for a backup file.
        std::optional<Image> snapshot;
    };

    void start_in(std::int64_t delay_ms);
    void put_back(const Image& image) const;
    void stop_for_restore();
    void restore_over_store(const Backup& backup);
    void restore_lost_store(const Backup& backup, std::optional<std::int64_t> skip);
    void step_clock_by(std::int64_t step_ms);

    World& world_;
    BridgeClock& clock_;
    Referee& referee_;
    const config::Directory& directory_;
    const std::string store_path_;
    const std::string backup_path_;
    const std::int64_t index_window_;
    int rotations_ = 0;
    int starts_ = 0;
    bool has_guessed_ = false;
    std::optional<Backup> backup_;
    std::shared_ptr<Daemon> daemon_;
};

}  // namespace reality::simulation
