#include "reality/config/settings/settings.hpp"

#include <algorithm>
#include <set>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::config {
namespace {

using Written = std::optional<Json>;

template <typename T>
Written when_present(const std::optional<T>& value) {
    return value ? Written(*value) : std::nullopt;
}

void check_manifest_hash(const Field& field, Settings& settings) {
    if (wire::read_sha256_hex(field) == settings.manifest.hash) return;
    field.fail("is not the hash of the manifest (" + settings.manifest.hash +
               "), which has been edited by hand or had its keys sorted; undo that edit");
}

void read_audience(const Field& field, Settings& settings) {
    settings.audience = field.string(1);
    // It enters every version 2 signal, which has a size limit.
    if (compact_json(settings.audience).size() > 256 + 2) field.expected("at most 256 bytes");
}

void read_origins(const Field& field, Settings& settings) {
    for (const Field& origin : field.items()) {
        // Browsers send no path and no capitals, but people copy origins from the address bar.
        std::string text = to_lower(origin.string(1));
        if (text.ends_with('/')) text.pop_back();
        const auto host = text.find("://");
        std::string_view name = host == std::string::npos ? "" : std::string_view(text).substr(host + 3);
        if (name.starts_with("*.")) name.remove_prefix(2);
        if (text != "null" && (name.empty() || !is_made_of(name, "_.-:[]"))) {
            settings.warnings.push_back(
                origin.path() + ": " + in_quotes(text) +
                " matches no page; an origin looks like https://game.example or https://*.itch.zone");
        }
        settings.origins.push_back(std::move(text));
    }
}

DemoWebhook read_webhook(const Field& field, const Manifest& manifest) {
    if (!is_hook_name(field.key())) field.fail("a webhook's name has 1 to 64 letters, digits, _ or -");
    const auto secret_text = [&](std::string_view key) {
        if (field[key].json().text().empty()) field[key].fail("expected a string that is not empty");
        return field[key].string();
    };
    DemoWebhook hook{.secret = secret_text("secret"),
                     .source = wire::read_ident(field["source"]),
                     .token = secret_text("token")};
    for (const Field& event : field["map"].required().members()) {
        const auto declared = manifest.sources.find(event.string());
        if (declared == manifest.sources.end() || declared->second != hook.source) {
            event.expected("a signal that the manifest gives to the source " + in_quotes(hook.source));
        }
        hook.signals.emplace(event.key(), event.string());
    }
    return hook;
}

Written write_webhooks(const Settings& settings) {
    JsonObject hooks;
    for (const auto& [name, hook] : settings.webhooks) {
        JsonObject map;
        for (const auto& [event, signal] : hook.signals) map.set(event, signal);
        hooks.set(name,
                  JsonObject{
                      {"secret", hook.secret}, {"source", hook.source}, {"token", hook.token}, {"map", map}});
    }
    return hooks;
}

void read_tenant_id(const Field& field, Settings& settings) {
    const std::string& id = field.string(1, 63);
    if (!is_made_of(id, "_-") || !is_made_of(id.substr(0, 1), "") || id != to_lower(id)) {
        field.expected("lower-case letters, digits, _ and -, starting with a letter or a digit");
    }
    settings.tenant_id = id;
}

struct SettingDefinition {
    std::string_view key;
    /// Empty for a member that must be given.
    std::string_view fallback;
    std::string_view meaning;
    void (*read)(const Field&, Settings&);
    Written (*write)(const Settings&);
};

// In the order in which members are written and read. `gameId` is compared once the manifest is known.
const auto setting_definitions = std::to_array<SettingDefinition>({
    {"gameId", "", "The game; the same as the manifest's",
     [](const Field& field, Settings&) { wire::read_ident(field); },
     [](const Settings& settings) -> Written { return settings.manifest.game_id; }},
    {"manifest", "", "The game's manifest, with its members in their own order",
     [](const Field& field, Settings& settings) { settings.manifest = read_manifest(field); },
     [](const Settings& settings) -> Written { return settings.manifest.document; }},
    {"manifestHash", "", "Guards the manifest against edits by hand", check_manifest_hash,
     [](const Settings& settings) -> Written { return settings.manifest.hash; }},
    {"audience", "", "This bridge's name in tokens and in version 2 signals", read_audience,
     [](const Settings& settings) -> Written { return settings.audience; }},
    {"origins", "none",
     "Origins of the pages that may call the bridge; `https://*.itch.zone` is every subdomain", read_origins,
     [](const Settings& settings) -> Written { return Json::array_of(settings.origins); }},
    {"biscuitRoot", "", "`publicKey` verifies connector tokens; the private half is `root.key`",
     [](const Field& field, Settings& settings) {
         settings.root_public_key = read_root_public_key(field["publicKey"]);
     },
     [](const Settings& settings) -> Written {
         return JsonObject{{"publicKey", root_public_key_text(settings.root_public_key)}};
     }},
    {"eventKey", "", "The key that signs signals: `kid`, `pkcs8` (secret) and `raw`",
     [](const Field& field, Settings& settings) { settings.event_key = read_event_key(field); },
     [](const Settings& settings) -> Written { return event_key_json(settings.event_key); }},
    {"previousKeys", "none", "Earlier keys that are still published: `kid`, `raw` and `notAfter`",
     [](const Field& field, Settings& settings) { settings.previous_keys = read_previous_keys(field); },
     [](const Settings& settings) -> Written { return wire::keyring_json(settings.previous_keys)["keys"]; }},
    {"revision", "0", "Counts changes of what [instances](scaling.md) share; among them the highest wins",
     [](const Field& field, Settings& settings) { settings.revision = field.integer(0); },
     [](const Settings& settings) {
         return settings.revision == 0 ? std::nullopt : Written(settings.revision);
     }},
    {"adminTokenHash", "", "SHA-256 of the operator token in `admin-token`",
     [](const Field& field, Settings& settings) { settings.admin_token_hash = wire::read_sha256_hex(field); },
     [](const Settings& settings) -> Written { return settings.admin_token_hash; }},
    {"sharingKey", "none",
     "Secret, from `rotate --root` or `--admin`: seals addresses, and what [instances](scaling.md) share",
     [](const Field& field, Settings& settings) { settings.sharing_key = wire::read_sha256_hex(field); },
     [](const Settings& settings) { return when_present(settings.sharing_key); }},
    {"webhooks", "none", "Demo webhooks by name: `secret`, `source`, `token`, and `map` from event to signal",
     [](const Field& field, Settings& settings) {
         for (const Field& hook : field.members())
             settings.webhooks.emplace(hook.key(), read_webhook(hook, settings.manifest));
     },
     write_webhooks},
    {"journal", "`journal.jsonl`", "Where the quest'n'click Bridge keeps its journal; never written here",
     [](const Field& field, Settings& settings) { settings.journal = field.string(1); },
     [](const Settings& settings) -> Written { return settings.journal; }},
    {"store", "`sqlite`",
     "`sqlite` is `reality.sqlite` in the directory; `sqlite:<file>` is another file; `postgres` is "
     "the [shared](scaling.md) store whose URL is in `BRIDGE_STORE` or `BRIDGE_STORE_FILE`",
     [](const Field& field, Settings& settings) { settings.store = field.string(1); },
     [](const Settings& settings) { return when_present(settings.store); }},
    {"tenantId", "`default`", "Tells this directory from others that one daemon serves", read_tenant_id,
     [](const Settings& settings) { return when_present(settings.tenant_id); }},
    {"environment", "`prod`", "`prod`, `staging` or `dev`; enters version 2 signals",
     [](const Field& field, Settings& settings) {
         settings.environment = field.one_of({"prod", "staging", "dev"});
     },
     [](const Settings& settings) { return when_present(settings.environment); }},
    {"signalVersion", "1", "1 or 2; several tenants, or one not named `default`, always sign 2",
     [](const Field& field, Settings& settings) { settings.signal_version = field.integer(1, 2); },
     [](const Settings& settings) { return when_present(settings.signal_version); }},
    {"hosts", "none", "Host names that choose this tenant among several",
     [](const Field& field, Settings& settings) { settings.hosts = field.strings(); },
     [](const Settings& settings) {
         return settings.hosts.empty() ? std::nullopt : Written(Json::array_of(settings.hosts));
     }},
    {"publicUrl", "none", "Where providers reach this bridge, such as `https://bridge.example`",
     [](const Field& field, Settings& settings) {
         settings.public_url = read_http_url(field);
         if (settings.public_url->ends_with('/')) settings.public_url->pop_back();
     },
     [](const Settings& settings) { return when_present(settings.public_url); }},
    {"console", "`true`", "`false` stops serving the page at `/console`; the operator's routes stay",
     [](const Field& field, Settings& settings) { settings.console = field.boolean(); },
     [](const Settings& settings) { return settings.console ? std::nullopt : Written(false); }},
    {"connectors", "none", "[Connectors](connectors.md) by name",
     [](const Field& field, Settings& settings) { settings.connectors = field.object(); },
     [](const Settings& settings) {
         return settings.connectors.as_object().empty() ? std::nullopt : Written(settings.connectors);
     }},
    {"sharedConnectors", "none",
     "Written by the bridge: which edits from the console it has taken from other instances",
     [](const Field& field, Settings& settings) { settings.shared_connectors = field.object(); },
     [](const Settings& settings) {
         return settings.shared_connectors.empty() ? std::nullopt : Written(settings.shared_connectors);
     }},
    {"actions", "none", "[Actions](actions.md) by name",
     [](const Field& field, Settings& settings) { settings.actions = field.object(); },
     [](const Settings& settings) {
         return settings.actions.as_object().empty() ? std::nullopt : Written(settings.actions);
     }},
    {"limits", "below", "Any of the limits below",
     [](const Field& field, Settings& settings) { settings.limits = read_limits(field); },
     [](const Settings&) { return Written(); }},
});

}  // namespace

