#pragma once

#include <optional>
#include <set>
#include <vector>

#include "reality/tests/simulation/world.hpp"

namespace reality::simulation {

/// A signal that a game took. A filler has no key.
struct Taken {
    std::int64_t sequence = 0;
    std::string id;
    std::string name;
    std::string key;
};

/// What a save on a device's disk holds.
struct SaveContent {
    std::int64_t cursor = 0;
    std::vector<Taken> taken;
    /// How often each signal's listener has run, by the engine's own state.
    Tally effects;
};

/// Holds the promises against what the ends say and save. It never looks inside them.
class Referee {
public:
    explicit Referee(World& world) : world_(world) {}

    void proposed(const std::string& key) { keys_.insert(key); }
    /// The bridge gave a 2xx, whether or not it arrives.
    void accepted(const std::string& key, std::int64_t sequence, const std::string& id);
    void acknowledged(std::int64_t through, std::int64_t durable_cursor);
    void took_filler(std::int64_t sequence);

    /// What has been proposed so far is now old enough for retention.
    void aged() { aged_keys_ = keys_; }
    /// A restore has given up the sequences above `after`, up to and including `through`.
    void restored(std::int64_t after, std::int64_t through);

    /// For a save that has caught up with the bridge, after healing.
    void judge(const SaveContent& save, std::int64_t last_sequence);

    void object(std::string reason);
    /// The first one. It is not thrown, since the code under test would catch it.
    const std::optional<std::string>& objection() const { return objection_; }

private:
    struct Promise {
        std::string key;
        std::string id;
    };

    void judge_promises(const std::map<std::int64_t, Taken>& taken);

    World& world_;
    std::set<std::string> keys_;
    std::set<std::string> aged_keys_;
    std::map<std::int64_t, Promise> promises_;
    std::set<std::int64_t> given_up_;
    std::int64_t acknowledged_ = 0;
    std::optional<std::string> objection_;
};

}  // namespace reality::simulation
