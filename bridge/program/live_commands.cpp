#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/program/daemon.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"
#include "reality/transport/wire/names.hpp"

// The commands that act on a running daemon.
namespace reality {
namespace {

int run_pair(const Arguments& arguments) {
    if (arguments.has("--name") && arguments.has("--player"))
        throw UsageError("give --name or --player, not both");
    std::string code = to_upper(arguments.text("CODE"));
    std::erase_if(code, [](char c) { return c == '-' || c == ' '; });
    if (!is_pairing_code(code))
        throw Error(in_quotes(arguments.text("CODE")) +
                    " is not a pairing code, which has 8 letters or digits");

    JsonObject choice;
    choice.set_present("name", arguments.find("--name"));
    choice.set_present("playerId", arguments.find("--player"));
    const Json answer = call_daemon(Directory(arguments.text("--dir")), "POST",
                                    "/v1/admin/pairings/" + code + "/confirm", choice);
    print_done("paired as " + std::string(answer["playerId"].text()));
    return exit_done;
}

int run_send(const Arguments& arguments) {
    if (arguments.has("--player") == arguments.has("--everyone"))
        throw UsageError("give either --player or --everyone");
    JsonObject proposal{{"signal", arguments.text("SIGNAL")}, {"everyone", arguments.has("--everyone")}};
    proposal.set_present("playerId", arguments.find("--player"));
    proposal.set_present("dedupeKey", arguments.find("--key"));
    if (arguments.has("--delay-ms"))
        proposal.set("deliverAt", wall_clock_ms() + arguments.integer("--delay-ms", 0, 3650 * day_ms));
    if (arguments.has("--ttl-ms")) proposal.set("ttlMs", arguments.integer("--ttl-ms", 1, 3650 * day_ms));

    const Json answer =
        call_daemon(Directory(arguments.text("--dir")), "POST", "/v1/admin/signals", proposal);
    std::string line = (answer["duplicate"] == true ? "already accepted as " : "accepted as ") +
                       std::string(answer["id"].text());
    if (answer.find("sequence")) line += ", sequence " + compact_json(answer["sequence"]);
    print_done(line);
    return exit_done;
}

}  // namespace

Command send_command() {
    return {.name = "send",
            .summary = "Propose a signal by hand",
            .examples = {"reality-bridge send hook.door --player=room1",
                         "reality-bridge send hook.bell --everyone --delay-ms=60000"},
            .options = {{.name = "SIGNAL", .help = "A signal of the manifest", .required = true},
                        directory_option(),
                        {"--player", "ID|NAME", "To this player"},
                        {"--everyone", "", "To every live link"},
                        {"--key", "KEY", "A dedupe key, which makes the command safe to repeat"},
                        {"--delay-ms", "MS", "Deliver it this much later"},
                        {"--ttl-ms", "MS", "Games skip it this long after it is due"}},
            .run = run_send};
}

Command pair_command() {
    return {.name = "pair",
            .summary = "Confirm by hand the code that a game shows",
            .examples = {"reality-bridge pair K7QXM2PD", "reality-bridge pair K7QXM2PD --name=room1"},
            .options = {{.name = "CODE", .help = "The code", .required = true},
                        directory_option(),
                        {"--name", "NAME", "Name the player; a known name adds this device to that player"},
                        {"--player", "ID", "Add this device to that player"}},
            .run = run_pair};
}

}  // namespace reality
