#pragma once

#include "reality/engine-core/session/replay.hpp"

// The hashes that seal a run. Each `run` has at least the members that the hash covers.
namespace reality::engine {

/// `h0`, in a category with these components of the fingerprint and this `world`. Null stands for the story.
std::string opening_hash(const Json& run, const std::vector<std::string>& components,
                         const Json& world_policy);
/// The chain after one more entry, which is as the file holds it.
std::string link_hash(const std::string& previous, const Json& entry, const Replay& replay,
                      std::size_t index);
std::string final_state_hash(const State& state);
std::string final_proof(const Json& run);

}  // namespace reality::engine