Settings read_settings(const Json& document) {
    const Field root(document);
    Settings settings;
    for (const SettingDefinition& setting : setting_definitions) {
        const Field field = root[setting.key];
        if (field || setting.fallback.empty()) setting.read(field.required(), settings);
    }
    if (root["gameId"].string() != settings.manifest.game_id)
        root["gameId"].expected("the manifest's " + in_quotes(settings.manifest.game_id));

    for (const Field& member : root.members()) {
        if (member.key() == "runs" || member.key() == "daily") {
            settings.warnings.push_back(member.path() +
                                        ": leaderboards and daily seeds are not served by this bridge");
        } else if (std::ranges::count(setting_definitions, member.key(), &SettingDefinition::key) == 0) {
            settings.warnings.push_back(member.path() + ": is not a setting, and has no effect");
        }
    }
    return settings;
}

Json settings_json(const Settings& settings) {
    JsonObject document;
    for (const SettingDefinition& setting : setting_definitions)
        document.set_present(setting.key, setting.write(settings));
    return document;
}

Json shared_members(const Settings& settings) {
    const Json all = settings_json(settings);
    JsonObject shared;
    for (const char* key : {"manifest", "eventKey", "previousKeys"}) shared.set(key, all[key]);
    if (!settings.shared_connectors.empty()) shared.set("sharedConnectors", settings.shared_connectors);
    if (!settings.sharing_key) return shared;
    for (const char* key : {"biscuitRoot", "adminTokenHash", "sharingKey"}) shared.set(key, all[key]);
    return shared;
}

