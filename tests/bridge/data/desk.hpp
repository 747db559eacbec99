#pragma once

#include "reality/tests/support/bridge.hpp"

namespace reality::test {

/// Hands over one event of the source `desk`, with its id as the checkpoint, and gives its result.
inline Json desk_event(const TestBridge& bridge, const std::string& id, const std::string& text) {
    const JsonObject event{{"id", id}, {"kind", "note"}, {"sender", "ada"}, {"text", text}};
    return bridge
        .post("/v1/connectors/desk/events",
              JsonObject{{"events", JsonArray{Json(event)}}, {"checkpoint", id}},
              bridge.grant({"--connector=desk"}))
        .json["results"]
        .as_array()
        .at(0);
}

}  // namespace reality::test
