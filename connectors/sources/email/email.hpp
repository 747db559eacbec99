#pragma once

#include "reality/config/cli/command_line.hpp"

namespace reality {

/// The source that reads players' mail, from an IMAP mailbox or a signed webhook.
Command email_command();

}  // namespace reality
