#include <filesystem>

#include "reality/tests/support/device.hpp"
#include "reality/tests/tools/game/installation.hpp"

namespace reality::test {
namespace {

constexpr std::string_view from_the_ferryman =
    "talk ferryman\n1\n2\n2\ngo path\nlook board\nopen store\ngive herring to gannet\ngo path\ngo stairs\n"
    "use oil on lamp\nuse key on clockwork\nuse matches on lamp\n";

std::string layouts_flag() {
    return "--layouts=" + source_path("examples/lighthouse/layouts");
}

Words run_command(const Installation& here, Words flags = {}) {
    flags.insert(flags.begin(), {"play", "--save=" + here / "save.json", "--run=" + here / "any.wsrun",
                                 "--category=any", layouts_flag()});
    return here.command(flags);
}

Finished verify(const Installation& here, Words flags = {}) {
    flags.insert(flags.begin(), {"verify", here / "any.wsrun", layouts_flag()});
    return run(here.command(flags));
}

}  // namespace

TEST_CASE("solve proves every example") {
    int proved = 0;
    for (const auto& example : std::filesystem::directory_iterator(source_path("examples"))) {
        const auto file = [&](const char* name) { return (example.path() / name).string(); };
        if (!std::filesystem::exists(file("game.json"))) continue;
        Words words{program_path("reality-game"), "solve", "--game=" + file("game.json")};
        if (std::filesystem::exists(file("scenario.json")))
            words.push_back("--scenario=" + file("scenario.json"));
        const Finished solved = run(words);
        INFO(file("game.json") << solved.output << solved.errors);
        CHECK(solved.exit_code == 0);
        CHECK(solved.output.ends_with("Verdict: proved\n"));
        ++proved;
    }
    CHECK(proved >= 4);
}

TEST_CASE("solve finds a planted dead end and replay plays its session") {
    const Installation here;
    here.edit("game.json", R"("else": ["The tank is dry."])", R"("else": [{"lose": "matches"}])");
    const Finished solved = run(here.command({"solve", "--out=" + here / "found"}));
    CHECK(solved.exit_code == 1);
    CHECK_CONTAINS(solved.output, R"(dead end: after use "matches" "lamp" in room "lamp_room")");
    CHECK_CONTAINS(solved.output, "Session: " + here / "found/softlocks-1.json");
    const Finished replayed = run(here.command({"replay", here / "found/softlocks-1.json", "--journal"}));
    CHECK(replayed.exit_code == 0);
    CHECK_CONTAINS(replayed.output, R"("kind":"itemLost")");
    CHECK_CONTAINS(run(here.command({"replay", here / "found/witness-1.json", layouts_flag()})).output,
                   "the game is over");
    CHECK(parse_json(run(here.command({"solve", "--json"})).output)["status"] == "softlocks");
}

TEST_CASE("solve says not proved past its bound and finds the scenarios beside a game") {
    const Installation here;
    const Finished bounded = run(here.command({"solve", "--max-states=20"}));
    CHECK(bounded.exit_code == 3);
    CHECK(bounded.output.ends_with("Verdict: not proved\n"));
    std::filesystem::create_directories(here / "reality/scenarios");
    here.write("reality/scenarios/early.json", R"({"signals": ["terminal.motor", "hook.door"]})");
    CHECK_CONTAINS(run(here.command({"solve"})).output, "Played with scenario early.json");
    here.edit("reality/scenarios/early.json", "hook.door", "hook.gate");
    check_refusal(run(here.command({"solve"})),
                  R"(early.json: signals[1]: the game declares no signal "hook.gate")");
}

TEST_CASE("play seals a run that verify finds valid") {
    const Installation here;
    const Finished played =
        run(run_command(here), "use crank\nsave 1\ngo stairs\nwait\nload 1\ngo path\ngo path\n" +
                                   std::string(from_the_ferryman));
    INFO(played.output << played.errors);
    CHECK_CONTAINS(played.output, "The run is sealed");
    const Finished verified = verify(here);
    INFO(verified.errors);
    CHECK_CONTAINS(verified.output, "Verdict: valid (ok)");
    CHECK(verified.exit_code == 0);
    check_refusal(run(run_command(here)), "any.wsrun: exists");
    here.edit("any.wsrun", R"("a":"crank")", R"("a":"bell")");
    CHECK(verify(here).exit_code == 1);
}

TEST_CASE("a run that cannot be sealed says so") {
    const Installation here;
    check_refusal(run(here.command({"play", "--save=" + here / "save.json", "--run=" + here / "any.wsrun",
                                    "--category=any"})),
                  "layouts");
    check_refusal(run(here.command({"play", "--save=" + here / "save.json", "--category=any"})), "add --run",
                  2);
    CHECK_CONTAINS(run(run_command(here), "use crank\nquit\n").output, "did not reach its finish");
    CHECK_FALSE(std::filesystem::exists(here / "any.wsrun"));
}

TEST_CASE("a run keeps the signed proof of each signal") {
    const TestBridge bridge = lighthouse_bridge();
    const Installation here;
    const PairedPlayer player = here.link(bridge);
    Process game(run_command(here, {"--link=" + here / "link.json"}));
    REQUIRE(bridge.command({"send", "hook.door", "--player=" + player.id}).exit_code == 0);
    game.wait_for_line("the door swings open");
    game.write_input("go path\ngo path\n" + std::string(from_the_ferryman));
    game.wait_for_line("The run is sealed");
    CHECK_CONTAINS(verify(here).output, "Verdict: inconclusive (no-keyring)");
    CHECK_CONTAINS(verify(here, {"--keys=" + here.write("keys.json", bridge.get("/v1/keys").body)}).output,
                   "Verdict: valid (ok)");
}

}  // namespace reality::test
