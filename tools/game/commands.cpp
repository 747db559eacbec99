#include "reality/tools/game/commands.hpp"

#include <cstdio>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/engine-core/session/replay.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/content.hpp"
#include "reality/tools/game/hosting.hpp"
#include "reality/tools/game/paths.hpp"
#include "reality/transport/client/pairing.hpp"

namespace reality::game {
namespace {

// A link is handed out once, so whatever would keep it from being stored is found before the code is shown.
void check_link_can_be_written(const std::string& path) {
    try {
        read_link_file(path);
    } catch (const Error& error) {
        throw Error(std::string(error.what()) +
                    "; pair replaces only a link, so move it or name another file");
    }
    check_can_be_written(path);
}

std::optional<std::string> player_of_save(const std::string& path) {
    // As for `listen` and `play`, a save that is absent is a new game.
    if (!file_exists(path)) return std::nullopt;
    const Json document = read_json_file(path, engine::save_bytes_max);
    const auto ledger = naming_source(path, [&] { return engine::read_save_shape(document); }).state.reality;
    return ledger ? ledger->player_id() : std::nullopt;
}

std::optional<std::string> earlier_player(const Arguments& arguments) {
    if (arguments.has("--save")) {
        if (auto player_id = player_of_save(path_in(arguments, "--save"))) return player_id;
    }
    const auto link = read_link_file(path_in(arguments, "--link"));
    return link ? std::optional(link->player_id) : std::nullopt;
}

void print_report(const engine::LoadedSave& loaded) {
    const engine::SaveReport& report = loaded.report;
    print_line("Format: " + (report.schema ? "schema " + std::to_string(*report.schema) : "bare state") +
               ", save version " + std::to_string(report.stored_version));
    for (const engine::MigrationReport& step : report.migrations) {
        print_line("Migrated: version " + std::to_string(step.from_version) + " to " +
                   std::to_string(step.from_version + 1));
        for (const std::string& change : step.changes) print_line("  " + change);
    }
    for (const std::string& pruned : report.pruned) print_line("Pruned: " + pruned);
    if (const auto& ledger = loaded.state.reality) {
        print_line("Signals: up to " + std::to_string(ledger->cursor()) +
                   (ledger->player_id() ? ", for player " + in_quotes(*ledger->player_id()) : ""));
    }
    const std::string digest = engine::state_digest(loaded.state);
    if (digest != report.stored_digest) print_line("Digest as stored: " + report.stored_digest);
    print_line("Digest: " + digest);
}

}  // namespace

void print_note(ClientLogLevel level, std::string_view message) {
    const std::string line = (level == ClientLogLevel::warning ? "⚠  " : "") + std::string(message) + "\n";
    std::fwrite(line.data(), 1, line.size(), stderr);
}

const std::string& path_in(const Arguments& arguments, std::string_view name) {
    const std::string& path = arguments.text(name);
    if (path.empty()) throw UsageError(std::string(name) + ": expected the name of a file");
    return path;
}

int run_manifest(const Arguments& arguments) {
    const std::string& path = path_in(arguments, "--game");
    const engine::Game game = engine::read_game_file(path);
    print_line(exact_json(naming_source(path, [&] { return engine::reality_manifest(game); }), 2));
    return exit_done;
}

int run_pair(const Arguments& arguments) {
    const std::string& link_path = path_in(arguments, "--link");
    const std::string& address = arguments.text("--bridge");
    const std::string authorities =
        arguments.has("--ca-file") ? read_authorities_file(path_in(arguments, "--ca-file")) : "";
    const std::string url =
        naming_source("--bridge", [&] { return read_bridge_address(address, authorities); }).url;
    const engine::Game game = engine::read_game_file(path_in(arguments, "--game"));
    check_link_can_be_written(link_path);
    const auto player_id = earlier_player(arguments);

    SystemHttp http;
    Pairing pairing(http, address,
                    PairingOptions{.game_id = game.id,
                                   .player_id = player_id,
                                   .settings = {.log = print_note},
                                   .authorities = authorities,
                                   .connector = arguments.find("--connect").value_or("")});
    const auto run_while = [&](PairingStatus status) {
        for (std::int64_t sleep_ms = 0; pairing.status() == status; sleep_ms = pairing.update(Moment::now()))
            http.wait(sleep_ms);
        if (pairing.status() == PairingStatus::failed) throw Error(url + ": " + pairing.problem());
    };
    run_while(PairingStatus::starting);
    if (arguments.has("--connect")) {
        print_login_code(pairing.url(), pairing.code());
    } else {
        print_line("Pairing code: " + pairing.code());
        print_line("Send it to one of the game's connectors, or run: reality-bridge pair " + pairing.code());
    }
    run_while(PairingStatus::waiting);

    write_link_file(link_path, pairing.link());
    print_done("Paired as player " + pairing.link().player_id + "; the link is in " + link_path);
    if (player_id && *player_id != pairing.link().player_id)
        print_note(ClientLogLevel::warning,
                   "That is not the earlier player. " + how_to_keep_player(*player_id));
    return exit_done;
}

int run_replay(const Arguments& arguments) {
    const std::string& path = path_in(arguments, "FILE");
    const engine::Game game = Content(arguments).game;
    const engine::Session session = engine::read_session_file(path);
    const engine::Replay replay = naming_source(path, [&] { return engine::replay_session(game, session); });
    if (arguments.has("--journal")) {
        for (const engine::JournalEvent& event : replay.journal)
            print_line(compact_json(engine::event_json(event)));
    }
    if (replay.divergence) throw Error(path + ": " + replay.divergence->message);
    if (replay.journal_difference) throw Error(path + ": " + *replay.journal_difference);
    print_done("Replayed " + std::to_string(session.log.size()) + " entries as recorded; digest " +
               engine::state_digest(replay.state) + (replay.state.done ? ", and the game is over" : ""));
    return exit_done;
}

int run_save(const Arguments& arguments) {
    const std::string& path = path_in(arguments, "FILE");
    const engine::Game game = engine::read_game_file(path_in(arguments, "--game"));
    const Json document = read_json_file(path, engine::save_bytes_max);
    const engine::LoadedSave loaded = naming_source(path, [&] { return engine::read_save(game, document); });
    print_report(loaded);
    if (arguments.has("--out")) {
        const std::string& out = path_in(arguments, "--out");
        if (is_same_file(out, path))
            throw Error(out + ": is the save itself, which is never touched; name another file");
        replace_file(out, engine::save_text(game, loaded.state, wall_clock_ms()), FileAccess::everyone);
        print_done("Wrote " + out);
    }
    return exit_done;
}

}  // namespace reality::game
