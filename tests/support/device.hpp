#pragma once

#include "reality/tests/support/bridge.hpp"

// The real `reality-game`, playing examples/lighthouse.
namespace reality::test {

std::string lighthouse_manifest();

/// A bridge for that game. `limits` are set, and every other quota is lifted.
TestBridge lighthouse_bridge(JsonObject limits = {}, bool running = true);

/// One installation of the lighthouse game, with its link and its save.
class Device {
public:
    Device(const TestBridge& bridge, const std::string& player_name);

    const PairedPlayer& player() const { return player_; }

    Words listen_command(const Words& flags = {}) const;
    /// Plays until the save holds `sequence`. Returns the sequences that took effect on the way.
    Sequences play_until(std::int64_t sequence, Words flags = {}) const;

    std::string save() const { return files_.read("save.json"); }
    void replace_save(std::string_view save) const { files_.write("save.json", save); }

    /// For tests in which every signal opens the door, so that no save may count otherwise than its cursor.
    std::int64_t door_openings() const;

private:
    TempDir files_;
    PairedPlayer player_;
};

}  // namespace reality::test
