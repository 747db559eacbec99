#include "reality/connectors/settings/actions.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/connectors/settings/catalogue.hpp"
#include "reality/connectors/settings/connector.hpp"

namespace reality::connectors {
namespace {

// In the order of `Cause`.
constexpr auto cause_names =
    std::to_array<std::string_view>({"report", "accepted", "saved", "declined", "expired"});
constexpr std::size_t deed_bytes_max = 32 << 10;

const ValueDeclarations& read_cause(const Field& on, const Manifest& manifest, ActionRule& action) {
    on.required().allow_only(cause_names);
    const std::vector<Field> given = on.members();
    if (given.size() != 1) on.fail("expected exactly one of " + join(cause_names, ", "));
    const Field& subject = given.front();
    action.cause = static_cast<Cause>(std::ranges::find(cause_names, subject.key()) - cause_names.begin());
    action.subject = subject.string();
    const bool is_report = action.cause == Cause::report;
    if (is_report ? !manifest.reports.contains(action.subject) : !manifest.sources.contains(action.subject))
        subject.fail(in_quotes(action.subject) + " is no " + (is_report ? "report" : "signal") +
                     " that the game's manifest declares");
    return values_declared_for(is_report ? manifest.reports : manifest.values, action.subject);
}

void check_deed_texts(const Field& part, const ValueDeclarations& declared) {
    if (part.json().is_string()) check_placeholders(part, declared);
    if (!part.json().is_array() && !part.json().is_object()) return;
    for (const Field& inner : part.json().is_array() ? part.items() : part.members())
        check_deed_texts(inner, declared);
}

void check_publication(const Field& deed) {
    deed.required().allow_only({"topic", "payload", "retain"});
    const std::string& topic = deed["topic"].string(1, 1000);
    if (std::ranges::any_of(topic, [](unsigned char c) { return c == '+' || c == '#' || c < ' '; }))
        deed["topic"].expected("a topic such as rooms/{player}/lock, with no + or #");
    deed["retain"].boolean_or(false);

    const std::string_view payload = deed["payload"].required().json().text();
    const std::string frame = fill_in(payload, {});
    const std::string_view start = trim(frame).substr(0, 1);
    if (frame != payload && (start == "{" || start == "["))
        deed["payload"].fail("is JSON inside a string, which a value could break; write it as an object");
}

void check_letter(const Field& deed) {
    deed.required().allow_only({"subject", "text"});
    if (deed["subject"].string(1, 200).find_first_of("\r\n") != std::string::npos)
        deed["subject"].fail("must be one line");
    deed["text"].string(1);
}

void check_channel_deed(const Field& deed, Cause cause) {
    deed.required().allow_only({"say", "redemption"});
    if (deed.object().empty()) deed.fail("needs say or redemption");
    if (deed["say"]) deed["say"].string(1, twitch_message_length_max);
    if (!deed["redemption"]) return;
    deed["redemption"].one_of({verdicts::fulfil, verdicts::refund});
    if (cause == Cause::report) deed["redemption"].fail("a report has no redemption behind it");
}

Connector& named_target(const Field& field, Cause cause, Connectors& connectors) {
    const Field name = field["connector"];
    const auto found = connectors.find(name.string());
    if (found == connectors.end() || found->second.type == webhook_target_type)
        name.fail("there is no connector " + in_quotes(name.string()));
    Connector& target = found->second;
    if (target.type == "mqtt") {
        check_publication(field["do"]);
    } else if (target.type == "email") {
        if (!target.remote && !target.entry.find("smtp"))
            name.fail(in_quotes(target.name) + " has no smtp section, so it cannot write mail");
        check_letter(field["do"]);
    } else if (target.type == twitch_live_type) {
        check_channel_deed(field["do"], cause);
    } else if (target.type != "exec" && target.type != "program") {
        name.fail("a connector of type " + target.type +
                  " cannot act; mqtt, email, twitch-live, exec and program can");
    }
    return target;
}

// Actions with the same webhook share one child, which is named after the first.
Connector& webhook_target(const Field& field, Connectors& connectors) {
    if (field["do"]) field["do"].fail("has no meaning for a webhook, whose body is always the same");
    read_options(field["webhook"], connector_options(webhook_target_type), "");
    Json entry = field["webhook"].object();
    entry.as_object().set("type", webhook_target_type);
    entry.as_object().set("actions", true);
    for (auto& [name, connector] : connectors) {
        if (connector.entry == entry) return connector;
    }
    const std::string name(field.key());
    if (connectors.contains(name)) field.fail("a connector has this name too; rename one of them");
    return connectors[name] = {.name = name, .type = std::string(webhook_target_type), .entry = entry};
}

std::string as_topic_level(std::string_view value) {
    std::string level;
    for (const char c : value) {
        const bool is_special = std::string_view("/+#$%").find(c) != std::string_view::npos;
        level += is_special ? "%" + to_upper(to_hex({&c, 1})) : std::string(1, c);
    }
    return level;
}

Json fill_in_texts(Json part, const Placeholders& known) {
    if (part.is_string()) return fill_in_as_json(part.as_string(), known);
    if (part.is_array()) {
        for (Json& item : part.as_array()) item = fill_in_texts(std::move(item), known);
    } else if (part.is_object()) {
        JsonObject filled;
        for (const auto& [key, member] : part.as_object()) filled.set(key, fill_in_texts(member, known));
        return filled;
    }
    return part;
}

}  // namespace

std::string_view cause_name(Cause cause) {
    return cause_names.at(static_cast<std::size_t>(cause));
}

std::int64_t default_action_ttl_ms(std::string_view connector_type) {
    return connector_type == "mqtt" || connector_type == twitch_live_type ? 60'000 : day_ms;
}

void add_actions(Connectors& connectors, const config::Settings& settings) {
    for (const Field& field : Field(settings.actions, "actions").members()) {
        if (!config::is_hook_name(field.key()))
            field.fail("an action's name has 1 to 64 letters, digits, _ or -");
        field.allow_only({"on", "connector", "webhook", "do", "ttlMs"});
        if (!field["connector"] == !field["webhook"]) field.fail("needs either a connector or a webhook");
        ActionRule action{.name = std::string(field.key()), .deed = field.json()["do"]};
        const ValueDeclarations& declared = read_cause(field["on"], settings.manifest, action);
        if (exact_json(action.deed).size() > deed_bytes_max) field["do"].fail("has more than 32 KiB");
        if (field["do"]) check_deed_texts(field["do"], declared);

        Connector& target = field["webhook"] ? webhook_target(field, connectors)
                                             : named_target(field, action.cause, connectors);
        action.target = target.name;
        action.ttl_ms =
            field["ttlMs"].optional_integer(100, 365 * day_ms).value_or(default_action_ttl_ms(target.type));
        target.actions.push_back(std::move(action));
    }
    for (auto& [name, connector] : connectors) {
        if (!connector.actions.empty()) connector.entry.as_object().set("actions", true);
    }
}

Json fill_in_deed(const Json& deed, std::string_view connector_type, const Placeholders& known) {
    if (connector_type == "email")
        return JsonObject{{"subject", fill_in(deed["subject"].text(), known)},
                          {"text", fill_in(deed["text"].text(), known)}};
    if (connector_type == twitch_live_type) return JsonObject{{"say", fill_in(deed["say"].text(), known)}};
    Json filled = fill_in_texts(deed, known);
    if (connector_type == "mqtt")
        filled.as_object().set("topic", fill_in(deed["topic"].text(), known, as_topic_level));
    return filled;
}

}  // namespace reality::connectors
