#pragma once

#include "reality/connectors/settings/connector.hpp"

namespace reality::bridge {

/// What a connector would make of a sample. Nothing is sent.
struct Trial {
    struct Step {
        enum class Tone { note, effect, warning };

        Tone tone;
        std::string sentence;
    };

    std::optional<Event> event;
    std::vector<Step> steps;
    std::optional<std::string> signal;
};

/// The sample is a body as the provider sends it, or a source's event. Both throw `Error` when it is
/// unreadable.
connectors::HookDelivery read_sample(const connectors::Connector& connector, const std::string& sample,
                                     const std::optional<std::string>& kind);
/// Gives the name of the player whom a rule would be about, or nothing when the store has none.
using FindPlayer = std::function<std::optional<std::string>(const connectors::Rule&, const Event&)>;

/// Without `find_player`, whoever the event names is taken to exist.
Trial try_sample(const connectors::Connector& connector, const std::string& sample,
                 const std::optional<std::string>& kind, const FindPlayer& find_player = {});

}  // namespace reality::bridge
