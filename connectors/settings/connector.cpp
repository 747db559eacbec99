#include "reality/connectors/settings/connector.hpp"

#include <algorithm>

#include <unistd.h>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/settings/catalogue.hpp"
#include "reality/connectors/settings/pointer_review.hpp"
#include "reality/connectors/settings/rule_review.hpp"
#include "reality/connectors/settings/shipped.hpp"
#include "reality/platform/system.hpp"

namespace reality::connectors {
namespace {

void read_hook_secrets(const Field& field, const config::Directory& directory, Connector& connector) {
    for (const char* name : {"secret", "previousSecret"}) {
        if (!has_secret(field, name)) continue;
        const std::string& secret =
            connector.hook.secrets.emplace_back(read_secret(field, name, directory.path()));
        naming_source(secret_field(field, name).path(), [&] { connector.provider->check_secret(secret); });
    }
}

void read_hook(const Field& field, const config::Settings& settings, Connector& connector) {
    if (settings.webhooks.contains(connector.name))
        field.fail("a demo webhook has this name too; rename one, or remove it from webhooks");
    if (field["url"]) {
        connector.hook.public_url = config::read_http_url(field["url"]);
    } else if (settings.public_url) {
        connector.hook.public_url = *settings.public_url + connector_path(connector);
    } else if (connector.provider->needs_public_url) {
        field["url"].fail("is missing, and " + connector.type +
                          " signs the address that it calls; give it, or set publicUrl");
    }
}

bool can_run(const std::string& program, const config::Directory& directory) {
    const auto is_executable = [](const std::string& path) { return ::access(path.c_str(), X_OK) == 0; };
    if (program.find('/') != std::string::npos) return is_executable(directory.file(program));
    const std::string search_path = environment_variable("PATH").value_or("/usr/bin:/bin");
    return std::ranges::any_of(split(search_path, ':'), [&](std::string_view folder) {
        return is_executable(std::string(folder) + "/" + program);
    });
}

void read_command(const Field& command, Connector& connector) {
    connector.command = command.strings();
    if (connector.command.empty() && !connector.remote)
        command.fail(R"(is missing; name the program, or set "remote": true if it runs elsewhere)");
}

void check_shipped_options(const Field& field, const config::Directory& directory, const Manifest& manifest,
                           Connector& connector) {
    try {
        read_options(field, entry_options(connector.type), directory.path());
        if (connector.type == "open-badge" && !field["issuers"] &&
            manifest.document.at_pointer("/connectors/open-badge/issuers") == nullptr)
            field["issuers"].fail("is missing, and the manifest has no connectors.open-badge.issuers");
    } catch (const Error& error) {
        connector.mistakes.emplace_back(error.what());
    }
}

void check_program(const Field& command, const config::Directory& directory, const Connector& connector) {
    if (!can_run(connector.command.front(), directory)) {
        command.fail(
            in_quotes(connector.command.front()) +
            " is no program that can run; a path starts in the bridge's directory, a bare name in PATH");
    }
}

Connector read_connector(const Field& field, const config::Settings& settings) {
    if (!config::is_hook_name(field.key()))
        field.fail("a connector's name has 1 to 64 letters, digits, _ or -");
    Connector connector{
        .name = std::string(field.key()), .type = field["type"].string(), .entry = field.json()};
    const auto types = connector_types();
    if (std::ranges::count(types, connector.type) == 0) field["type"].expected("one of " + join(types, ", "));
    connector.provider = find_provider(connector.type);
    connector.rules = read_rules(field["rules"], settings.manifest);
    connector.written_rules = connector.rules.size();
    connector.replies = read_replies(field["replies"]);
    connector.link_if = read_where(field["linkIf"]);
    for (const char* key : {"rules", "replies", "linkIf"}) connector.entry.as_object().erase(key);
    if (!is_shipped_source(connector.type)) read_options(field, entry_options(connector.type), "");
    connector.remote = field["remote"].boolean_or(false);
    if (connector.provider) {
        read_hook(field, settings, connector);
    } else if (is_shipped_source(connector.type)) {
        complete_shipped_source(connector, field, settings.manifest);
    } else {
        read_command(field["command"], connector);
    }
    review_pointers(field, connector);
    return connector;
}

void check_has_work(Connector& connector) {
    if (connector.type == "mqtt" && !connector.remote && connector.actions.empty() &&
        !connector.entry.find("topics"))
        connector.warnings.push_back(connector.place() +
                                     ".topics: is missing, and no action names this connector");
}

void index_rules(Connector& connector) {
    connector.index = RuleIndex(connector.rules);
    for (const Rule& rule : connector.rules) {
        if (rule.changed) connector.watched_pointers.insert(*rule.changed);
    }
}

}  // namespace

LinkRequest Connector::link_request(const Event& event) const {
    LinkRequest request = read_link_request(event);
    return request.code.empty() || !unmet_comparison(link_if, event.data) ? request : LinkRequest();
}

Connectors read_connectors(const config::Directory& directory, const config::Settings& settings,
                           Needs needs) {
    return naming_source(directory.file(config::Directory::config_name), [&] {
        Connectors connectors;
        for (const Field& entry : Field(settings.connectors, "connectors").members()) {
            Connector& connector = connectors[std::string(entry.key())] = read_connector(entry, settings);
            if (needs == Needs::rules_only || connector.remote) continue;
            if (connector.provider) {
                read_hook_secrets(entry, directory, connector);
            } else if (is_shipped_source(connector.type)) {
                check_shipped_options(entry, directory, settings.manifest, connector);
            } else {
                check_program(entry["command"], directory, connector);
            }
        }
        add_manifest_connectors(connectors, settings.manifest);
        add_actions(connectors, settings);
        for (auto& [name, connector] : connectors) {
            if (connector.type == twitch_live_type) plan_twitch(connector);
        }
        for (auto& [name, connector] : connectors) check_has_work(connector);
        for (auto& [name, connector] : connectors) index_rules(connector);
        review_rules(connectors, settings.manifest);
        return connectors;
    });
}

std::vector<std::string_view> connector_types() {
    std::vector<std::string_view> types;
    for (const Provider& provider : providers()) types.push_back(provider.type);
    types.insert(types.end(), shipped_source_types.begin(), shipped_source_types.end());
    types.insert(types.end(), {"exec", "program"});
    return types;
}

std::string connector_path(const Connector& connector) {
    return connector.provider ? "/v1/hooks/" + connector.name
                              : "/v1/connectors/" + connector.name + "/events";
}

}  // namespace reality::connectors
