#include <algorithm>
#include <set>

#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/tokens/connector_token.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"

namespace reality {
namespace {

Manifest read_manifest_file(const std::string& path) {
    constexpr std::size_t manifest_bytes_max = 4 << 20;
    const Json document = read_json_file(path, manifest_bytes_max);
    return naming_source(path, [&] {
        if (document.find("rooms"))
            throw Error("is a game; `reality-game manifest --game=FILE` prints its manifest");
        return read_manifest(Field(document));
    });
}

// A grant with the tenant's own names filled in, that lasts `days`.
Grant grant_for(const Settings& settings, std::int64_t days) {
    return {.game_id = settings.manifest.game_id,
            .audience = settings.audience,
            .tenant_id = settings.tenant_id,
            .expires_at_ms = wall_clock_ms() + days * day_ms};
}

std::vector<std::string> signals_of(const Manifest& manifest, std::string_view source) {
    std::vector<std::string> signals;
    for (const auto& [signal, its_source] : manifest.sources) {
        if (its_source == source) signals.push_back(signal);
    }
    return signals;
}

std::set<std::string> sources_of(const Manifest& manifest) {
    std::set<std::string> sources;
    for (const auto& [signal, source] : manifest.sources) sources.insert(source);
    return sources;
}

void add_demo_webhooks(Settings& settings, const SigningKey& root, std::int64_t days) {
    for (const std::string& source : sources_of(settings.manifest)) {
        if (!is_hook_name(source)) {
            print_warning("the source " + source +
                          " gets no demo webhook: a webhook's name has up to 64 letters, digits, _ or -");
            continue;
        }
        Grant grant = grant_for(settings, days);
        grant.connector = "webhook-" + source;
        grant.sources = {source};
        grant.signals = signals_of(settings.manifest, source);
        grant.may_pair = true;
        DemoWebhook hook{.secret = random_secret(), .source = source, .token = mint_token(grant, root)};
        for (const std::string& signal : grant.signals) {
            // Existing senders know an event by what is left after the source's length and a dot.
            const std::string event =
                signal.size() > source.size() + 1 ? signal.substr(source.size() + 1) : signal;
            if (!hook.signals.emplace(event, signal).second) hook.signals.emplace(signal, signal);
        }
        settings.webhooks.emplace(source, std::move(hook));
    }
}

Settings settings_from_flags(const Arguments& arguments) {
    Settings settings{.manifest = read_manifest_file(arguments.text("--manifest")),
                      .audience = arguments.text("--audience"),
                      .origins = arguments.list("--origin"),
                      .event_key = EventKey::generate(),
                      .store = arguments.find("--store"),
                      .tenant_id = arguments.find("--tenant"),
                      .environment = arguments.find("--environment"),
                      .hosts = arguments.list("--hosts")};
    if (settings.store) check_store_name(*settings.store);
    if (settings.store == "sqlite") settings.store = "sqlite:bridge.sqlite";
    if (arguments.has("--signal-version") && arguments.integer("--signal-version", 1, 2) == 2)
        settings.signal_version = 2;
    return settings;
}

constexpr std::int64_t token_days_max = 36'500;

int run_init(const Arguments& arguments) {
    const Directory directory(arguments.text("--dir"));
    if (!arguments.has("--manifest")) throw Error("no manifest; name the game's with --manifest=FILE");
    if (directory.has(Directory::config_name) && !arguments.has("--force")) {
        throw Error(directory.file(Directory::config_name) +
                    ": exists; --force replaces it and all its keys, which voids every token");
    }

    Settings settings = settings_from_flags(arguments);
    const SigningKey root = SigningKey::generate();
    const std::string admin_token = random_secret();
    settings.root_public_key = root.public_key();
    settings.admin_token_hash = sha256_hex(admin_token);
    if (!arguments.has("--no-demo-webhooks"))
        add_demo_webhooks(settings, root, arguments.integer("--demo-days", 0, token_days_max));
    const Json document = settings_json(settings);
    const Settings checked = read_settings(document);

    // The settings come last, so that a run that is cut short can simply be repeated.
    directory.write_secret(Directory::root_key_name, root_key_text(root));
    directory.write_secret(Directory::admin_token_name, admin_token);
    directory.write_document(document);

    print_done("wrote " + directory.file(Directory::config_name) + ", " +
               directory.file(Directory::root_key_name) + " and " +
               directory.file(Directory::admin_token_name));
    std::vector<std::string> routes;
    for (const auto& [name, hook] : settings.webhooks) routes.push_back("/v1/hooks/" + name);
    print_line(routes.empty() ? "   no demo webhook" : "   demo webhooks: " + join(routes, ", "));
    for (const std::string& warning : checked.warnings) print_warning(warning);
    return exit_done;
}

std::vector<std::string> granted_signals(const Arguments& arguments, const Manifest& manifest,
                                         const std::string& source) {
    std::vector<std::string> declared = signals_of(manifest, source);
    if (declared.empty())
        throw Error("--source: the manifest has no source " + in_quotes(source) + "; it has " +
                    join(sources_of(manifest), ", "));
    if (!arguments.has("--signals")) return declared;
    for (const std::string& signal : arguments.list("--signals")) {
        if (std::ranges::count(declared, signal) == 0) {
            throw Error("--signals: the source " + source + " has no signal " + in_quotes(signal) +
                        "; it has " + join(declared, ", "));
        }
    }
    return arguments.list("--signals");
}

int run_grant(const Arguments& arguments) {
    const Directory directory(arguments.text("--dir"));
    const Settings settings = directory.read_settings();
    const SigningKey root = directory.read_root_key(settings);
    Grant grant = grant_for(settings, arguments.integer("--days", 0, token_days_max));
    grant.connector = arguments.text("--connector");
    grant.may_pair = arguments.has("--pair");
    if (arguments.text("--players") != "any") grant.players = arguments.list("--players");
    if (const auto source = arguments.find("--source")) {
        grant.sources = {*source};
        grant.signals = granted_signals(arguments, settings.manifest, *source);
    } else if (settings.connectors.find(grant.connector) &&
               !find_provider(settings.connectors[grant.connector]["type"].text())) {
        grant.may_hand_over = true;
    } else if (!grant.may_pair || arguments.has("--signals")) {
        throw Error(
            "this token could send nothing; name a source of config.json with --connector, or give --source, "
            "one of " +
            join(sources_of(settings.manifest), ", "));
    }
    const std::string token = mint_token(grant, root);
    constexpr std::int64_t other_headers_bytes = 512;
    if (std::ssize(token) + other_headers_bytes > settings.limits.header_bytes) {
        throw Error("the token has " + std::to_string(token.size()) +
                    " characters, too many for limits.headerBytes; name fewer players or signals");
    }
    print_line(token);
    return exit_done;
}

}  // namespace

Command init_command() {
    return {.name = "init",
            .summary = "Make a bridge's directory for one game: settings, keys and the operator token",
            .examples = {"reality-bridge init --manifest=reality-manifest.json",
                         "reality-bridge init --manifest=m.json --dir=/var/lib/bridge "
                         "--origin=https://game.example --no-demo-webhooks"},
            .options = {directory_option(),
                        {"--manifest", "FILE", "The game's reality manifest"},
                        {"--audience", "NAME", "The bridge's name in tokens", Settings().audience},
                        {"--origin", "A,B", "Origins of the game's pages",
                         "http://127.0.0.1:5173,http://localhost:5173"},
                        {"--no-demo-webhooks", "", "Make no webhook for the manifest's sources"},
                        {"--demo-days", "N", "Life of the demo webhooks' tokens", "30"},
                        {"--store", "STORE", "sqlite, or sqlite:FILE"},
                        {"--tenant", "ID", "Names this directory among others that one daemon serves"},
                        {"--environment", "NAME", "prod, staging or dev"},
                        {"--hosts", "A,B", "Host names that choose this tenant"},
                        {"--signal-version", "N", "2 binds each signal to its tenant, origin and link"},
                        {"--force", "", "Replace the settings and all keys; the store stays"}},
            .run = run_init};
}

Command grant_command() {
    return {
        .name = "grant",
        .summary = "Print a token that lets a connector propose signals",
        .examples =
            {"reality-bridge grant --connector=mailbox --source=mail --pair > mailbox.token",
             "reality-bridge grant --source=hook --signals=hook.bell --players=p-0123456789abcdef --days=1"},
        .options = {directory_option(),
                    {"--connector", "NAME",
                     "A label; without --source, the source in config.json that it is for", "connector"},
                    {"--source", "SOURCE", "The source that it speaks for"},
                    {"--signals", "A,B", "The signals that it may send (default: all of the source's)"},
                    {"--players", "A,B", "The players that it may reach, or any", "any"},
                    {"--pair", "", "It may confirm pairing codes"},
                    {"--days", "N", "Its life", "30"}},
        .run = run_grant};
}

}  // namespace reality
