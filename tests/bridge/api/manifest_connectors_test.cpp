#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/tests/bridge/api/peers.hpp"

// The manifest's `connectors` block as rules, and what the sources that follow it ask of the bridge.
namespace reality::test {
namespace {

std::string manifest_with(std::string_view connectors) {
    Json manifest = parse_json(sample_manifest);
    manifest.as_object().set("connectors", parse_json(connectors));
    return compact_json(manifest);
}

constexpr std::string_view described_sources = R"({
    "email": {"answers": [{"words": ["blue", "key"], "signal": "mail.answer"}], "otherwise": "hook.bell"},
    "telnet": {"commands": [{"says": "status", "reply": "Idle."},
                            {"says": "open door", "reply": "Click.", "signal": "hook.door"}]},
    "open-badge": {"issuers": ["https://issuer.example"], "valid": "hook.door"}})";

struct Described {
    explicit Described(std::string_view entries = "{}")
        : bridge(
              {.limits = without_quotas(), .manifest = manifest_with(described_sources), .running = false}) {
        bridge.set_config("connectors", parse_json(entries));
        bridge.start();
    }

    Response post(const std::string& name, JsonObject event, const std::string& token) {
        event.set("id", ++events_made);
        return bridge.post("/v1/connectors/" + name + "/events", JsonObject{{"events", JsonArray{event}}},
                           token);
    }

    const std::string& token_of(const std::string& name) {
        if (!tokens.contains(name)) tokens[name] = bridge.grant({"--connector=" + name});
        return tokens[name];
    }

    Json result(const std::string& name, const JsonObject& event) {
        return post(name, event, token_of(name)).json["results"].as_array().at(0);
    }

    Json player_of(const std::string& name, const std::string& sender) {
        return bridge
            .post("/v1/connectors/" + name + "/sender", JsonObject{{"sender", sender}}, token_of(name))
            .json["playerId"];
    }

    TestBridge bridge;
    std::map<std::string, std::string> tokens;
    int events_made = 0;
};

}  // namespace

TEST_CASE("the manifest's answers and commands follow the entry's own rules") {
    Described game(R"({"post": {"type": "email", "remote": true,
                                "rules": [{"words": ["sesame"], "signal": "hook.door"}]}})");
    const PairedPlayer player = game.bridge.pair();
    const auto signal_for = [&](const char* text) {
        return game.result("post", {{"kind", "mail"}, {"player", player.id}, {"text", text}})["signal"];
    };
    CHECK(signal_for("Sesame, blue key") == "hook.door");
    CHECK(signal_for("The KEY is blue") == "mail.answer");
    CHECK(signal_for("A red key") == "hook.bell");
    CHECK(game.post("email", {}, game.token_of("post")).status == 404);

    const auto outcome_for = [&](const char* says) {
        return game.result(
            "telnet",
            {{"kind", "command"}, {"player", player.id}, {"data", JsonObject{{"command", says}}}})["outcome"];
    };
    CHECK(outcome_for("open door") == "accepted");
    CHECK(outcome_for("status") == "no-rule");
}

TEST_CASE("a link is read from its own member and ends when its source says") {
    Described game;
    const std::string code = game.bridge.request_code().text("code");
    CHECK(game.result("email", {{"sender", "ana"}, {"text", code}, {"link", ""}})["outcome"] == "no-rule");
    CHECK(game.player_of("email", "ana").is_null());
    CHECK(game.result("email", {{"sender", "ana"}, {"text", "Hi"}, {"link", "Code: " + code}})["outcome"] ==
          "linked");
    const PairedPlayer player = game.bridge.claimed_player(code);
    CHECK(game.player_of("email", "ana") == player.id);
    CHECK(game.player_of("telnet", "ana").is_null());

    const std::string second =
        game.bridge.post("/v1/link-codes", JsonObject{}, player.capability).text("code");
    CHECK(game.result("telnet", {{"sender", "word"}, {"link", second}, {"linkMs", 1}})["outcome"] ==
          "linked");
    CHECK(eventually([&] { return game.player_of("telnet", "word").is_null(); }));
    const JsonArray senders = game.bridge.get("/v1/senders", player.capability).json["senders"].as_array();
    REQUIRE(senders.size() == 1);
    CHECK(senders[0]["expiresAt"].as_number() - senders[0]["linkedAt"].as_number() == 30 * 86'400'000.0);
}

TEST_CASE("a claim stays with its first player across a crash") {
    Described game(
        R"({"open-badge": {"type": "open-badge", "remote": true, "rules": [{"signal": "hook.bell"}]}})");
    const PairedPlayer first = game.bridge.pair();
    const PairedPlayer second = game.bridge.pair();
    const auto show = [&](const PairedPlayer& player, const char* verdict) {
        return game.result("open-badge",
                           {{"kind", verdict}, {"player", player.id}, {"claim", "urn:1"}})["outcome"];
    };
    CHECK(show(second, "invalid") == "no-rule");
    CHECK(show(first, "valid") == "accepted");
    game.bridge.daemon().kill();
    game.bridge.start();
    CHECK(show(second, "valid") == "claimed");
    CHECK(show(first, "valid") == "accepted");
}

TEST_CASE("a proposing token hands over events only when it could send all that the rules can") {
    Described game;
    const auto status_with = [&](const char* name, const Words& flags) {
        return game.post(name, {}, game.bridge.grant(flags)).status;
    };
    CHECK(status_with("telnet", {"--connector=t", "--source=hook"}) == 200);
    CHECK(status_with("telnet", {"--connector=t", "--source=hook", "--signals=hook.bell"}) == 403);
    CHECK(status_with("telnet", {"--connector=t", "--source=hook", "--players=" + game.bridge.pair().id}) ==
          403);
    CHECK(status_with("email", {"--connector=t", "--source=mail", "--pair"}) == 403);

    const JsonObject login{{"sender", "word"}, {"link", game.bridge.request_code().text("code")}};
    const auto outcome_with = [&](const Words& flags) {
        return game.post("telnet", login, game.bridge.grant(flags))
            .json["results"]
            .as_array()
            .at(0)["outcome"];
    };
    CHECK(outcome_with({"--connector=t", "--source=hook"}) == "no-rule");
    CHECK(outcome_with({"--connector=t", "--source=hook", "--pair"}) == "linked");
}

TEST_CASE("a faulty section of the manifest stops only a connector that was asked for") {
    TestBridge bridge(
        {.manifest = manifest_with(R"({"email": {"otherwise": "mail.lost"}})"), .running = false});
    CHECK(bridge.command({"check"}).exit_code == 0);
    const Finished adding =
        bridge.command({"connector", "add", "email", "post", R"(--options={"mode": "imap"})"});
    CHECK(adding.exit_code == 1);
    CHECK_CONTAINS(adding.errors, "manifest.connectors.email.otherwise");
}

}  // namespace reality::test
