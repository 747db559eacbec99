#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/tests/bridge/api/peers.hpp"

namespace reality::test {
namespace {

std::string hook_body(const std::string& player_id, const Json& event, const Json& id) {
    return compact_json(JsonObject{{"playerId", player_id}, {"event", event}, {"id", id}});
}

TEST_CASE("a batch answers each proposal as the single route would") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    const Response answer = bridge.propose_batch(
        {door_proposal(player, "a"), door_proposal(player, "a"), door_proposal(player, ""), 7,
         door_proposal(player, "b", {{"signal", "hook.unknown"}}), door_proposal({.id = nobody}, "b"),
         door_proposal(player, "b", {{"signal", "mail.answer"}, {"source", "mail"}}),
         door_proposal(player, "b")});
    REQUIRE(answer.outcome() == "200");
    const JsonArray& results = answer.json["results"].as_array();
    Words outcomes;
    for (const Json& result : results) {
        const int status = static_cast<int>(result["status"].integer().value());
        outcomes.push_back(Response{.status = status, .json = result}.outcome());
    }
    CHECK(join(outcomes, ", ") == "202, 200, 400 shape, 400 shape, 422 signal, 404 player, 403 denied, 202");
    CHECK(members_of(results.at(0)) == "id sequence duplicate status");
    CHECK(results.at(1)["id"] == results.at(0)["id"]);
    CHECK(results.at(7)["sequence"] == Json(2));
    CHECK(bridge.signals_of(player).size() == 2);
}

TEST_CASE("a batch is refused whole for its shape or size or token") {
    const TestBridge bridge({.limits = {{"batchBytes", 100'000}}});
    const PairedPlayer player = bridge.pair();
    const Json one = door_proposal(player, "a");
    CHECK(bridge.propose_batch({}).outcome() == "400 shape");
    CHECK(bridge.propose_batch(JsonArray(501, one)).outcome() == "400 shape");
    CHECK(bridge.post("/v1/signals/batch", JsonObject{{"signals", one}}, bridge.token()).outcome() ==
          "400 shape");
    CHECK(bridge.propose_batch(JsonArray(500, door_proposal(player, std::string(200, 'k')))).outcome() ==
          "413 size");
    CHECK(bridge.post("/v1/signals/batch", JsonObject{{"signals", JsonArray(1, one)}}, "x").outcome() ==
          "401 format");
    CHECK(bridge.signals_of(player).empty());
    CHECK(bridge.propose_batch(JsonArray(500, one)).json["results"].as_array().size() == 500);
}

TEST_CASE("each proposal of a batch counts against the default quota and backlog") {
    const auto [lifted, allowed, code] = GENERATE(table<std::string, std::size_t, std::string>(
        {{"pendingPerPlayer", 120, "quota"}, {"perMinutePerConnector", 1000, "pending"}}));
    const TestBridge bridge({.limits = {{lifted, 1'000'000}}});
    const PairedPlayer player = bridge.pair();
    bridge.fill(player, static_cast<int>(allowed) - 1);
    const Response answer = bridge.propose_batch({door_proposal(player, "a"), door_proposal(player, "b")});
    CHECK(answer.json["results"].as_array().at(0)["sequence"] == Json(allowed));
    CHECK(answer.json["results"].as_array().at(1)["error"] == Json(code));
}

TEST_CASE("a demo webhook is verified on the bytes received and deduplicated by its id") {
    TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    const std::string body =
        R"({ "id":"m-\u00e9", "n":1.0, "event":"door", "playerId":")" + player.id + "\" }\n";
    CHECK(bridge.webhook("hook", body).outcome() == "202");
    CHECK(bridge.webhook("hook", body).outcome() == "200");
    bridge.start();
    CHECK(bridge.webhook("hook", body).outcome() == "200");
    CHECK(bridge.webhook("hook", hook_body(player.id, "hook.bell", "2")).outcome() == "202");
    CHECK(bridge.webhook("mail", hook_body(player.id, "answer", "2")).outcome() == "202");

    Words seen;
    for (const std::string& jws : bridge.signals_of(player)) {
        const Json payload = payload_of(jws);
        seen.push_back(payload["signal"].as_string() + " " + payload["dedupeKey"].as_string());
    }
    CHECK(seen == Words{"hook.door hook:m-é", "hook.bell hook:2", "mail.answer mail:2"});
}

TEST_CASE("a demo webhook checks name and size and signature and event and id in that order") {
    const TestBridge bridge;
    const std::string huge(8193, ' ');
    CHECK(bridge.send({"POST", "/v1/hooks/unknown", huge}).outcome() == "404 hook");
    CHECK(bridge.send({"POST", "/v1/hooks/hook", huge}).outcome() == "413 size");
    const std::string digest = to_hex(hmac_sha256(bridge.config()["webhooks"]["hook"]["secret"].text(), "{"));
    for (const std::string& signature : Words{digest, "sha256=", "sha256=" + digest.substr(0, 62),
                                              "sha256=" + digest + "00", "sha256=" + sha256_hex("{")}) {
        const Headers headers{{"X-Web-Scumm-Signature", signature}};
        CHECK(bridge.send({"POST", "/v1/hooks/hook", "{", "", headers}).outcome() == "401 signature");
    }
    CHECK(bridge.send({"POST", "/v1/hooks/hook", "{"}).outcome() == "401 signature");
    CHECK(bridge.webhook("hook", "{").outcome() == "400 shape");
    CHECK(bridge.webhook("hook", "null").outcome() == "400 shape");
    CHECK(bridge.webhook("hook", hook_body(nobody, "window", "")).outcome() == "422 event");
    CHECK(bridge.webhook("hook", hook_body(nobody, "mail.answer", "1")).outcome() == "422 event");
    CHECK(bridge.webhook("hook", hook_body(nobody, "door", "")).outcome() == "400 shape");
    CHECK(bridge.webhook("hook", hook_body(nobody, "door", 1)).outcome() == "400 shape");
    CHECK(bridge.webhook("hook", hook_body(nobody, "door", std::string(252, 'i'))).outcome() == "400 shape");
    CHECK(bridge.webhook("hook", hook_body(nobody, "door", "1")).outcome() == "404 player");
}

}  // namespace
}  // namespace reality::test
