#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/program/daemon.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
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

}  // namespace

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
