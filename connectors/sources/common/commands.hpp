#pragma once

#include "reality/connectors/sources/common/shipped_command.hpp"

// The sources of reality-connector, each defined in its folder. See docs/sources/, and for `exec`
// docs/writing-a-connector.md. That of the badges takes an argument, and is in badges/source.hpp.
namespace reality::connectors {

Command email_command();
Command exec_command();
Command feed_command();
Command mqtt_command();
Command ssh_command();
Command telnet_command();
Command twitch_command();
Command webhook_command();

}  // namespace reality::connectors
