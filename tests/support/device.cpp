#include "reality/tests/support/device.hpp"

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

Words game_command(Words words) {
    words.insert(words.begin(), program_path("reality-game"));
    words.push_back("--game=" + source_path("examples/lighthouse/game.json"));
    return words;
}

}  // namespace

std::string lighthouse_manifest() {
    return run(game_command({"manifest"})).output;
}

TestBridge lighthouse_bridge(JsonObject limits, bool running) {
    return TestBridge(
        {.limits = without_quotas(std::move(limits)), .manifest = lighthouse_manifest(), .running = running});
}

Device::Device(const TestBridge& bridge, const std::string& player_name) {
    // `reality-game pair` waits two seconds between looks at its code, so only the demo runs it.
    const std::string code = bridge.request_code().text("code");
    REQUIRE(bridge.command({"pair", code, "--name=" + player_name}).exit_code == 0);
    player_ = bridge.claimed_player(code);
    files_.write("link.json", compact_json(JsonObject{{"bridge", bridge.url()},
                                                      {"playerId", player_.id},
                                                      {"capability", player_.capability},
                                                      {"sessionId", player_.session_id}}));
}

Words Device::listen_command(const Words& flags) const {
    Words words =
        game_command({"listen", "--save=" + files_ / "save.json", "--link=" + files_ / "link.json"});
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
}

Sequences Device::play_until(std::int64_t sequence, Words flags) const {
    flags.push_back("--until=" + std::to_string(sequence));
    const Finished finished = run(listen_command(flags));
    INFO(finished.errors);
    REQUIRE(finished.exit_code == 0);
    Sequences applied;
    for (const std::string_view text : split(finished.output, '\n')) {
        const Json line = try_parse_json(text).value_or(Json());
        if (line["outcome"] == Json("applied")) applied.push_back(line["sequence"].integer().value());
    }
    return applied;
}

std::int64_t Device::door_openings() const {
    if (!files_.exists("save.json")) return 0;
    const Json state = parse_json(save())["state"];
    const std::int64_t openings = state["flags"]["door_openings"].integer().value_or(0);
    REQUIRE(state["reality"]["cursor"].integer().value_or(0) == openings);
    return openings;
}

}  // namespace reality::test
