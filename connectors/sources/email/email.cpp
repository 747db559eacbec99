#include "reality/connectors/sources/email/email.hpp"

#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/sources/email/mailbox.hpp"
#include "reality/connectors/sources/email/webhook.hpp"

namespace reality {
namespace {

std::string read_domain_name(const Field& field) {
    std::string name = to_lower(field.string(1, 253));
    if (!is_made_of(name, ".-_")) field.expected("a name such as example.org, in ASCII");
    return name;
}

MailPolicy read_mail_policy(const Field& options) {
    MailPolicy policy;
    if (options["domain"]) policy.domain = read_domain_name(options["domain"]);
    policy.link_days = options["linkDays"].optional_integer(1, link_days_max).value_or(policy.link_days);
    if (const Field section = options["authentication"]) {
        section.allow_only({"authservId", "fields"});
        policy.receiving_server = {
            read_domain_name(section["authservId"]),
            static_cast<std::size_t>(section["fields"].optional_integer(1, 8).value_or(1))};
    }
    return policy;
}

void run_email(Source& source) {
    const Field options = source.options();
    options.allow_only({"mode", "domain", "maxBytes", "linkDays", "authentication", "webhook", "imap"});
    const std::string& mode = options["mode"].one_of({"imap", "webhook"});
    const auto bytes_max = options["maxBytes"].optional_integer(1024, 32 << 20).value_or(4 << 20);
    const MailIntake intake{source, read_mail_policy(options), static_cast<std::size_t>(bytes_max)};
    if (mode == "imap")
        poll_mailbox(intake, options["imap"]);
    else
        serve_mail_webhook(intake, options["webhook"]);
}

}  // namespace

Command email_command() {
    Command command =
        source_command("email", "Read players' mail from an IMAP mailbox or a signed webhook", run_email);
    command.examples = {"reality-connector email --config=email.json"};
    return command;
}

}  // namespace reality
