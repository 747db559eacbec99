#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/program/data_commands.hpp"

namespace reality {

Option directory_option() {
    return {"--dir", "DIR", "The bridge's directory", ".cache/bridge"};
}

}  // namespace reality

int main(int argc, char** argv) {
    using namespace reality;
    Command program{
        .name = "reality-bridge",
        .summary = "Turns outside events into signed, sequenced signals, and serves them to games.",
        .examples = {"reality-bridge init --manifest=reality-manifest.json", "reality-bridge start",
                     "reality-bridge pair K7QXM2PD --name=room1"},
        .subcommands = {init_command(), start_command(), check_command(), grant_command(), pair_command(),
                        send_command(), connector_command()}};
    for (const auto& more : {data_commands(), store_commands()})
        program.subcommands.insert(program.subcommands.end(), more.begin(), more.end());
    return run_program(program, argc, argv);
}
