#pragma once

#include "reality/bridge/api/call.hpp"

namespace reality::bridge {

/// How each connector and demo webhook is doing, on whichever instance is worst off: its source's health,
/// `lastEventAt`, and `trouble` if it needs the operator.
Task<JsonObject> connector_conditions(const Call& call);

}  // namespace reality::bridge
