#include "reality/bridge/tenants/connector_edit.hpp"

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/connectors/providers/hook.hpp"
#include "reality/platform/files.hpp"

namespace reality::bridge {
namespace {

bool is_hook_type(std::string_view type) {
    return connectors::find_provider(type) != nullptr;
}

bool is_named_by_another(const config::Settings& settings, const std::string& hook) {
    Json others = settings.connectors;
    others.as_object().erase(hook);
    const std::string text = compact_json(others) + compact_json(settings.actions);
    return text.find('"' + own_secret_file(hook) + '"') != std::string::npos ||
           text.find('/' + own_secret_file(hook) + '"') != std::string::npos;
}

}  // namespace

ConnectorEdit ConnectorEdit::of_entry(const config::Settings& settings, const std::string& name) {
    const Json& entry = settings.connectors[name];
    ConnectorEdit edit{name, std::string(entry["type"].text())};
    if (entry.find("rules")) edit.rules = entry["rules"];
    if (entry.find("replies")) edit.replies = entry["replies"];
    return edit;
}

ConnectorEdit ConnectorEdit::from_json(const Field& field) {
    if (!config::is_hook_name(field.key())) field.fail("is no connector's name");
    return {std::string(field.key()), field["type"].string(), field["rules"].json(), field["replies"].json(),
            field["secret"].optional_string()};
}

Json ConnectorEdit::json() const {
    JsonObject json{{"type", type}, {"rules", rules}, {"replies", replies}};
    json.set_present("secret", secret);
    return json;
}

void ConnectorEdit::apply_to(config::Settings& settings) const {
    JsonObject& entries = settings.connectors.as_object();
    if (type.empty() && is_hook_type(settings.connectors[name]["type"].text())) entries.erase(name);
    if (!entries.contains(name) && secret && is_hook_type(type))
        entries.set(name, JsonObject{{"type", type}, {"secretFile", own_secret_file(name)}});
    if (settings.connectors[name]["type"] != type) return;

    JsonObject& entry = entries.find(name)->as_object();
    entry.set("rules", rules);
    entry.set("replies", replies);
    if (replies == JsonObject()) entry.erase("replies");
}

bool ConnectorEdit::changes_secret(const config::Directory& directory, const config::Settings& before) const {
    const bool is_new = before.connectors.find(name) == nullptr;
    if (!secret || !is_hook_type(type) || (!is_new && !has_own_secret_file(before, name))) return false;
    const std::string file = own_secret_file(name);
    if (directory.has(file) && read_secret_file(directory.file(file)) == secret) return false;
    if (is_new ? directory.has(file) : is_named_by_another(before, name))
        throw Error(file + (is_new ? ": exists already; choose another name, or remove that file"
                                   : ": another connector or an action reads it too"));
    return true;
}

void ConnectorEdit::write_secret(const config::Directory& directory, const config::Settings& before) const {
    if (changes_secret(directory, before)) directory.write_secret(own_secret_file(name), secret.value());
}

void ConnectorEdit::tidy(const config::Directory& directory, const config::Settings& before) const {
    if (type.empty() && has_own_secret_file(before, name) && !is_named_by_another(before, name))
        remove_file(directory.file(own_secret_file(name)));
}

std::string own_secret_file(std::string_view hook) {
    return std::string(hook) + ".secret";
}

bool has_own_secret_file(const config::Settings& settings, std::string_view hook) {
    const Json& entry = settings.connectors[hook];
    return is_hook_type(entry["type"].text()) && entry["secretFile"] == own_secret_file(hook);
}

}  // namespace reality::bridge
