#pragma once

#include "reality/config/cli/command_line.hpp"

namespace reality {

/// The source that subscribes to an MQTT broker. See docs/sources/mqtt.md.
Command mqtt_command();

}  // namespace reality
