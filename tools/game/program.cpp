#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/content.hpp"

namespace reality::game {

Command program() {
    const Option save_option{.name = "--save",
                             .value_name = "FILE",
                             .help = "The save; a new game starts when it is absent",
                             .required = true};
    const Option link_option{
        .name = "--link", .value_name = "FILE", .help = "The file that pair wrote", .required = true};
    const Option session_option{
        .name = "--session", .value_name = "FILE", .help = "Record every input there, for replay"};

    const Command manifest{.name = "manifest",
                           .summary = "Print the game's reality manifest, for reality-bridge init",
                           .examples = {"reality-game manifest --game=game.json > manifest.json"},
                           .options = {game_option()},
                           .run = run_manifest};

    const Command pair{
        .name = "pair",
        .summary = "Show a pairing code, wait until it is confirmed, and write the link file",
        .examples =
            {"reality-game pair --game=game.json --bridge=https://bridge.example.org --link=link.json"},
        .options =
            {game_option(),
             {.name = "--bridge",
              .value_name = "URL",
              .help = "The bridge's address, with its pin if it has one",
              .required = true},
             {.name = "--ca-file",
              .value_name = "FILE",
              .help = "Trust these PEM certificates, and not the system's"},
             {.name = "--link", .value_name = "FILE", .help = "Where to write the link", .required = true},
             {.name = "--save",
              .value_name = "FILE",
              .help = "Ask to go on as this save's player, and not as that of the link that is replaced"},
             {.name = "--connect",
              .value_name = "CONNECTOR",
              .help = "Pair by connecting an account there, such as a Twitch channel"}},
        .run = run_pair};

    const Command link_code{.name = "link-code",
                            .summary = "Print a code that ties another outside account to the link's player",
                            .examples = {"reality-game link-code --link=link.json"},
                            .options = {link_option},
                            .run = run_link_code};

    const Command senders{
        .name = "senders",
        .summary = "List the accounts that are tied to the link's player, or drop one",
        .examples = {"reality-game senders --link=link.json",
                     "reality-game senders --link=link.json --drop=l-0123456789abcdef"},
        .options = {link_option, {.name = "--drop", .value_name = "ID", .help = "Drop this sender"}},
        .run = run_senders};

    const Command connect{
        .name = "connect",
        .summary = "Show a code that connects an account, such as a Twitch channel, and wait",
        .examples = {"reality-game connect twitch --link=link.json"},
        .options = {{.name = "CONNECTOR", .help = "Its name on the bridge", .required = true}, link_option},
        .run = run_connect};

    const Command connections{
        .name = "connections",
        .summary = "List the accounts that the link's player has connected, or end a connection",
        .examples = {"reality-game connections --link=link.json",
                     "reality-game connections --link=link.json --end=c-0123456789abcdef"},
        .options = {link_option,
                    {.name = "--end", .value_name = "ID", .help = "End this one, and revoke its token"}},
        .run = run_connections};

    const Command listen{
        .name = "listen",
        .summary = "Apply signals to a save as they arrive, printing one JSON line for each",
        .examples = {"reality-game listen --game=game.json --save=save.json --link=link.json",
                     "reality-game listen --game=game.json --save=group2.json --link=link.json --from-now"},
        .options = {game_option(),
                    save_option,
                    link_option,
                    {.name = "--poll", .help = "Poll the bridge, and never open a stream"},
                    {.name = "--until",
                     .value_name = "N",
                     .help = "Exit once signal N is saved and acknowledged"},
                    session_option,
                    layouts_option(),
                    {.name = "--from-now", .help = "Start a new game past all earlier signals"}},
        .run = run_listen};

    const Command play{
        .name = "play",
        .summary = "Play the game in a terminal, with signals arriving live",
        .examples = {"reality-game play --game=game.json --save=save.json",
                     "reality-game play --game=game.json --save=save.json --link=link.json",
                     "reality-game play --game=game.json --save=new.json --layouts=layouts --run=any.wsrun "
                     "--category=any"},
        .options =
            {game_option(),
             save_option,
             {.name = "--link", .value_name = "FILE", .help = "The file that pair wrote"},
             session_option,
             {.name = "--checkpoint", .value_name = "ID", .help = "Begin a new game at this checkpoint"},
             layouts_option(),
             world_option(),
             mode_option(),
             {.name = "--run", .value_name = "FILE", .help = "Record a new game as a run, and seal it there"},
             {.name = "--category",
              .value_name = "ID",
              .help = "The run's, among the game's speedrun.categories"},
             {.name = "--evidence",
              .value_name = "FILE",
              .help = "The worldEvidence of a daily or mystery run"},
             fingerprint_option()},
        .run = run_play};

    const Command replay{
        .name = "replay",
        .summary = "Replay a game session with no bridge, and name the first entry that differs",
        .examples = {"reality-game replay --game=game.json session.json"},
        .options = {game_option(),
                    {.name = "FILE", .help = "The session", .required = true},
                    layouts_option(),
                    {.name = "--journal", .help = "Print the journal, one JSON line for each event"}},
        .run = run_replay};

    const Command save{
        .name = "save",
        .summary = "Validate, migrate and prune a save; print the report and the state digest",
        .examples = {"reality-game save --game=game.json save.json",
                     "reality-game save --game=game.json old.json --out=new.json"},
        .options = {game_option(),
                    {.name = "FILE", .help = "The save, which is only read", .required = true},
                    {.name = "--out", .value_name = "FILE", .help = "Where to write the migrated save"}},
        .run = run_save};

    return {.name = "reality-game",
            .summary = "A game without a screen, on the libraries that a real game links",
            .examples = {manifest.examples.front(), pair.examples.front(), listen.examples.front(),
                         play.examples.front()},
            .subcommands = {manifest, pair, link_code, senders, connect, connections, listen, play, replay,
                            save, check_command(), solve_command(), verify_command()}};
}

}  // namespace reality::game
