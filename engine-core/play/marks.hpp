#pragma once

#include "reality/engine-core/game/room.hpp"

// The keys that play adds to a state's `seen`.
namespace reality::engine {

inline std::string option_seen_key(const command::Option& option, const Room& context) {
    return "choice." + option.id.value_or(context.id + "." + option.text);
}

inline std::string dialogue_key(DialogueMode mode, const std::string& key, const std::string& player) {
    const bool for_all = mode == DialogueMode::once_ever || mode == DialogueMode::show_once_ever;
    return "dialogue." + std::string(to_string(mode)) + "." + key + (for_all ? "" : "@" + player);
}

inline std::string signal_seen_key(const std::string& signal) {
    return "reality." + signal;
}

}  // namespace reality::engine