std::string sharing_key_of(const Settings& settings) {
    return settings.sharing_key.value_or(
        to_hex(hmac_sha256(settings.admin_token_hash, settings.root_public_key)));
}

void adopt_manifest(Settings& settings, const Manifest& fresh) {
    if (fresh.game_id != settings.manifest.game_id) {
        throw Error("the manifest is of the game " + fresh.game_id + ", and this bridge serves " +
                    settings.manifest.game_id + "; another game takes its own directory");
    }
    settings.manifest = fresh;
    for (auto& entry : settings.webhooks) {
        std::erase_if(entry.second.signals, [&](const auto& mapped) {
            const auto declared = fresh.sources.find(mapped.second);
            return declared == fresh.sources.end() || declared->second != entry.second.source;
        });
    }
    std::set<std::string_view> sources;
    for (const auto& [signal, source] : fresh.sources) sources.insert(source);
    std::erase_if(settings.webhooks,
                  [&](const auto& entry) { return !sources.contains(entry.second.source); });
}

std::string settings_reference() {
    std::string table = "| Member | Default | Meaning |\n|---|---|---|\n";
    for (const SettingDefinition& setting : setting_definitions) {
        table.append("| `")
            .append(setting.key)
            .append("` | ")
            .append(setting.fallback.empty() ? "from `init`" : setting.fallback);
        table.append(" | ").append(setting.meaning).append(" |\n");
    }
    return table + "\n" + limits_reference();
}

bool is_web_origin(std::string_view text) {
    if (!text.starts_with("http://") && !text.starts_with("https://")) return false;
    const auto parts = split(text.substr(text.find("//") + 2), ':');
    const bool good_host = !parts[0].empty() && parts[0].size() <= 200 && is_made_of(parts[0], "_.-");
    if (parts.size() == 1) return good_host;
    return good_host && parts.size() == 2 && !parts[1].empty() && parts[1].size() <= 5 &&
           std::ranges::all_of(parts[1], is_digit);
}

const std::string& read_http_url(const Field& field) {
    const std::string& url = field.string();
    const bool has_scheme = url.starts_with("https://") || url.starts_with("http://");
    if (!has_scheme || url.ends_with("//") || !is_made_of(url, "-._~:/?#[]@!$&'()*+,;=%"))
        field.fail("expected an address such as https://bridge.example");
    return url;
}

bool is_hook_name(std::string_view text) {
    return !text.empty() && text.size() <= 64 && is_made_of(text, "_-");
}

}  // namespace reality::config
