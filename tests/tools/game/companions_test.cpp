#include <filesystem>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/tests/tools/game/installation.hpp"

namespace reality::test {
namespace {

std::string checked(const Installation& here, const std::string& name, std::string_view text) {
    const Finished finished = run(here.command({"check", here.write(name, text)}));
    return finished.output + finished.errors + "exit " + std::to_string(finished.exit_code);
}

}  // namespace

TEST_CASE("check passes the files beside a game under any name") {
    const auto [text, description] = GENERATE(table<std::string, std::string>({
        {R"({"boards": [{"id": 1, "room": "landing", "arrival": ["Fog.", ["ferryman", "Evening."], {"text": "Cold."}],
              "panels": [{"id": "a", "lines": []}, {}], "talk": [{"actor": "ferryman", "topics": [{"topic": "Oil?", "answer": "Boathouse."}]}],
              "optional": [{"answer": ["No."]}]}, {"id": "two", "talks": {"ferryman": [{"lines": ["Hm."]}]}}]})",
         "a storyboard of 2 boards and 2 panels"},
        {R"({"groupings": [{"id": "the-lamp", "kind": "puzzle", "title": "The lamp",
              "refs": ["lamp_room", "lamp_room.lamp", "item:oil", "char:gannet", "objective:light", "lamp_room.fill-lamp"]}]})",
         "1 grouping"},
        {R"({"entries": [{"id": "n1", "about": "landing", "author": "you", "text": "Darker.", "at": "2026-10-23T09:00:00.000Z", "task": true}]})",
         "1 note"},
        {R"({"title": "Gannet Point", "engine": "4.7.2", "trustedExtensions": ""})",
         R"(the site.json of a build on engine "4.7.2")"},
        {R"({"walk": {"area": [[0, 0], [9, 0], [0, 9]]}})", "a room's layout of 1 walk zone and 0 links"},
    }));
    const std::string result = checked(Installation(), "copy.json", text);
    CHECK_CONTAINS(result, description);
    CHECK(result.find("⚠") == std::string::npos);
    CHECK(result.ends_with("exit 0"));
}

TEST_CASE("check names the path and cause of a mistake in a file beside a game") {
    const auto [name, text, message] = GENERATE(table<std::string, std::string, std::string>({
        {"storyboard.json", "{}", "storyboard.json: boards: "},
        {"storyboard.json", R"({"boards": [{"id": "a", "panels": [{"lines": [5]}]}]})",
         "boards[0].panels[0].lines[0]: expected a line"},
        {"groupings.json",
         R"({"groupings": [{"id": "a", "kind": "puzzle", "title": "A", "refs": ["item:axe"]}]})",
         R"(groupings[0].refs[0]: "item:axe" is not declared)"},
        {"groupings.json", R"({"groupings": [{"id": "A b", "kind": "puzzle", "title": "A", "refs": []}]})",
         "groupings[0].id: expected lower-case"},
        {"groupings.json",
         R"({"groupings": [{"id": "a", "kind": "puzzle", "title": "A\u202e", "refs": []}]})",
         "groupings[0].title: has a control or direction"},
        {"notes.json", R"({"entries": [{"id": "n", "about": "", "author": "", "text": "x", "at": "today"}]})",
         "entries[0].at: expected a date"},
        {"site.json", R"({"engine": "4.7.2", "trustedExtensions": "abc"})", "trustedExtensions: expected 64"},
        {"assets-manifest.json", R"({"game": "other", "assets": []})", R"(game: expected "lighthouse")"},
        {"hall.json", R"({"walk": {"area": [[0, 0], [9, 0]]}})", "hall.json: walk.area: closes no surface"},
    }));
    const std::string result = checked(Installation(), name, text);
    CHECK_CONTAINS(result, message);
    CHECK(result.ends_with("exit 1"));
}

TEST_CASE("check holds a build's assets to their hashes") {
    const Installation here;
    std::filesystem::create_directory(here / "licenses");
    here.write("bell.mp3", "ding");
    const auto listing = [&](const std::string& path) {
        const JsonObject asset{
            {"key", "sfx:bell"}, {"path", path}, {"sha256", sha256_hex("ding")}, {"bytes", 4}};
        return checked(here, "licenses/assets-manifest.json",
                       compact_json(JsonObject{{"game", "lighthouse"}, {"assets", JsonArray(1, asset)}}));
    };
    CHECK_CONTAINS(listing("bell.mp3"), "a manifest of 1 asset; 0 errors, 0 warnings\nexit 0");
    CHECK_CONTAINS(listing("horn.mp3"), R"(assets[0].path: there is no file "horn.mp3")");
    CHECK_CONTAINS(listing("../bell.mp3"), "assets[0].path: expected a path inside the build");
    here.write("bell.mp3", "dong");
    CHECK_CONTAINS(listing("bell.mp3"), R"(assets[0].sha256: "bell.mp3" has changed)");
}

TEST_CASE("check holds a game to its layouts") {
    const Installation here;
    std::filesystem::copy(source_path("examples/lighthouse/layouts"), here / "layouts");
    const auto check = [&] {
        return run(
            {program_path("reality-game"), "check", here / "game.json", "--layouts=" + here / "layouts"});
    };
    CHECK_CONTAINS(check().output, "with 3 layouts; 0 errors, 0 warnings");
    here.edit("layouts/landing.json", R"("crank")", R"("crack")");
    CHECK_CONTAINS(check().output,
                   R"(hotspots.crank: the layout of room "landing" has no place for "crank")");
    here.edit("layouts/landing.json", R"("zone": "rock")", R"("zone": "jetty")");
    check_refusal(check(), "layouts/landing.json: walkZones.jetty: no link joins");
    check_refusal(run(here.command({"solve", "--layouts=" + here / "nowhere"})),
                  "nowhere: holds no layout of this game");
}

}  // namespace reality::test
