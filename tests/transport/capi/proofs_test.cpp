#include "reality/codec/json/field.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/platform/files.hpp"
#include "reality/tests/transport/capi/host.hpp"

namespace reality::test {
namespace {

using GameHandle = std::unique_ptr<reality_game, decltype(&reality_game_destroy)>;

Json lighthouse_file(const std::string& name) {
    return read_json_file(source_path("examples/lighthouse/" + name + ".json"), SIZE_MAX);
}

GameHandle started_lighthouse(JsonObject options = {}) {
    JsonObject layouts;
    for (const std::string room : {"landing", "boathouse", "lamp_room"})
        layouts.set(room, lighthouse_file("layouts/" + room));
    options.set("layouts", std::move(layouts));
    GameHandle game(
        reality_game_create(compact_json(lighthouse_file("game")).c_str(), compact_json(options).c_str()),
        reality_game_destroy);
    INFO(reality_last_error());
    REQUIRE(reality_game_start(game.get()) == REALITY_OK);
    return game;
}

Json json_given(const char* text) {
    INFO(reality_last_error());
    REQUIRE(text != nullptr);
    return parse_json(text);
}

Json checked_by_library(const char* document, const Json& options) {
    const std::unique_ptr<reality_check, decltype(&reality_check_destroy)> check(
        reality_check_create(document, compact_json(options).c_str()), reality_check_destroy);
    return json_given(reality_check_result(check.get()));
}

}  // namespace

TEST_CASE("a host gets places and paths and hits") {
    const GameHandle game = started_lighthouse();
    CHECK(std::string(reality_game_target_at(game.get(), 560, 200)) == "stairs");
    CHECK(std::string(reality_game_target_at(game.get(), 530, 140)) == "door");
    CHECK(std::string(reality_game_target_at(game.get(), 5, 5)).empty());
    CHECK(json_given(reality_game_path(game.get(), R"("bell")")) ==
          parse_json(R"({"from": [120, 350], "arrives": true,
        "waypoints": [{"at": [295, 340]}, {"at": [345, 300], "link": "steps", "mode": "stairs", "ms": 900}, {"at": [410, 290]}]})"));
    CHECK(reality_game_path(game.get(), "[1]") == nullptr);
    CHECK_CONTAINS(reality_last_error(), "to: ");

    REQUIRE(reality_game_input(game.get(), R"({"type": "walk", "to": [200, 100]})") == REALITY_OK);
    const Json view = json_given(reality_game_view(game.get()));
    CHECK(view["position"] == parse_json("[340, 250]"));
    CHECK_CONTAINS(compact_json(view["targets"]),
                   R"("approach":[505,265],"polygon":[[495,200],[519,200],[519,230],[495,230]])");
    CHECK(
        view["actors"] ==
        parse_json(R"([{"id": "ferryman", "name": "ferryman", "character": "ferryman", "at": [60, 345]}])"));

    CHECK(reality_game_create(compact_json(lighthouse_file("game")).c_str(),
                              R"({"layouts": {"landing": {"walk": {"area": []}}}})") == nullptr);
    CHECK_CONTAINS(reality_last_error(), "options.layouts.landing.walk.area: closes no surface");
}

TEST_CASE("a host plays the solver's way through as a run and verifies it") {
    const GameHandle game =
        started_lighthouse({{"answersQuestions", true}, {"run", JsonObject{{"category", "any"}}}});
    const Json solution =
        json_given(reality_game_solve(game.get(), R"({"scenarios": {"bell": {"signals": ["hook.door"]}}})"));
    CHECK(solution["status"] == "solved");
    REQUIRE(solution["runs"].as_array().size() == 3);
    CHECK(std::string(reality_game_run(game.get())).empty());

    const Json witness = parse_json(solution["runs"].as_array().front()["witness"].text());
    for (const Field& entry : Field(witness)["session"]["log"].items()) {
        if (!entry["act"]) continue;
        JsonObject action = entry["act"].object();
        action.set("type", "act");
        REQUIRE(reality_game_input(game.get(), compact_json(action).c_str()) == REALITY_OK);
        for (const Field& pick : entry["picks"].items())
            REQUIRE(reality_game_input(
                        game.get(),
                        compact_json(JsonObject{{"type", "answer"}, {"pick", pick.json()}}).c_str()) ==
                    REALITY_OK);
        // A walk leaves no entry, and must not change the times.
        reality_game_input(game.get(), R"({"type": "walk", "to": [600, 320]})");
    }
    const std::string run_text = compact_json(json_given(reality_game_run(game.get())));
    CHECK(json_given(reality_game_verify(game.get(), run_text.c_str(), nullptr))["verdict"] == "valid");
    CHECK(json_given(reality_game_verify(game.get(), "{", nullptr))["code"] == "envelope-shape");
    CHECK(json_given(reality_game_solve(game.get(), R"({"maxStates": 5})"))["status"] == "truncated");
    CHECK(reality_game_run(started_lighthouse().get()) == nullptr);
}

TEST_CASE("a host chooses a world and its save file keeps it") {
    NEEDS_VECTORS();
    const TempDir folder;
    const std::string content = compact_json(vector_json("engine/games/reference-full.game.json"));
    JsonObject options{{"savePath", folder / "save.json"}, {"world", JsonObject{{"seed", "ws-2f3f-afa8"}}}};
    for (int opening = 0; opening < 2; ++opening) {
        const GameHandle game(reality_game_create(content.c_str(), compact_json(options).c_str()),
                              reality_game_destroy);
        CHECK(json_given(reality_game_view(game.get()))["world"] ==
              parse_json(R"({"seed": "WS-2F3F-AFA8", "mode": "remix"})"));
        options.erase("world");
    }
}

TEST_CASE("a host checks a file") {
    const char* groupings =
        R"({"groupings": [{"id": "a", "kind": "puzzle", "title": "A", "refs": ["item:oil", "item:axe"]}]})";
    CHECK(checked_by_library(groupings, JsonObject{{"game", lighthouse_file("game")}})["errors"] ==
          JsonArray(1, R"(groupings[0].refs[1]: "item:axe" is not declared in the game)"));
    CHECK(checked_by_library(groupings, JsonObject())["warnings"].as_array().size() == 1);
    CHECK_CONTAINS(compact_json(checked_by_library("{", JsonObject())["errors"]), "line 1");
    const std::string hash(64, 'a');
    const std::string assets =
        R"({"game": "g", "assets": [{"key": "k", "path": "a.png", "bytes": 1, "sha256": ")" + hash +
        R"("}]})";
    CHECK(checked_by_library(assets.c_str(), JsonObject{{"hashes", JsonObject{{"a.png", hash}}}})["errors"] ==
          JsonArray());
    CHECK_CONTAINS(compact_json(checked_by_library(assets.c_str(), JsonObject{{"hashes", JsonObject()}})),
                   "there is no file");
    CHECK(reality_check_create(nullptr, nullptr) == nullptr);
}

}  // namespace reality::test
