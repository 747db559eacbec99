#include <set>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/settings/catalogue.hpp"
#include "reality/connectors/settings/connector.hpp"
#include "reality/platform/files.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

using namespace connectors;

namespace {

using OptionRows = std::set<std::string>;

/// The rows of every table of options in the text.
OptionRows option_rows(std::string_view text) {
    const std::string empty_table = options_reference({});
    OptionRows rows;
    bool is_inside = false;
    for (const std::string_view line : split(text, '\n')) {
        is_inside = line == split(empty_table, '\n').front() || (is_inside && line.starts_with('|'));
        if (is_inside && line.starts_with("| `")) rows.emplace(line);
    }
    return rows;
}

OptionRows rows_of_page(const std::string& page) {
    return option_rows(read_text_file(source_path("docs/" + page + ".md"), SIZE_MAX));
}

Json loaded_options(std::string_view type, std::string_view text, const std::string& folder = "") {
    const Json given = parse_json(text);
    return read_options(Field(given), connector_options(type), folder);
}

TEST_CASE("the manual's tables of options are those that the descriptions give") {
    OptionRows others;
    for (const std::string_view type : connector_types()) {
        INFO(type);
        if (find_provider(type) || type == "exec" || type == "program") {
            others.merge(option_rows(options_reference(entry_options(type))));
            continue;
        }
        OptionRows documented = rows_of_page("sources/" + std::string(type));
        if (type == "ssh") documented.merge(rows_of_page("sources/telnet"));
        OptionRows described = option_rows(options_reference(connector_options(type)));
        if (type == twitch_live_type) described.merge(option_rows(options_reference(twitch_plan_options())));
        CHECK(documented == described);
    }
    CHECK(rows_of_page("connectors") == others);
    CHECK(rows_of_page("actions") == option_rows(options_reference(connector_options(webhook_target_type))));
}

TEST_CASE("loaded options have their defaults and whole paths and only the section of their mode") {
    const TempDir files;
    const std::string authorities = files.write("ca.pem", "text");
    const Json options = loaded_options("email", R"({"mode": "imap", "webhook": {"anything": 1},
        "imap": {"host": "a.example", "tls": "STARTTLS", "user": "u", "passwordFile": "p", "caFile": "ca.pem"}})",
                                        files.path());
    CHECK(options["linkDays"] == Json(30));
    CHECK(options["imap"]["mailbox"] == Json("INBOX"));
    CHECK(options["imap"]["tls"] == Json("starttls"));
    CHECK(options["imap"]["caFile"] == Json(authorities));
    CHECK_FALSE(options.find("webhook"));
}

TEST_CASE("a secret of the wrong kind is not quoted") {
    const std::string error = error_of([] { loaded_options("feed", R"({"url": "a", "token": 86421})"); });
    CHECK_CONTAINS(error, "has no token");
    CHECK(error.find("86421") == std::string::npos);
}

TEST_CASE("check names a source's wrong option and the bridge starts all the same") {
    const auto [entry, message] = GENERATE(table<std::string, std::string>({
        {R"({"type": "telnet", "prot": 0})", "connectors.a.prot: is not known"},
        {R"({"type": "telnet", "port": 70000})", "connectors.a.port: expected an integer from 0 to 65535"},
        {R"({"type": "ssh", "port": 0, "keys": [{"key": "k"}]})",
         "connectors.a.keys[0].playerId: is missing"},
        {R"({"type": "email", "mode": "webhook", "webhook": {"port": 0}})",
         "connectors.a.webhook: has no secret"},
        {R"({"type": "open-badge", "port": 0, "caFile": "absent.pem"})", "connectors.a.caFile: "},
    }));
    TestBridge bridge({.running = false});
    bridge.set_config("connectors", JsonObject{{"a", parse_json(entry)}});
    const Finished checked = bridge.command({"check"});
    CHECK(checked.exit_code == 1);
    CHECK_CONTAINS(checked.errors, "config.json: " + message);

    bridge.start();
    CHECK_CONTAINS(bridge.daemon().wait_for_line("config.warning"), message);
    CHECK_CONTAINS(bridge.daemon().wait_for_line("source.ended"), "exited with code 1");
}

TEST_CASE("check asks no option of a source that runs elsewhere") {
    const TestBridge bridge({.running = false});
    bridge.set_config("connectors", parse_json(R"({"a": {"type": "mqtt", "remote": true}})"));
    CHECK(bridge.command({"check"}).exit_code == 0);
}

TEST_CASE("connector options lists what a type takes") {
    const auto listing = [](const char* type) {
        return run({program_path("reality-bridge"), "connector", "options", type});
    };
    CHECK_CONTAINS(listing("mqtt").output, "| `keepAliveS` | 5 to 65535 | `60` |");
    CHECK(listing("gitlab").exit_code == 2);
}

}  // namespace
}  // namespace reality::test
