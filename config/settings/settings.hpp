#pragma once

#include "reality/config/settings/key_formats.hpp"
#include "reality/config/settings/limits.hpp"
#include "reality/transport/wire/manifest.hpp"

namespace reality::config {

/// A webhook that names its player and is signed with `X-Web-Scumm-Signature`.
struct DemoWebhook {
    std::string secret;
    std::string source;
    std::string token;
    /// Signal ids by event name.
    std::map<std::string, std::string, std::less<>> signals;
};

/// The content of `config.json`: one tenant.
struct Settings {
    Manifest manifest;
    std::string audience = "bridge.local";
    std::vector<std::string> origins;
    std::string root_public_key;
    EventKey event_key;
    wire::Keyring previous_keys;
    /// Counts the changes of `shared_members`.
    std::int64_t revision = 0;
    std::string admin_token_hash;
    /// Absent until the root key or the operator token is first replaced.
    std::optional<std::string> sharing_key;
    std::map<std::string, DemoWebhook, std::less<>> webhooks;
    std::string journal = "journal.jsonl";
    std::optional<std::string> store;
    std::optional<std::string> tenant_id;
    std::optional<std::string> environment;
    std::optional<std::int64_t> signal_version;
    std::vector<std::string> hosts;
    /// Without a final slash.
    std::optional<std::string> public_url;
    bool console = true;
    /// Both as written: the connectors' own library reads and checks them.
    Json connectors = JsonObject{};
    Json actions = JsonObject{};
    /// The connectors that were edited through an instance on a shared store, each with the id of its last
    /// edit.
    JsonObject shared_connectors;
    Limits limits;

    /// What is allowed but probably not meant, such as a member that nothing reads.
    std::vector<std::string> warnings;

    std::string_view tenant() const { return tenant_id ? std::string_view(*tenant_id) : "default"; }
};

/// Checks the whole document. Throws `Error` naming the first member that is wrong and what would work.
Settings read_settings(const Json& document);

/// The document of a new directory. An existing one is edited in place, so that unknown members survive.
Json settings_json(const Settings& settings);

/// The manifest, the keys and the edits of connectors, which instances that share a store must agree on.
Json shared_members(const Settings& settings);

/// The sharing key of these settings or, before they have one, the one that they will get. It takes both the
/// root key and the operator token to work it out, so that neither reveals its successor when it has leaked.
std::string sharing_key_of(const Settings& settings);

/// Takes the manifest, and drops from the demo webhooks what it does not declare. Throws `Error` for another
/// game's.
void adopt_manifest(Settings& settings, const Manifest& fresh);

/// The members and the limits as Markdown tables.
std::string settings_reference();

/// `http://` or `https://`, a host name and an optional port: what a browser sends as `Origin`.
bool is_web_origin(std::string_view text);
/// Reads an `http://` or `https://` address.
const std::string& read_http_url(const Field& field);
/// 1 to 64 letters, digits, `_` and `-`.
bool is_hook_name(std::string_view text);

}  // namespace reality::config
