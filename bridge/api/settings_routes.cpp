#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/service.hpp"
#include "reality/bridge/api/trial.hpp"
#include "reality/bridge/cluster/shared_settings.hpp"
#include "reality/bridge/ledger/rulings.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/platform/system.hpp"

// Reading, trying and editing the connectors' rules, replies and hooks.
namespace reality::bridge {
namespace {

constexpr std::size_t rules_depth_max = 64;

/// It holds no command, path or secret.
JsonObject editable_connectors(const config::Settings& settings) {
    JsonObject editable;
    for (const auto& [name, entry] : settings.connectors.as_object()) {
        Json json = ConnectorEdit::of_entry(settings, name).json();
        json.as_object().set("takesSecret", has_own_secret_file(settings, name));
        editable.set(name, std::move(json));
    }
    return editable;
}

std::string version_of(const config::Settings& settings) {
    return sha256_hex(exact_json(JsonArray{settings.revision, settings.manifest.hash,
                                           editable_connectors(settings)}))
        .substr(0, 16);
}

JsonArray providers_json() {
    JsonArray list;
    for (const connectors::Provider& provider : connectors::providers())
        list.emplace_back(JsonObject{{"type", provider.type},
                                     {"setUp", provider.set_up},
                                     {"takesOurSecret", provider.takes_our_secret}});
    return list;
}

Task<Response> get_settings(const Call& call) {
    JsonObject body;
    body.set("version", version_of(call.settings()));
    body.set("manifest", call.settings().manifest.document);
    body.set("manifestHash", call.settings().manifest.hash);
    body.set("connectors", editable_connectors(call.settings()));
    body.set("providers", providers_json());
    body.set_present("publicUrl", call.settings().public_url);
    // A rule may hold an id with more digits than a double has.
    Response response{.status = 200, .content_type = "application/json", .body = exact_json(body)};
    co_return response;
}

/// Turns an `Error` into a refusal, without the directory's path.
template <typename Step>
auto judging_settings(const Call& call, Step step) try {
    return step();
} catch (const Error& error) {
    std::string_view cause = error.what();
    const std::string file = call.tenant.directory.file(config::Directory::config_name) + ": ";
    if (cause.starts_with(file)) cause.remove_prefix(file.size());
    throw Refusal(problems::configuration, {{"message", cause}});
}

ConnectorEdit edit_of_named(const Call& call) {
    const std::string name(call.argument);
    if (!call.settings().connectors.find(name))
        throw Refusal(problems::unknown_connector,
                      {{"message", "config.json has no connector of this name."}});
    return ConnectorEdit::of_entry(call.settings(), name);
}

void take_rules(const Field& body, ConnectorEdit& edit) {
    if (body["rules"]) edit.rules = body["rules"].json();
    if (body["replies"]) edit.replies = body["replies"].object();
}

void take_secret(const Field& secret, ConnectorEdit& edit) {
    if (!secret.json().is_string()) secret.fail("expected a string");
    edit.secret = trim(secret.string());
    naming_source(secret.path(), [&] { connectors::find_provider(edit.type)->check_secret(*edit.secret); });
}

connectors::Connectors connectors_after(const Call& call, const ConnectorEdit& edit) {
    config::Settings settings = call.settings();
    edit.apply_to(settings);
    return connectors::read_connectors(call.tenant.directory, settings, connectors::Needs::rules_only);
}

void refuse_new_mistakes(const connectors::Connectors& before, const connectors::Connectors& after) {
    for (const auto& [name, connector] : after) {
        const auto earlier = before.find(name);
        for (const std::string& mistake : connector.mistakes) {
            if (earlier == before.end() || std::ranges::count(earlier->second.mistakes, mistake) == 0)
                throw Error(mistake);
        }
    }
}

/// config.json as the edit would leave it. Refuses whatever would keep it from coming into force.
Json checked_document(const Call& call, const ConnectorEdit& edit) {
    const config::Directory& directory = call.tenant.directory;
    if (exact_json(config::settings_json(read_tenant(directory).settings)) !=
        exact_json(config::settings_json(call.settings()))) {
        throw Refusal(
            problems::settings_changed,
            {{"message", "config.json has changes that are not in force. Run reality-bridge reload first."}});
    }
    refuse_new_mistakes(call.connectors(), connectors_after(call, edit));
    edit.changes_secret(directory, call.settings());
    Json document = directory.edited_document([&](config::Settings& settings) {
        edit.apply_to(settings);
        if (!call.runtime.store.is_shared()) return;
        settings.shared_connectors.set(edit.name, to_hex(random_bytes(8)));
        ++settings.revision;
    });
    directory.check_size(document);
    return document;
}

// The store decides between instances that edit at once. If this one dies afterwards, it takes the edit from
// there as the others do.
Task<bool> share_edit(const Call& call, const ConnectorEdit& edit, const Json& document) {
    const config::Settings settings = config::read_settings(document);
    const SharedSettings offer = sealed_settings(call.tenant.directory, settings, &edit);
    const auto stored = co_await call.runtime.store.write([&](Tables& tables) {
        tables.cluster()->offer_settings(settings.tenant(), offer);
        return tables.cluster()->find_settings(settings.tenant(), settings.revision);
    });
    if (stored.value().digest != offer.digest) throw Refusal(problems::settings_changed);
    co_return true;
}

Task<Response> commit_edit(const Call& call, ConnectorEdit edit, std::string version) {
    const config::Directory& directory = call.tenant.directory;
    const auto lock = judging_settings(
        call, [&] { return FileLock::try_take(directory.file(config::Directory::editing_lock_name)); });
    if (!lock || version != version_of(call.settings())) throw Refusal(problems::settings_changed);
    const Json document = judging_settings(call, [&] { return checked_document(call, edit); });
    if (call.runtime.store.is_shared()) co_await share_edit(call, edit, document);

    judging_settings(call, [&] {
        edit.write_secret(directory, call.settings());
        directory.write_document(document);
        edit.tidy(directory, call.settings());
        if (const auto failure = call.service.reload(call.tenant)) throw Error(*failure);
    });
    JsonObject answer;
    answer.set("connector", edit.name);
    call.runtime.log.info("config.edited", answer);
    answer.set("version", version_of(call.tenant.settings()));
    const auto edited = call.tenant.connectors().find(edit.name);
    answer.set("warnings", edited == call.tenant.connectors().end()
                               ? JsonArray()
                               : Json::array_of(edited->second.warnings));
    co_return json_response(200, answer);
}

Task<Response> post_new_hook(const Call& call) {
    const Json body = call.body(rules_depth_max);
    ConnectorEdit edit;
    std::string version = reading_body([&] {
        const Field given(body);
        given.allow_only({"version", "name", "type", "secret", "rules", "replies"});
        edit = {given["name"].string(), given["type"].string()};
        if (!config::is_hook_name(edit.name)) given["name"].expected("1 to 64 letters, digits, _ or -");
        if (!connectors::find_provider(edit.type))
            given["type"].fail("is no hook's; a source is added with reality-bridge connector add");
        take_secret(given["secret"].required(), edit);
        take_rules(given, edit);
        return given["version"].string();
    });
    if (call.connectors().contains(edit.name) || call.settings().webhooks.contains(edit.name))
        throw Refusal(problems::name_taken, {{"message", "A connector or a demo webhook has this name."}});
    return commit_edit(call, std::move(edit), std::move(version));
}

Task<Response> post_edit(const Call& call) {
    ConnectorEdit edit = edit_of_named(call);
    const Json body = call.body(rules_depth_max);
    std::string version = reading_body([&] {
        const Field given(body);
        given.allow_only({"version", "secret", "rules", "replies"});
        take_rules(given, edit);
        if (given["secret"] && !has_own_secret_file(call.settings(), edit.name))
            given["secret"].fail("can be set only for a hook that keeps it in " + own_secret_file(edit.name));
        if (given["secret"]) take_secret(given["secret"], edit);
        return given["version"].string();
    });
    return commit_edit(call, std::move(edit), std::move(version));
}

Task<Response> delete_hook(const Call& call) {
    const ConnectorEdit present = edit_of_named(call);
    if (!connectors::find_provider(present.type))
        throw Refusal(problems::unknown_connector,
                      {{"message", "This is a source, which only config.json can remove."}});
    return commit_edit(call, {present.name}, call.request.parameter("version"));
}

Json trial_json(const connectors::Connector& connector, const Trial& trial) {
    JsonObject json;
    JsonArray steps;
    if (const auto& event = trial.event) {
        json.set("event",
                 JsonObject{{"kind", event->kind}, {"sender", event->sender}, {"text", event->text}});
        if (event->kind.empty() && connector.provider != nullptr)
            steps.emplace_back("the provider sends the kind in a header; give it beside the sample");
    }
    for (const Trial::Step& step : trial.steps) steps.emplace_back(step.sentence);
    json.set("steps", std::move(steps));
    json.set_present("signal", trial.signal);
    return json;
}

Task<Response> post_trial(const Call& call) {
    const connectors::Connector* connector = &call.named_connector();
    const Json body = call.body(rules_depth_max);
    connectors::Connectors drafted;
    if (body.find("rules") != nullptr || body.find("replies") != nullptr) {
        ConnectorEdit edit = edit_of_named(call);
        reading_body([&] { take_rules(Field(body), edit); });
        drafted = judging_settings(call, [&] { return connectors_after(call, edit); });
        connector = &drafted.at(edit.name);
    }
    const Trial trial = co_await call.read([&](const Ledger& ledger) {
        const FindPlayer find_player = [&](const connectors::Rule& rule, const Event& event) {
            const auto player = player_for(ledger, Arrival(*connector, event), rule);
            return player ? std::optional(name_or_id(player)) : std::nullopt;
        };
        return reading_body([&] {
            auto kind = Field(body)["kind"].optional_string();
            if (kind == "") kind.reset();
            const std::string& sample = Field(body)["sample"].string();
            return naming_source("sample", [&] { return try_sample(*connector, sample, kind, find_player); });
        });
    });
    co_return json_response(200, trial_json(*connector, trial));
}

}  // namespace

Routes settings_routes() {
    constexpr auto large = &config::Limits::hook_bytes;
    return {
        {"GET", "/v1/admin/settings", Caller::the_operator, get_settings},
        {"POST", "/v1/admin/connectors", Caller::the_operator, post_new_hook, Route::First::nothing, large},
        {"POST", "/v1/admin/connectors/{name}", Caller::the_operator, post_edit, Route::First::nothing,
         large},
        {"DELETE", "/v1/admin/connectors/{name}", Caller::the_operator, delete_hook},
        {"POST", "/v1/admin/connectors/{name}/try", Caller::the_operator, post_trial, Route::First::nothing,
         large}};
}

}  // namespace reality::bridge
