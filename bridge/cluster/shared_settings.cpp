#include "reality/bridge/cluster/shared_settings.hpp"

#include "reality/bridge/tenants/known_tokens.hpp"
#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/connectors/settings/connector.hpp"
#include "reality/platform/files.hpp"
#include "reality/platform/system.hpp"

namespace reality::bridge {
namespace {

[[noreturn]] void fail_to_agree(const config::Directory& directory, const SharedSettings& stored,
                                std::string_view cause) {
    throw Error(directory.file(config::Directory::config_name) + ": " + std::string(cause) +
                "; copy the directory of a running instance, or set revision to " +
                std::to_string(stored.revision + 1) + " to make this one's manifest and keys everyone's");
}

// What goes with a new root key or operator token. Copies may differ in it, so it stays out of the digest.
void add_credentials(JsonObject& members, const config::Directory& directory,
                     const config::Settings& settings) {
    JsonObject webhooks;
    for (const auto& [name, hook] : settings.webhooks)
        webhooks.set(name, JsonObject{{"source", hook.source}, {"token", hook.token}});
    members.set("webhooks", std::move(webhooks));
    const auto add_if_held = [&](std::string_view name, const auto& read) {
        try {
            members.set(std::string(name), read());
        } catch (const Error&) {
            // An operator may keep the file elsewhere.
        }
    };
    add_if_held(config::Directory::root_key_name,
                [&] { return config::root_key_text(directory.read_root_key(settings)); });
    add_if_held(config::Directory::admin_token_name, [&] { return directory.read_admin_token(); });
}

void take_webhook_tokens(config::Settings& settings, const Field& webhooks) {
    std::map<std::string, std::string> by_source;
    for (const Field& hook : webhooks.members())
        by_source.emplace(hook["source"].string(), hook["token"].string());
    for (auto& [name, hook] : settings.webhooks) {
        if (webhooks.json()[name]["source"] == hook.source) {
            hook.token = webhooks[name]["token"].string();
        } else if (by_source.contains(hook.source)) {
            hook.token = by_source.at(hook.source);
        }
    }
}

void take_credentials(config::Settings& settings, const config::Directory& directory, const Field& shared) {
    // A copy that lacks the file does so on purpose.
    const auto stage_if_held = [&](std::string_view name) {
        if (shared[name] && directory.has(name)) directory.stage_secret(name, shared[name].string());
    };
    settings.sharing_key = shared["sharingKey"].string();
    if (std::string root = config::read_root_public_key(shared["biscuitRoot"]["publicKey"]);
        root != settings.root_public_key) {
        record_root_of_grants(directory, settings);
        stage_if_held(config::Directory::root_key_name);
        settings.root_public_key = std::move(root);
        take_webhook_tokens(settings, shared["webhooks"]);
    }
    if (const std::string& hash = shared["adminTokenHash"].string(); hash != settings.admin_token_hash) {
        if (sha256_hex(shared.json()[config::Directory::admin_token_name].text()) == hash)
            stage_if_held(config::Directory::admin_token_name);
        settings.admin_token_hash = hash;
    }
}

JsonObject edits_json(const config::Directory& directory, const config::Settings& settings,
                      const ConnectorEdit* pending) {
    JsonObject edits;
    for (const auto& [name, id] : settings.shared_connectors) {
        ConnectorEdit edit = ConnectorEdit::of_entry(settings, name);
        if (pending != nullptr && pending->name == name) edit.secret = pending->secret;
        if (!edit.secret && has_own_secret_file(settings, name) && directory.has(own_secret_file(name)))
            edit.secret = read_secret_file(directory.file(own_secret_file(name)));
        edits.set(name, edit.json());
    }
    return edits;
}

std::vector<ConnectorEdit> take_edits(config::Settings& settings, const Field& shared) {
    std::vector<ConnectorEdit> edits;
    for (const Field& edit : shared["connectorEdits"].members()) {
        const Json& id = shared["sharedConnectors"][edit.key()].json();
        if (const Json* taken = settings.shared_connectors.find(edit.key()); taken != nullptr && *taken == id)
            continue;
        edits.emplace_back(ConnectorEdit::from_json(edit)).apply_to(settings);
    }
    settings.shared_connectors =
        shared["sharedConnectors"] ? shared["sharedConnectors"].object() : JsonObject();
    return edits;
}

const std::string& sealing_secret(const config::Settings& settings) {
    return settings.sharing_key ? *settings.sharing_key : settings.admin_token_hash;
}

}  // namespace

SharedSettings sealed_settings(const config::Directory& directory, const config::Settings& settings,
                               const ConnectorEdit* pending) {
    Json members = config::shared_members(settings);
    const std::string digest = sha256(exact_json(members));
    if (settings.sharing_key) add_credentials(members.as_object(), directory, settings);
    members.as_object().set("connectorEdits", edits_json(directory, settings, pending));
    return {settings.revision, digest, seal(sealing_secret(settings), exact_json(members))};
}

Agreement compare_settings(const config::Directory& directory, const config::Settings& settings,
                           const std::optional<SharedSettings>& stored) {
    if (!stored || stored->revision < settings.revision) return Agreement::ahead;
    if (stored->revision > settings.revision) return Agreement::behind;
    if (stored->digest != sha256(exact_json(config::shared_members(settings))))
        fail_to_agree(directory, *stored, "its manifest or keys differ from those of the other instances");
    return Agreement::agreed;
}

bool adopt_settings(const config::Directory& directory, const SharedSettings& stored) {
    const auto lock = FileLock::try_take(directory.file(config::Directory::editing_lock_name));
    if (!lock) return false;
    const config::Settings before = directory.read_settings();
    std::vector<ConnectorEdit> edits;
    const Json document = directory.edited_document([&](config::Settings& settings) {
        if (settings.revision >= stored.revision) return;
        auto text = unseal(sealing_secret(settings), stored.sealed);
        if (!text) text = unseal(sharing_key_of(settings), stored.sealed);
        if (!text)
            fail_to_agree(directory, stored,
                          "its operator token or root key is not that of the other instances");
        const Json members = parse_json(*text);
        const Field shared(members);
        config::adopt_manifest(settings, read_manifest(shared["manifest"]));
        settings.event_key = config::read_event_key(shared["eventKey"]);
        settings.previous_keys = config::read_previous_keys(shared["previousKeys"]);
        if (shared["sharingKey"]) take_credentials(settings, directory, shared);
        edits = take_edits(settings, shared);
        settings.revision = stored.revision;
    });
    connectors::read_connectors(directory, config::read_settings(document), connectors::Needs::rules_only);
    for (const ConnectorEdit& edit : edits) edit.write_secret(directory, before);
    directory.write_document(document);
    for (const ConnectorEdit& edit : edits) edit.tidy(directory, before);
    return true;
}

bool agree_on_settings(Database& database, const config::Directory& directory,
                       const config::Settings& settings) {
    ClusterTables* cluster = database.cluster();
    if (!cluster) return false;
    database.begin();
    cluster->offer_settings(settings.tenant(), sealed_settings(directory, settings));
    const auto stored = cluster->find_settings(settings.tenant(), settings.revision);
    database.commit();
    if (compare_settings(directory, settings, stored) != Agreement::behind ||
        !adopt_settings(directory, stored.value()))
        return false;
    directory.install_staged_secrets(directory.read_settings());
    return true;
}

}  // namespace reality::bridge
