#include "reality/bridge/commands/grants.hpp"

#include <algorithm>
#include <cstdio>

#include "reality/bridge/commands/commands.hpp"
#include "reality/bridge/commands/daemon.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/platform/files.hpp"

namespace reality::bridge {
namespace {

// Proxies take header lines of 8 KiB by default.
constexpr std::int64_t proxy_header_bytes = 8192;
constexpr std::int64_t other_headers_bytes = 512;

// On stderr, since stdout is the token.
void print_token_note(const std::string& note) {
    std::fputs(("⚠  " + note + "\n").c_str(), stderr);
}

std::string first_few(std::span<const std::string> names) {
    constexpr std::size_t shown_max = 20;
    if (names.size() <= shown_max) return join(names, ", ");
    return join(names.first(shown_max), ", ") + " and " + std::to_string(names.size() - shown_max) + " more";
}

std::string source_names(const Manifest& manifest) {
    std::vector<std::string> sources;
    for (const auto& [source, signals] : signals_by_source(manifest)) sources.push_back(source);
    return first_few(sources);
}

std::string rights_text(const Grant& grant) {
    if (grant.is_panel)
        return "the panel: " + first_few(grant.signals) + " and the reset, for " +
               std::to_string(grant.players.value().size()) + " player(s)";
    std::vector<std::string> rights;
    if (!grant.signals.empty() || grant.any_signal)
        rights.push_back(
            (grant.any_signal ? "every signal of " + join(grant.sources, ", ") : first_few(grant.signals)) +
            " to " + (grant.players ? std::to_string(grant.players->size()) + " player(s)" : "any player"));
    if (grant.may_pair) rights.emplace_back("pairing");
    if (grant.may_hand_over) rights.emplace_back("its events");
    return join(rights, "; ");
}

std::string shell_word(std::string_view text) {
    if (is_made_of(text, "_.:,-")) return std::string(text);
    return "'" + join(split(text, '\''), R"('\'')") + "'";
}

std::string flags_text(const Arguments& arguments, const Grant& grant) {
    std::string flags = "--connector=" + shell_word(grant.connector);
    if (arguments.has("--source")) flags += " --source=" + join(grant.sources, ",");
    if (arguments.has("--signals")) flags += " --signals=" + join(grant.signals, ",");
    if (grant.players) flags += " --players=" + join(*grant.players, ",");
    if (grant.is_panel) flags += " --panel";
    return grant.may_pair ? flags + " --pair" : flags;
}

// Nothing when it would be longer.
std::optional<std::string> mint_within(const Grant& grant, const SigningKey& root, std::int64_t length_max) {
    // A list may be too long to mint at all. A name costs its letters and 13 bytes, and base64 adds a third.
    std::int64_t least_bytes = 0;
    for (const auto& names : {grant.signals, grant.players.value_or(std::vector<std::string>())}) {
        for (const std::string& name : std::set(names.begin(), names.end()))
            least_bytes += std::ssize(name) + 13;
    }
    if (least_bytes * 4 / 3 > length_max) return std::nullopt;
    std::string token = mint_token(grant, root);
    return std::ssize(token) <= length_max ? std::optional(std::move(token)) : std::nullopt;
}

// A list keeps the token from gaining signals with a later manifest, so it stays wherever it can be sent.
void drop_long_signal_list(Grant& grant, const config::Settings& settings, const SigningKey& root) {
    const std::int64_t length_max =
        std::min(settings.limits.header_bytes, proxy_header_bytes) - other_headers_bytes;
    Grant signals_alone = grant;
    signals_alone.players.reset();
    if (mint_within(signals_alone, root, length_max)) return;
    grant.signals.clear();
    grant.any_signal = true;
}

void note_long_token(const std::string& token) {
    if (std::ssize(token) + other_headers_bytes <= proxy_header_bytes) return;
    print_token_note(
        "the token has " + std::to_string(token.size()) +
        " characters; most proxies take 8 KiB in a header, and the bridge takes limits.headerBytes");
}

std::vector<std::string> granted_signals(const Arguments& arguments, const Manifest& manifest,
                                         const std::string& source) {
    std::vector<std::string> declared = signals_by_source(manifest)[source];
    if (declared.empty())
        throw Error("--source: the manifest has no source " + in_quotes(source) + "; it has " +
                    source_names(manifest));
    if (!arguments.has("--signals")) return declared;
    for (const std::string& signal : arguments.list("--signals")) {
        if (!std::ranges::binary_search(declared, signal)) {
            throw Error("--signals: the source " + source + " has no signal " + in_quotes(signal) +
                        "; it has " + first_few(declared));
        }
    }
    return arguments.list("--signals");
}

// A token holds ids: a name can pass to another player.
std::vector<std::string> granted_players(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    std::vector<std::string> players = arguments.list("--players");
    for (std::string& player : players) {
        if (!is_player_id(player) && !directory.has(config::Directory::config_name))
            throw Error("--players: " + in_quotes(player) +
                        " is no player's id; to look up a name, give the bridge's directory with --dir");
        player = naming_source("--players", [&] { return player_id_of(directory, player); });
    }
    return players;
}

KnownToken describe_token(std::string holder, std::string_view text, const config::Settings& settings) {
    const ConnectorToken token = ConnectorToken::verify(text, settings.root_public_key);
    return {.holder = std::move(holder),
            .expires_at_ms = token.expires_at_ms(),
            .revocation_id = token.revocation_ids().back()};
}

void record_grant(const config::Directory& directory, const config::Settings& settings, const Grant& grant,
                  std::string_view token, const std::string& flags) {
    const FileLock lock = lock_for_editing(directory);
    if (directory.read_settings().root_public_key != settings.root_public_key)
        throw Error("the root key has just been replaced; run this again");
    const KnownToken known = describe_token(grant.connector, token, settings);
    Json grants = read_grants_file(directory);
    naming_source(directory.file(config::Directory::grants_name), [&] { Field(grants).items(); });
    const std::string root_key = config::root_public_key_text(settings.root_public_key);
    const std::string rights = rights_text(grant);
    // Those that ended long ago are of no more interest, and would grow the file for ever. Nor is the void
    // one that this token replaces.
    std::erase_if(grants.as_array(), [&](const Json& old) {
        return old["expiresAt"].integer() < wall_clock_ms() - 30 * day_ms ||
               (old["rootKey"].is_string() && old["rootKey"] != root_key &&
                old["connector"] == known.holder &&
                (old["flags"].is_string() ? old["flags"] == flags : old["rights"] == rights));
    });
    grants.as_array().emplace_back(JsonObject{{"connector", known.holder},
                                              {"rights", rights},
                                              {"expiresAt", known.expires_at_ms.value()},
                                              {"revocationId", known.revocation_id},
                                              {"rootKey", root_key},
                                              {"flags", flags}});
    directory.write_secret(config::Directory::grants_name, exact_json(grants, 1));
}

bool is_source(const config::Directory& directory, const config::Settings& settings,
               const std::string& name) {
    const connectors::Connectors connectors =
        connectors::read_connectors(directory, settings, connectors::Needs::rules_only);
    return connectors.contains(name) && connectors.at(name).provider == nullptr;
}

std::vector<std::string> panel_signals(const Arguments& arguments, const Manifest& manifest) {
    if (arguments.has("--source") || arguments.has("--pair"))
        throw UsageError("--panel: its token does nothing else, so it takes neither --source nor --pair");
    if (!arguments.has("--signals") || arguments.text("--players") == "any")
        throw UsageError("--panel needs --players, its rooms, and --signals, its buttons");
    for (const std::string& signal : arguments.list("--signals")) {
        if (!manifest.sources.contains(signal))
            throw Error("--signals: the manifest has no signal " + in_quotes(signal));
    }
    return arguments.list("--signals");
}

// On stderr, since stdout is the token. Each character is two rows, in colours that no theme inverts.
void print_panel_code(const config::Directory& directory, const std::string& token,
                      const std::optional<std::string>& url) {
    JsonObject request{{"token", token}};
    request.set_present("url", url);
    const Json answer = call_bridge(directory, "POST", "/v1/admin/panel-codes", request);
    std::vector<std::string> rows = Field(answer)["qr"].strings();
    rows.push_back(rows.back());
    std::string picture;
    for (std::size_t row = 0; row + 1 < rows.size(); row += 2) {
        picture += "\x1B[30;107m";
        for (std::size_t column = 0; column < rows[row].size(); ++column)
            picture += std::array{" ", "▄", "▀", "█"}.at((rows[row][column] - '0') * 2 +
                                                         rows[row + 1][column] - '0');
        picture += "\x1B[0m\n";
    }
    std::fputs((picture + "It signs one device in, until " +
                to_rfc3339(Field(answer)["expiresAt"].integer()) + ":\n" + answer["url"].as_string() + "\n")
                   .c_str(),
               stderr);
}

int run_grant(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    const config::Settings settings = directory.read_settings();
    const SigningKey root = directory.read_root_key(settings);
    Grant grant = grant_for(settings, arguments.integer("--days", 0, token_days_max));
    grant.connector = arguments.text("--connector");
    grant.may_pair = arguments.has("--pair");
    if (arguments.text("--players") != "any") grant.players = granted_players(arguments);
    grant.is_panel = arguments.has("--panel");
    if ((arguments.has("--qr") && !grant.is_panel) || (arguments.has("--url") && !arguments.has("--qr")))
        throw UsageError("--qr needs --panel, and --url needs --qr");
    if (arguments.has("--qr") && !arguments.has("--url") && !settings.public_url)
        throw UsageError(
            "--qr needs the address at which the device reaches the bridge; give --url, or set publicUrl");
    if (grant.is_panel) {
        if (grant.connector == "connector") grant.connector = "panel";
        grant.signals = panel_signals(arguments, settings.manifest);
    } else if (const auto source = arguments.find("--source")) {
        grant.sources = {*source};
        grant.signals = granted_signals(arguments, settings.manifest, *source);
        if (!arguments.has("--signals")) drop_long_signal_list(grant, settings, root);
    } else if (is_source(directory, settings, grant.connector)) {
        grant.may_hand_over = true;
    } else if (!grant.may_pair || arguments.has("--signals")) {
        throw Error(
            "this token could send nothing; name a source of config.json with --connector, or give --source, "
            "one of " +
            source_names(settings.manifest));
    }
    const auto token = mint_within(grant, root, settings.limits.header_bytes - other_headers_bytes);
    if (!token) {
        throw Error(
            "the token would be too long for limits.headerBytes; name fewer players or signals, or leave out "
            "--signals for all of the source's");
    }
    record_grant(directory, settings, grant, *token, flags_text(arguments, grant));
    if (grant.any_signal)
        print_token_note(
            "the signals are too many to list in a header, so the token allows all of its source's, "
            "also those that a later manifest adds");
    note_long_token(*token);
    print_line(*token);
    if (arguments.has("--qr")) print_panel_code(directory, *token, arguments.find("--url"));
    return exit_done;
}

int run_narrow(const Arguments& arguments) {
    Narrowing narrowing;
    if (arguments.has("--players")) {
        if (arguments.list("--players").empty() || arguments.text("--players") == "any")
            throw UsageError("--players: expected players; leave it out to keep the token's own");
        narrowing.players = granted_players(arguments);
    }
    if (arguments.has("--days"))
        narrowing.expires_at_ms = wall_clock_ms() + arguments.integer("--days", 0, token_days_max) * day_ms;
    if (!narrowing.players && !narrowing.expires_at_ms) throw UsageError("give --players, --days or both");
    const std::string& path = arguments.text("--file");
    const std::string token = read_secret_file(path);
    const std::string narrowed = naming_source(path, [&] { return attenuate_token(token, narrowing); });
    note_long_token(narrowed);
    print_line(narrowed);
    return exit_done;
}

std::string state_of(const KnownToken& token, const std::set<std::string>& revoked,
                     const config::Settings& settings) {
    if (revoked.contains(token.revocation_id)) return "revoked";
    if (token.is_void(settings)) return "void since rotate --root";
    if (!token.expires_at_ms) return "never expires";
    return (*token.expires_at_ms <= wall_clock_ms() ? "expired " : "expires ") +
           to_rfc3339(*token.expires_at_ms);
}

std::vector<KnownToken> tokens_to_list(const Arguments& arguments, const config::Directory& directory,
                                       const config::Settings& settings) {
    if (const auto path = arguments.find("--file")) {
        const std::string text = read_secret_file(*path);
        return {naming_source(*path, [&] { return describe_token(*path, text, settings); })};
    }
    std::vector<KnownToken> tokens = recorded_grants(directory);
    for (const auto& entry : settings.webhooks) {
        const std::string holder = "webhooks." + entry.first;
        try {
            tokens.push_back(describe_token(holder, entry.second.token, settings));
        } catch (const Error& error) {
            print_warning(holder + ": does not work until tokens --renew: " + error.what());
        }
    }
    return tokens;
}

void renew_webhooks(const config::Directory& directory, std::int64_t days) {
    change_settings(directory, [&](config::Settings& settings) {
        const SigningKey root = directory.read_root_key(settings);
        auto signals = signals_by_source(settings.manifest);
        for (auto& [name, hook] : settings.webhooks)
            renew_webhook(hook, signals[hook.source], settings, root, days);
    });
    print_done("renewed the demo webhooks' tokens for " + std::to_string(days) + " days");
}

int run_tokens(const Arguments& arguments) {
    const config::Directory directory(arguments.text("--dir"));
    if (arguments.has("--renew")) renew_webhooks(directory, arguments.integer("--days", 0, token_days_max));
    const config::Settings settings = directory.read_settings();
    const std::vector<KnownToken> tokens = tokens_to_list(arguments, directory, settings);
    if (tokens.empty()) print_line("No token is on record.");
    const std::set<std::string> revoked = revoked_among(directory, tokens);
    for (const KnownToken& token : tokens) {
        const std::string state = state_of(token, revoked, settings);
        print_line(in_quotes(token.holder) + "  " + state +
                   (token.rights.empty() ? "" : "  " + token.rights));
        print_line("   revocation id " + token.revocation_id);
        if (state.starts_with("expires") && token.expires_soon(wall_clock_ms()))
            print_warning(in_quotes(token.holder) + " expires within a week");
    }
    return exit_done;
}

}  // namespace

Grant grant_for(const config::Settings& settings, std::int64_t days) {
    return {.game_id = settings.manifest.game_id,
            .audience = settings.audience,
            .tenant_id = settings.tenant_id,
            .expires_at_ms = wall_clock_ms() + days * day_ms};
}

std::map<std::string, std::vector<std::string>> signals_by_source(const Manifest& manifest) {
    std::map<std::string, std::vector<std::string>> signals;
    for (const auto& [signal, source] : manifest.sources) signals[source].push_back(signal);
    return signals;
}

void renew_webhook(config::DemoWebhook& hook, const std::vector<std::string>& signals,
                   const config::Settings& settings, const SigningKey& root, std::int64_t days) {
    Grant grant = grant_for(settings, days);
    grant.connector = "webhook-" + hook.source;
    grant.sources = {hook.source};
    grant.signals = signals;
    grant.may_pair = true;
    drop_long_signal_list(grant, settings, root);
    hook.token = mint_token(grant, root);
    std::set<std::string> mapped;
    for (const auto& [event, signal] : hook.signals) mapped.insert(signal);
    for (const std::string& signal : signals) {
        if (mapped.contains(signal)) continue;
        // Existing senders know an event by what is left after the source's length and a dot.
        const std::string event =
            signal.size() > hook.source.size() + 1 ? signal.substr(hook.source.size() + 1) : signal;
        if (!hook.signals.emplace(event, signal).second) hook.signals.emplace(signal, signal);
    }
}

std::set<std::string> revoked_among(const config::Directory& directory, std::span<const KnownToken> tokens) {
    constexpr std::size_t ids_per_request = 1000;
    std::set<std::string> revoked;
    do {
        JsonArray ids;
        for (const KnownToken& token : tokens.first(std::min(tokens.size(), ids_per_request)))
            ids.emplace_back(token.revocation_id);
        const Json answer =
            call_bridge(directory, "POST", "/v1/admin/revoked", JsonObject{{"tokenIds", ids}});
        for (const Json& id : answer["revoked"].as_array()) revoked.insert(id.as_string());
        tokens = tokens.subspan(ids.size());
    } while (!tokens.empty());
    return revoked;
}

Command grant_command() {
    return {
        .name = "grant",
        .summary = "Print a token for a connector, or for the game master's panel",
        .examples =
            {"reality-bridge grant --connector=mailbox --source=mail --pair > mailbox.token",
             "reality-bridge grant --source=hook --signals=hook.bell --players=p-0123456789abcdef --days=1",
             "reality-bridge grant --panel --players=room1,room2 --signals=hook.bell --qr"},
        .options = {directory_option(),
                    {"--connector", "NAME",
                     "A label; without --source, the source in config.json that it is for", "connector"},
                    {"--source", "SOURCE", "The source that it speaks for"},
                    {"--signals", "A,B", "The signals that it may send (default: all of the source's)"},
                    {"--players", "A,B", "The players that it may reach, by id or name, or any", "any"},
                    {"--pair", "", "It may confirm pairing codes"},
                    {"--panel", "",
                     "It opens the console's panel for those players and signals, and nothing else"},
                    {"--qr", "", "Also show a QR code that signs one device in to the panel"},
                    {"--url", "URL", "Where that device reaches the bridge (default: publicUrl)"},
                    {"--days", "N", "Its life", "30"}},
        .run = run_grant};
}

Command narrow_command() {
    return {.name = "narrow",
            .summary = "Print a token that allows less than the one given; needs no key",
            .examples = {"reality-bridge narrow --file=mailbox.token --players=p-0123456789abcdef --days=1"},
            .options = {{.name = "--file", .value_name = "FILE", .help = "The token", .required = true},
                        {"--players", "A,B", "The only players that it may reach; a name needs --dir"},
                        directory_option(),
                        {"--days", "N", "Its life, at most"}},
            .run = run_narrow};
}

Command tokens_command() {
    return {.name = "tokens",
            .summary = "List the tokens with their expiry and revocation id",
            .examples = {"reality-bridge tokens", "reality-bridge tokens --file=mailbox.token",
                         "reality-bridge tokens --renew --days=365"},
            .options = {directory_option(),
                        {"--file", "FILE", "Describe this token instead, whoever minted or narrowed it"},
                        {"--renew", "",
                         "First give the demo webhooks new tokens, for all their source's signals"},
                        {"--days", "N", "The life of those", "30"}},
            .run = run_tokens};
}

}  // namespace reality::bridge
