#include "reality/tests/connectors/email/mailed_game.hpp"

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

std::string manifest_with_answers() {
    Json manifest = parse_json(run({program_path("reality-game"), "manifest",
                                    "--game=" + source_path("examples/lighthouse/game.json")})
                                   .output);
    manifest.as_object().set(
        "connectors",
        parse_json(R"({"email":{"answers":[{"words":["open","door"],"signal":"hook.door"}]}})"));
    return exact_json(manifest);
}

}  // namespace

MailedGame::MailedGame()
    : bridge({.limits = without_quotas(), .manifest = manifest_with_answers()}), device(bridge, "robin") {}

void MailedGame::supervise(JsonObject options) {
    options.set("type", "email");
    bridge.stop();
    bridge.set_config("connectors", JsonObject{{"email", std::move(options)}});
    bridge.start();
}

void MailedGame::start_alone(const JsonObject& options) {
    bridge.files().write("email.token", bridge.token() + "\n");
    const JsonObject config{{"bridge", JsonObject{{"url", bridge.url()}, {"tokenFile", "email.token"}}},
                            {"gameId", bridge.config()["gameId"]},
                            {"email", options}};
    source = std::make_unique<Process>(
        Words{program_path("reality-connector"), "email",
              "--config=" + bridge.files().write("email.json", exact_json(config))});
}

std::string MailedGame::mail(const std::string& id, const std::string& text,
                             const std::string& fields) const {
    return "From: robin@player.example\nTo: gate+" + device.player().id + "@garden.example\nMessage-ID: <" +
           id + "@player.example>\n" + fields + "\n" + text + "\n";
}

std::string MailedGame::link_code() const {
    return bridge.send({"POST", "/v1/link-codes", "", device.player().capability}).text("code");
}

void MailedGame::check_save(std::int64_t openings) const {
    REQUIRE(bridge.signals_of(device.player()).size() == static_cast<std::size_t>(openings));
    device.play_until(openings);
    CHECK(device.door_openings() == openings);
}

}  // namespace reality::test
