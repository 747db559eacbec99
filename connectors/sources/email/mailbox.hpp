#pragma once

#include "reality/connectors/sources/email/intake.hpp"

namespace reality {

/// Polls an IMAP mailbox until the source stops. `section` holds the `imap` options.
void poll_mailbox(const MailIntake& intake, const Field& section);

}  // namespace reality
