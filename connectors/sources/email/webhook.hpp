#pragma once

#include "reality/connectors/sources/email/intake.hpp"

namespace reality {

/// Serves `POST /v1/inbound` until the source stops. `section` holds the `webhook` options.
void serve_mail_webhook(const MailIntake& intake, const Field& section);

}  // namespace reality
