#pragma once

#include "reality/tests/simulation/disks.hpp"
#include "reality/tests/simulation/network.hpp"

namespace reality::simulation {

/// A player's machine: the engine and the client, with a save of its own.
class Device {
public:
    Device(World& world, Referee& referee, Network& network, const engine::Game& game,
           std::string capability);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    /// It comes back by itself.
    void crash();
    /// Loads one of the saves that it once wrote, or starts a new game, while the client runs.
    void go_back();

    /// It has saved and acknowledged all up to there.
    bool has_settled_at(std::int64_t sequence) const;
    /// What a power cut would leave.
    SaveContent durable_save() const;

private:
    class Program;

    void start();

    World& world_;
    Referee& referee_;
    Network& network_;
    const engine::Game& game_;
    const std::string capability_;
    SaveDisk disk_;
    std::vector<std::string> old_saves_;
    std::shared_ptr<Program> program_;
};

}  // namespace reality::simulation
