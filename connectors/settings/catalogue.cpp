#include "reality/connectors/settings/catalogue.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/error.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/connectors/providers/hook.hpp"
#include "reality/connectors/settings/actions.hpp"
#include "reality/connectors/settings/common_options.hpp"
#include "reality/connectors/settings/email_options.hpp"
#include "reality/connectors/settings/twitch.hpp"
#include "reality/net/address.hpp"

namespace reality::connectors {
namespace {

using Kind = OptionKind;

OptionSpecs operator+(OptionSpecs specs, const OptionSpecs& more) {
    specs.insert(specs.end(), more.begin(), more.end());
    return specs;
}

void check_one_secret_key(const Field&, const Field& entry) {
    for (const std::string name : {"secret", "previousSecret"}) {
        if (entry[name + "File"] && entry[name + "Env"])
            entry[name + "Env"].fail("give the secret in a file or in a variable, not both");
    }
}

OptionSpecs hook_options() {
    const OptionType secret{.kind = Kind::secret, .secret_suffixes = {"File", "Env"}};
    return {
        {"secret", secret, mandatory(), "The file or variable that holds the secret", check_one_secret_key},
        {"previousSecret", secret, {}, "A second secret that also works, during a change"},
        {"url", {Kind::text}, {.note = "`publicUrl`, then `/v1/hooks/<name>`"}, "What the provider calls"}};
}

void check_proxies(const Field& list, const Field&) {
    naming_source(list.path(), [&] { return net::TrustedProxies(list.strings()); });
}

OptionSpecs server_source_options() {
    return {
        {"port", {Kind::integer, 0, 65'535}, mandatory(), "0 takes a free one, logged as `<type>.listening`"},
        {"host", {Kind::text}, {"127.0.0.1"}, "The address to listen on"},
        {"trustProxy", {Kind::texts}, {}, "Addresses or networks that may name the client", check_proxies},
        {"waitMs", {Kind::integer, 1, 600'000}, {10'000}, "How long a call waits for a bridge that is away"}};
}

OptionSpecs http_source_options(int rate) {
    const OptionSpec limit{
        "perMinutePerIp", {Kind::integer, 1}, {rate}, "Posts from one IPv4 address or IPv6 /64"};
    return server_source_options() + OptionSpecs{limit};
}

struct TerminalLimit {
    const char* name;
    std::int64_t TerminalLimits::*value;
    double most;
    std::string_view meaning;
};

constexpr double week_ms = 7 * day_ms;
constexpr auto terminal_limits = std::to_array<TerminalLimit>({
    {"maxLine", &TerminalLimits::line_bytes_max, 65'536, "A line of more bytes is dropped, with a notice"},
    {"linesPerMinute", &TerminalLimits::lines_per_minute, 1e6, "Further lines are dropped, with a notice"},
    {"bytesPerSecond", &TerminalLimits::bytes_per_second, 1 << 30, "A faster client is closed: `too-fast`"},
    {"pairMs", &TerminalLimits::pair_ms, week_ms, "Closed if not logged in by then: `pairing-time`"},
    {"idleMs", &TerminalLimits::idle_ms, week_ms, "Closed if no line was entered: `idle`"},
    {"sessionMs", &TerminalLimits::session_ms, week_ms, "Closed after this long: `session-time`"},
    {"maxConnections", &TerminalLimits::connections_max, 10'000, "More are turned away: `busy`"},
    {"perAddress", &TerminalLimits::connections_per_address, 10'000, "The same, for one address"},
    {"connectionsPerMinute", &TerminalLimits::connections_per_minute, 1e6, "The same, for its new ones"},
    {"triesPerAddress", &TerminalLimits::tries_per_address, 1e6,
     "Turned away after that many wrong codes: `tries`"},
    {"triesWindowMs", &TerminalLimits::tries_window_ms, week_ms,
     "Tries come back evenly over this time, or all at a restart"},
});

OptionSpecs telnet_options() {
    OptionSpec limits{"limits", {Kind::section}, {}, "See [Limits](#limits)"};
    for (const auto& [name, value, most, meaning] : terminal_limits)
        limits.type.members.push_back({name, {Kind::integer, 1, most}, {TerminalLimits().*value}, meaning});
    return server_source_options() + OptionSpecs{limits};
}

OptionSpecs ssh_options() {
    const OptionSpecs key{{"key", {Kind::text}, mandatory(), "The line of a `.pub` file"},
                          {"playerId", {Kind::text}, mandatory(), "The player whom it logs in"}};
    return {{"hostKey", {Kind::secret}, {.note = "The file `<connector name>.host-key`"}, "A private key"},
            {"keys", {.kind = Kind::sections, .members = key}, {}, "Keys that log in without a code"}};
}

OptionSpecs badge_options() {
    return {
        {"issuers", {Kind::texts}, {.note = "The manifest's"}, "Profile URLs, `did:key` or `did:web`"},
        {"hosts", {Kind::texts}, {.note = "See [Fetching](#fetching)"}, "The only hosts to fetch from"},
        {"maxBytes", {Kind::integer, 1, 8 << 20}, {4 << 20}, "For a post, and for what a posted URL serves"},
        ca_file_option()};
}

void check_broker_host(const Field& host, const Field&) {
    if (!is_made_of(host.string(1), ".-_:%") || split(host.string(), ':').size() == 2)
        host.fail("expected only a name or an address; port and tls have keys of their own");
}

void check_broker_tls(const Field& tls, const Field& mqtt) {
    if (!tls.boolean() && (mqtt["caFile"] || mqtt["certFile"]))
        tls.fail("is false, so caFile and certFile would have no effect");
}

void check_client_certificate(const Field&, const Field& mqtt) {
    if (!mqtt["certFile"] || !mqtt["keyFile"]) mqtt.fail("needs both certFile and keyFile, or neither");
}

void check_broker_password(const Field&, const Field& mqtt) {
    if (mqtt["user"].string_or("").empty())
        mqtt["user"].fail("is missing; MQTT takes a password only with a user");
}

OptionSpecs mqtt_options() {
    return {
        {"host", {Kind::text}, mandatory(), "The broker's name or address", check_broker_host},
        {"topics", {Kind::text_or_texts}, {}, "Topic filters. Without them it only publishes"},
        {"tls", {Kind::boolean}, {true}, "The certificate must be trusted and name `host`", check_broker_tls},
        {"port", {Kind::integer, 1, 65'535}, {.note = "8883; 1883 without TLS"}, "The broker's port"},
        ca_file_option(),
        {"certFile", {Kind::file}, {}, "A client certificate", check_client_certificate},
        {"keyFile",
         {.kind = Kind::file, .is_private = true},
         {},
         "Its key, without a passphrase",
         check_client_certificate},
        {"user", {Kind::text}, {}, "The account"},
        {"password", {Kind::secret}, {}, "Read again after each failed connection", check_broker_password},
        {"clientId", {Kind::text}, {.note = "Random, kept by the bridge"}, "Names the session"},
        {"id", {Kind::text_or_texts}, {}, "Pointers to what tells messages apart"},
        {"sender", {Kind::text}, {}, "A pointer to who sent it, such as `/levels/1`"},
        {"text", {Kind::text}, {"/payload"}, "A pointer to what a rule's `words` read"},
        {"keepAliveS", {Kind::integer, 5, 65'535}, {60}, "Seconds between pings on a quiet connection"},
        {"maxBytes", {Kind::integer, 1, 256 << 10}, {65'536}, "The largest payload"}};
}

void check_feed_pointer(const Field& pointer, const Field& feed) {
    if (feed["value"] && feed["items"])
        feed.fail("has both value and items; give one, or make two connectors");
    if (feed["id"] && !feed["items"]) feed["id"].fail("has a meaning only with items");
    read_json_pointer(pointer);
}

OptionSpecs feed_options() {
    return {
        {"url", {Kind::text}, mandatory(), "`http` or `https`"},
        {"pollS", {Kind::integer, 1, 86'400}, {300}, "Seconds between polls. It also polls when it starts"},
        {"value", {Kind::text}, {}, "A JSON pointer to a value to watch", check_feed_pointer},
        {"items", {Kind::text}, {}, "A JSON pointer to an array to watch", check_feed_pointer},
        {"id", {Kind::text}, {"/id"}, "The pointer to the id in each of `items`", check_feed_pointer},
        {"token", {Kind::secret}, {}, "A bearer token, read for each poll"},
        ca_file_option(),
        {"maxBytes", {Kind::integer, 1, 64 << 20}, {8 << 20}, "The largest document after decompression"},
        {"timeoutMs", {Kind::integer, 1, 600'000}, {30'000}, "For one poll, with its redirects"}};
}

OptionSpecs webhook_options() {
    const auto check_url = [](const Field& url, const Field&) { config::read_http_url(url); };
    return {{"url", {Kind::text}, mandatory(), "`http` or `https`", check_url},
            {"secret",
             {.kind = Kind::secret, .secret_suffixes = {"File", "Env"}},
             mandatory(),
             "`whsec_` and at least 16 bytes in base64"},
            ca_file_option(),
            {"timeoutMs", {Kind::integer, 1, 600'000}, {15'000}, "For one try"}};
}

}  // namespace

OptionSpecs connector_options(std::string_view type) {
    const OptionSpec command{"command", {Kind::command}, {}, "The program and its arguments, as a list"};
    if (type == "exec") return {command};
    if (type == "program")
        return {command, {"options", {Kind::any}, {}, "Whatever a `program` wants to read"}};
    if (type == "email") return email_options(http_source_options(120));
    if (type == "telnet") return telnet_options();
    if (type == "ssh") return telnet_options() + ssh_options();
    if (type == "open-badge") return http_source_options(30) + badge_options();
    if (type == "mqtt") return mqtt_options();
    if (type == twitch_live_type) return twitch_options();
    if (type == webhook_target_type) return webhook_options();
    return type == "feed" ? feed_options() : hook_options();
}

OptionSpecs entry_options(std::string_view type) {
    OptionSpecs common{
        {"type", {Kind::text}, mandatory(), "Which connector it is"},
        {"rules", {Kind::any}, {}, "See [Rules](rules.md)"},
        {"replies", {Kind::any}, {}, "What senders are [told](rules.md#replies), by outcome"},
        {"linkIf", {Kind::any}, {}, "Only events that fit these conditions may [link](#linking-a-sender)"}};
    if (!find_provider(type))
        common.push_back({"remote", {Kind::boolean}, {false}, "The source runs elsewhere"});
    return common + connector_options(type) +
           (type == twitch_live_type ? twitch_plan_options() : OptionSpecs());
}

OptionSpec link_days_option() {
    return {"linkDays", {Kind::integer, 1, link_days_max}, {30}, "How long a sender stays linked"};
}

TerminalLimits read_terminal_limits(const Field& section) {
    TerminalLimits limits;
    for (const TerminalLimit& limit : terminal_limits) {
        if (section[limit.name]) limits.*limit.value = section[limit.name].integer();
    }
    return limits;
}

}  // namespace reality::connectors
