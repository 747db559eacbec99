#include <algorithm>

#include "reality/bridge/api/trial.hpp"
#include "reality/bridge/commands/commands.hpp"
#include "reality/bridge/commands/daemon.hpp"
#include "reality/bridge/tenants/connector_edit.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/connectors/settings/catalogue.hpp"
#include "reality/connectors/settings/shipped.hpp"
#include "reality/platform/files.hpp"

namespace reality::bridge {
namespace {

std::string connector_url(const config::Settings& settings, const connectors::Connector& connector) {
    if (!connector.hook.public_url.empty()) return connector.hook.public_url;
    return settings.public_url.value_or("https://<this bridge>") + connectors::connector_path(connector);
}

JsonArray rules_from_flags(const Arguments& arguments) {
    if (!arguments.has("--signal")) {
        if (arguments.has("--kind") || arguments.has("--words") || arguments.has("--to"))
            throw UsageError("--kind, --words and --to make a rule, which needs --signal");
        return {};
    }
    JsonObject rule;
    rule.set_present("kind", arguments.find("--kind"));
    if (arguments.has("--words")) rule.set("words", Json::array_of(arguments.list("--words")));
    const std::string to = arguments.find("--to").value_or("sender");
    if (to != "sender")
        rule.set("to",
                 to == "everyone" ? Json(to) : JsonObject{{to.starts_with('/') ? "pointer" : "player", to}});
    rule.set("signal", arguments.text("--signal"));
    return {Json(std::move(rule))};
}

JsonObject entry_from_flags(const Arguments& arguments, bool is_hook) {
    JsonObject entry{{"type", arguments.text("TYPE")}};
    if (const auto path = arguments.find("--from")) {
        const Json written = read_json_file(*path, config::Directory::config_bytes_max);
        naming_source(*path, [&] {
            if (Field(written)["type"]) Field(written)["type"].one_of({arguments.text("TYPE")});
            for (const auto& [key, value] : Field(written).object()) entry.set(key, value);
        });
    }
    entry.set_present("secretFile", arguments.find("--secret-file"));
    entry.set_present("secretEnv", arguments.find("--secret-env"));
    if (is_hook && !entry.contains("secretFile") && !entry.contains("secretEnv"))
        entry.set("secretFile", own_secret_file(arguments.text("NAME")));
    if (arguments.has("--command")) {
        auto words = split(arguments.text("--command"), ' ');
        std::erase(words, "");
        entry.set("command", Json::array_of(words));
    }
    const bool needs_command = !is_hook && !connectors::is_shipped_source(arguments.text("TYPE"));
    if (arguments.has("--remote") || (needs_command && !entry.contains("command"))) entry.set("remote", true);
    if (const auto text = arguments.find("--options")) {
        const auto options = try_parse_json(*text);
        if (!options || !options->is_object()) throw UsageError("--options: expected a JSON object");
        if (needs_command) {
            entry.set("options", *options);
        } else {
            for (const auto& [key, value] : options->as_object()) entry.set(key, value);
        }
    }
    JsonArray rules = rules_from_flags(arguments);
    if (!rules.empty() && entry.contains("rules")) throw UsageError("--signal: the entry has rules already");
    if (!entry.contains("rules")) entry.set("rules", std::move(rules));
    return entry;
}

void explain_added(const config::Directory& directory, const config::Settings& settings,
                   const connectors::Connector& connector, const std::string& made_secret) {
    print_done("added the " + connector.type + " connector " + connector.name + " to " +
               directory.file(config::Directory::config_name));
    if (connector.provider) {
        print_line("   URL: " + connector_url(settings, connector));
        if (!made_secret.empty() && connector.provider->takes_our_secret)
            print_line("   Secret: in " + made_secret);
        print_line("   " + std::string(connector.provider->set_up));
        if (!made_secret.empty() && !connector.provider->takes_our_secret)
            print_warning(made_secret + " holds a stand-in; overwrite it with the one from " +
                          connector.type);
    } else if (connector.remote) {
        print_line("   It runs elsewhere, and posts to " + connector_url(settings, connector));
        print_line("   Its token: reality-bridge grant --connector=" + connector.name);
    }
    if (connector.connects_accounts())
        print_line("   Connect a channel with: reality-bridge connector login " + connector.name);
    for (const std::string& mistake : connector.mistakes) print_warning(mistake);
    if (connector.rules.empty())
        print_warning("it sends nothing until it has rules; add them under connectors." + connector.name +
                      ".rules");
    print_line(is_daemon_running(directory)
                   ? "   The running bridge has it now. After an edit, run reality-bridge reload."
                   : "   It takes effect when the bridge starts.");
}

// Hooks and demo webhooks share their paths. `init` chose the webhook's name, so that one gives way.
std::string rename_demo_webhook(config::Settings& settings, const std::string& name) {
    constexpr std::size_t stem_length_max = 50;
    const std::string stem = name.substr(0, stem_length_max) + "-demo";
    std::string fresh = stem;
    for (int number = 2; settings.webhooks.contains(fresh) || settings.connectors.find(fresh); ++number)
        fresh = stem + std::to_string(number);
    auto hook = settings.webhooks.extract(name);
    hook.key() = fresh;
    settings.webhooks.insert(std::move(hook));
    return fresh;
}

int run_connector_add(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    const std::string& name = arguments.text("NAME");
    if (!config::is_hook_name(name))
        throw Error(in_quotes(name) + ": a connector's name has 1 to 64 letters, digits, _ or -");
    const connectors::Provider* provider = connectors::find_provider(arguments.text("TYPE"));
    const bool is_hook = provider != nullptr;
    const JsonObject entry = entry_from_flags(arguments, is_hook);
    const std::string secret_name = own_secret_file(name);
    const bool makes_secret = is_hook && !arguments.has("--secret-file") &&
                              Json(entry)["secretFile"] == secret_name && !directory.has(secret_name);
    config::Settings settings;
    connectors::Connectors added;
    std::optional<std::string> demo_name;
    try {
        change_settings(directory, [&](config::Settings& current) {
            if (current.connectors.find(name))
                throw Error(directory.file(config::Directory::config_name) + ": connectors." + name +
                            " exists; edit it there");
            if (arguments.has("--public-url")) current.public_url = arguments.text("--public-url");
            if (is_hook && current.webhooks.contains(name)) demo_name = rename_demo_webhook(current, name);
            current.connectors.as_object().set(name, entry);
            if (makes_secret) directory.write_secret(secret_name, provider->make_secret());
            // Only the new entry's secret is read: another's may be in a variable that only the daemon has.
            settings = config::read_settings(config::settings_json(current));
            settings.connectors = JsonObject{{name, entry}};
            added = connectors::read_connectors(directory, settings);
        });
    } catch (const Error&) {
        if (makes_secret) remove_file(directory.file(secret_name));
        throw;
    }
    explain_added(directory, settings, added.at(name), makes_secret ? directory.file(secret_name) : "");
    if (demo_name)
        print_warning("the demo webhook " + name + " has moved to /v1/hooks/" + *demo_name +
                      ", with the same secret");
    return exit_done;
}

void print_live_state(const Json& live) {
    std::vector<std::string> facts;
    if (live.find("state"))
        facts.push_back(std::string(live["state"].text()) + ", " + compact_json(live["restarts"]) +
                        " restart(s)");
    for (const auto& [outcome, count] : live["outcomes"].as_object())
        facts.push_back(compact_json(count) + " " + outcome);
    print_line("   " + (facts.empty() ? "no event since the bridge started" : join(facts, ", ")));
    if (live.find("lastError")) print_line("   last error: " + in_quotes(live["lastError"].text()));
}

int run_connector_history(const Arguments& arguments) {
    const std::string name = arguments.find("NAME").value_or("");
    if (!name.empty() && !config::is_hook_name(name))
        throw Error(in_quotes(name) + " is no connector's name");
    const std::string query =
        "?connector=" + name + "&limit=" + std::to_string(arguments.integer("--limit", 1, 1000));
    JsonArray events =
        call_bridge(config::Directory(arguments.text("--dir")), "GET", "/v1/admin/history" + query)["events"]
            .as_array();
    if (events.empty()) print_line("No event yet.");
    std::ranges::reverse(events);
    for (const Json& event : events) {
        std::string line = to_rfc3339(event["at"].integer().value_or(0));
        for (const char* member : {"connector", "outcome", "signal", "playerId"}) {
            if (event.find(member)) line.append("  ").append(event[member].text());
        }
        print_line(event["kind"].text().empty()
                       ? line
                       : line.append("  kind ").append(in_quotes(event["kind"].text())));
    }
    return exit_done;
}

int run_connector_test(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    const config::Settings settings = directory.read_settings();
    const connectors::Connectors connectors =
        connectors::read_connectors(directory, settings, connectors::Needs::rules_only);
    const auto found = connectors.find(arguments.text("NAME"));
    if (found == connectors.end())
        throw Error("there is no connector " + in_quotes(arguments.text("NAME")) +
                    "; `reality-bridge connector list` names them");

    const std::string& path = arguments.text("FILE");
    const std::string text = read_text_file(path, settings.limits.hook_bytes);
    const Trial trial =
        naming_source(path, [&] { return try_sample(found->second, text, arguments.find("--kind")); });
    if (const auto& event = trial.event) {
        print_line("   kind " + in_quotes(event->kind) + ", sender " + in_quotes(event->sender) + ", text " +
                   in_quotes(event->text));
        if (event->kind.empty() && found->second.provider)
            print_warning("the provider sends the kind in a header; give it with --kind");
    }
    for (const Trial::Step& step : trial.steps) {
        switch (step.tone) {
            case Trial::Step::Tone::note: print_line("   " + step.sentence); break;
            case Trial::Step::Tone::effect: print_done(step.sentence); break;
            case Trial::Step::Tone::warning: print_warning(step.sentence); break;
        }
    }
    return exit_done;
}

int run_connector_options(const Arguments& arguments) {
    const auto types = connectors::connector_types();
    if (std::ranges::count(types, arguments.text("TYPE")) == 0)
        throw UsageError("TYPE: expected one of " + join(types, ", "));
    print_line(options_reference(connectors::entry_options(arguments.text("TYPE"))));
    return exit_done;
}

Command connector_add_command() {
    return {
        .name = "add",
        .summary = "Add a connector to config.json, and say what to give its provider",
        .examples =
            {"reality-bridge connector add github repo --signal=hook.bell --kind=release --to=everyone",
             "reality-bridge connector add exec sensor --command=./sensor.py --signal=hook.door --to=room1",
             R"(reality-bridge connector add telnet pump --options='{"port": 2323}')"},
        .options = {{.name = "TYPE", .help = join(connectors::connector_types(), ", "), .required = true},
                    {.name = "NAME", .help = "Yours to choose; it enters the URL", .required = true},
                    directory_option(),
                    {"--from", "FILE", "An entry to start from, with its options, rules and replies"},
                    {"--signal", "SIGNAL", "Make a first rule, which sends this signal"},
                    {"--kind", "KIND", "… for events of this kind"},
                    {"--words", "A,B", "… whose text holds all these words"},
                    {"--to", "WHOM",
                     "… to the sender, everyone, a player's name, or the player at a /pointer"},
                    {"--secret-file", "FILE", "The hook's secret (default: NAME.secret, made for you)"},
                    {"--secret-env", "VARIABLE", "The hook's secret, from the environment"},
                    {"--public-url", "URL", "Where providers reach this bridge; sets publicUrl"},
                    {"--command", "WORDS", "The source's program and arguments, split at spaces"},
                    {"--options", "JSON", "The source's own settings, as `connector options` lists them"},
                    {"--remote", "",
                     "The source runs elsewhere (as an exec or program without --command does)"}},
        .run = run_connector_add};
}

}  // namespace

int list_connectors(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    const config::Settings settings = directory.read_settings();
    const connectors::Connectors connectors =
        connectors::read_connectors(directory, settings, connectors::Needs::rules_only);
    if (connectors.empty()) print_line("No connector yet; see `reality-bridge connector add --help`.");
    const Json running = is_daemon_running(directory)
                             ? call_bridge(directory, "GET", "/v1/admin/connectors")["connectors"]
                             : Json(JsonArray());
    for (const auto& [name, connector] : connectors) {
        const std::string where = connector.provider != nullptr || connector.remote
                                      ? connector_url(settings, connector)
                                      : join(connector.command, " ");
        print_line(
            join(std::array{name, connector.type, std::to_string(connector.rules.size()) + " rule(s)", where},
                 "  "));
        for (const Json& live : running.as_array()) {
            if (live["name"] == name && live["type"] == connector.type) print_live_state(live);
        }
    }
    return exit_done;
}

Command connector_command() {
    const Command list{.name = "list",
                       .summary = "List the connectors, with their state and counts while the bridge runs",
                       .examples = {"reality-bridge connector list"},
                       .options = {directory_option()},
                       .run = list_connectors};
    const Command history{.name = "history",
                          .summary = "Show what became of the latest events, and why",
                          .examples = {"reality-bridge connector history repo --limit=100"},
                          .options = {{.name = "NAME", .help = "Only this connector's"},
                                      directory_option(),
                                      {"--limit", "N", "How many", "20"}},
                          .run = run_connector_history};
    const Command test{.name = "test",
                       .summary = "Show which rule a sample would hit; nothing is sent",
                       .examples = {"reality-bridge connector test repo payload.json --kind=release"},
                       .options = {{.name = "NAME", .help = "The connector", .required = true},
                                   {.name = "FILE",
                                    .help = "A body as its provider sends it, or a source's event",
                                    .required = true},
                                   directory_option(),
                                   {"--kind", "KIND", "The event's kind, where a header would give it"}},
                       .run = run_connector_test};
    const Command options{.name = "options",
                          .summary = "List the options of a type, with their bounds and defaults",
                          .examples = {"reality-bridge connector options mqtt"},
                          .options = {{.name = "TYPE", .help = "As for add", .required = true}},
                          .run = run_connector_options};
    std::vector<Command> subcommands{connector_add_command(), options, list, history, test};
    std::ranges::move(account_commands(), std::back_inserter(subcommands));
    return {.name = "connector",
            .summary = "Add, list and try the connectors that turn outside events into signals",
            .examples = {"reality-bridge connector add github repo", "reality-bridge connector list"},
            .subcommands = std::move(subcommands)};
}

}  // namespace reality::bridge
