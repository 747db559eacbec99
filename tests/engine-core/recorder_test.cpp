#include "reality/engine-core/proof/recorder.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/tests/engine-core/verdicts.hpp"

namespace reality::test {
namespace {

const SigningKey& daily_key() {
    static const SigningKey key(std::string(SigningKey::seed_bytes, 'd'));
    return key;
}

std::string signed_token(std::string_view payload, const SigningKey& key = daily_key()) {
    const std::string input = to_base64url(R"({"alg":"EdDSA","kid":"day"})") + "." + to_base64url(payload);
    return input + "." + to_base64url(key.sign(input));
}

/// The coin may lie in three places, of which the cellar is behind the door that it opens.
Json vault_game(std::string_view category_changes) {
    Json game = parse_json(
        R"({"id": "vault", "saveVersion": 1, "hero": "ann", "verbs": [{"id": "use"}], "items": {"coin": {}},
        "rooms": [{"id": "hall", "hotspots": {"dice": {}, "door": {}, "desk": {}, "shelf": {}, "cellar": {}},
            "anchors": {"desk": {"at": "desk"}, "shelf": {"at": "shelf"}, "cellar": {"at": "cellar", "reachableBy": "opened"}},
            "on": [{"verb": "use", "a": "dice", "do": [{"random": [["One."], ["Two, and a long story with it."]]}]},
                   {"id": "open", "verb": "use", "a": "door", "do": [{"set": "opened"}, "Out.", {"end": true}]}]}],
        "remix": {"schema": 1, "algorithm": "web-scumm-remix-1", "modes": [{"id": "remix", "strategy": "catalogue", "dimensions": ["coin"]}],
            "dimensions": [{"id": "coin", "kind": "item-placement", "item": "coin", "logical": true, "story": {"room": "hall", "anchor": "desk"},
                "anchors": [{"room": "hall", "anchor": "desk"}, {"room": "hall", "anchor": "shelf"}, {"room": "hall", "anchor": "cellar"}]}],
            "constraints": [{"kind": "not-behind", "item": "coin", "action": "open"}], "daily": {"kid": "day", "publicKey": ""}},
        "speedrun": {"rulesVersion": 1, "categories": [0], "splits": [{"id": "door", "at": {"event": "flagChanged", "flag": "opened"}}]},
        "start": {"room": "hall"}})");
    const Json category = overlaid(parse_json(R"({"id": "any", "timing": "igt", "fingerprint": ["logic"],
        "start": {"event": "sessionStarted"}, "finish": {"event": "endingReached"}})"),
                                   category_changes);
    game = replaced_at(game, "/speedrun/categories/0", category);
    return replaced_at(game, "/remix/daily/publicKey", to_base64url(daily_key().public_key()));
}

struct Attempt {
    explicit Attempt(std::string_view category_changes = "{}", const Json& evidence = {})
        : document(vault_game(category_changes)),
          recorder(document, with_layouts(document, layouts),
                   {.category = "any", .entropy = std::string(run_entropy_bytes, 'e'), .evidence = evidence}),
          game(in_world(with_layouts(document, layouts), Field(recorder.world()))),
          engine(game, recorder.host({})) {
        recorder.begin(0);
        engine.start(0);
    }

    void use(const std::string& thing) {
        engine.act({"use", thing});
        recorder.note_progress(engine, now_ms += 1000);
    }

    Json finish() {
        use("door");
        return parse_json(recorder.seal(engine).value());
    }

    std::string judge(const Json& run) const { return outcome_of(verify_run(document, run, {}, {layouts})); }

    Json layouts = parse_json(
        R"({"hall": {"entries": {"default": [0, 0]}, "hotspots": {"door": {"approach": [300, 0]}}}})");
    Json document;
    RunRecorder recorder;
    Game game;
    Engine engine;
    std::int64_t now_ms = 0;
};

}  // namespace

TEST_CASE("a recorded run is valid however many chunks it fills") {
    Attempt attempt;
    const int throws = GENERATE(0, 1200);
    for (int count = 0; count < throws; ++count) attempt.use("dice");
    CHECK_FALSE(attempt.recorder.seal(attempt.engine).has_value());
    const Json run = attempt.finish();
    CHECK(attempt.judge(run) == "valid ok");
    CHECK(run["chunks"].as_array().size() == (throws == 0 ? 1 : 3));
    CHECK(run["timing"]["rtaMs"] == (throws + 1) * 1000);
    // Two seconds to the door, and the shortest time that a line is shown.
    if (throws == 0) CHECK(run["timing"]["logicalTime"] == "4200000");
}

TEST_CASE("a run may load only its own saves and only where its category allows") {
    Attempt attempt;
    const State foreign = read_save(attempt.game, parse_json(attempt.engine.save_text(0))).state;
    attempt.use("dice");
    const std::string save = attempt.engine.save_text(0);
    attempt.recorder.note_save(attempt.engine, save, true, attempt.now_ms);
    attempt.use("dice");
    CHECK_CONTAINS(error_of([&] { attempt.recorder.note_load(attempt.engine, foreign); }),
                   "not made during this run");
    const State own = read_save(attempt.game, parse_json(save)).state;
    attempt.recorder.note_load(attempt.engine, own);
    attempt.engine.load(own);
    attempt.use("dice");
    const Json run = attempt.finish();
    CHECK(run["loads"] == parse_json(R"([{"before": 3, "from": 1}])"));
    CHECK(attempt.judge(run) == "valid ok");

    Attempt strict(R"({"reload": "invalidates", "allowSaves": false})");
    CHECK_CONTAINS(error_of([&] { strict.recorder.note_save(strict.engine, save, true, 0); }),
                   "no manual save");
    CHECK_CONTAINS(error_of([&] { strict.recorder.note_load(strict.engine, own); }), "no load");
}

TEST_CASE("a run is not sealed where it could not be valid") {
    CHECK_CONTAINS(error_of([] { Attempt(R"({"id": "all"})"); }), R"(no category "any")");
    CHECK_CONTAINS(error_of([] { Attempt(R"({"fingerprint": ["presentation"]})"); }),
                   "presentation, which must be given");
    CHECK_CONTAINS(error_of([] { Attempt(R"({"world": {"policy": "daily", "mode": "remix"}})"); }),
                   "needs evidence");
}

TEST_CASE("each policy of worlds and of timing has its verdict") {
    const auto [category, outcome] = GENERATE(table<std::string, std::string>({
        {R"({"world": {"policy": "random", "mode": "remix"}})", "valid ok"},
        {R"({"world": {"policy": "fixed", "mode": "remix", "fixedSeed": "ws-2f3f-afa8"}, "seed": "fixed"})",
         "valid ok"},
        {R"({"timing": "rta"})", "valid-unranked rta-unverifiable"},
    }));
    Attempt attempt(category);
    attempt.use("dice");
    CHECK(attempt.judge(attempt.finish()) == outcome);
}

TEST_CASE("no seed puts an item behind the action that needs it") {
    const Json document = vault_game("{}");
    const auto places_in = [](const Game& game) {
        IdSet places;
        for (char byte = 0; byte < 40; ++byte)
            places.emplace(
                world_of_seed(game, seed_from_bytes(std::string(seed_bytes, byte)))["assignments"]["coin"]
                    .text());
        return places;
    };
    CHECK(places_in(read_game(document)) == IdSet{"hall.desk", "hall.shelf"});
    CHECK(places_in(read_game(replaced_at(document, "/remix/constraints", JsonArray()))).size() == 3);
    CHECK_CONTAINS(error_of([] { normal_seed("WS-2F3F-AFA9"); }), "is mistyped");
}

TEST_CASE("a daily run is held to the day's signed token") {
    const std::string day =
        R"({"format": "web-scumm-daily", "v": 1, "gameId": "vault", "date": "2026-10-07", "seed": "WS-Z3QX-1ANE", "mode": "remix",
        "rules": {"category": "daily", "algorithmVersion": 1}, "notBefore": 0, "notAfter": 1})";
    Attempt attempt(R"({"world": {"policy": "daily", "mode": "remix"}})",
                    JsonObject{{"kind", "daily"}, {"token", signed_token(day)}});
    const Json run = attempt.finish();
    CHECK(run["variant"]["seed"] == "WS-Z3QX-1ANE");
    CHECK(attempt.judge(run) == "valid ok");
    const auto with_token = [&](const std::string& token) {
        return attempt.judge(replaced_at(run, "/worldEvidence/token", token));
    };
    CHECK(with_token(signed_token(day, SigningKey::generate())) ==
          "invalid-category-rule daily-proof-invalid");
    CHECK(with_token(signed_token(compact_json(overlaid(parse_json(day), R"({"seed": "WS-2F3F-AFA8"})")))) ==
          "invalid-category-rule world-policy");
    Json bare = run;
    bare.as_object().erase("worldEvidence");
    CHECK(attempt.judge(bare) == "invalid-category-rule daily-proof-missing");
}

TEST_CASE("a mystery run is held to its commitment and its minute") {
    const Json shared = parse_json(R"({"v": 1, "id": "m1", "gameId": "vault", "mode": "remix",
        "commitment": "20e82b3c79795b43a88debe5b8c563f5b2a3f82ed8fc980a914dab188e752d96"})");
    const Json reveal = overlaid(
        shared,
        R"({"format": "web-scumm-reveal", "seed": "WS-2F3F-AFA8", "nonce": "AAAAAAAAAAAAAAAAAAAAAA", "revealedAt": 1000})");
    const JsonObject evidence{
        {"kind", "mystery"},
        {"startedAt", 61'000},
        {"revealToken", signed_token(compact_json(reveal))},
        {"commitmentToken",
         signed_token(compact_json(overlaid(shared, R"({"format": "web-scumm-commit", "issuedAt": 0})")))}};
    Attempt attempt(R"({"world": {"policy": "mystery", "mode": "remix"}})", evidence);
    const Json run = attempt.finish();
    CHECK(attempt.judge(run) == "valid-unranked mystery-unwitnessed");
    CHECK(attempt.judge(replaced_at(run, "/worldEvidence/startedAt", 61'001)) ==
          "invalid-category-rule mystery-start-window");
    const std::string other_seed =
        signed_token(compact_json(overlaid(reveal, R"({"seed": "WS-Z3QX-1ANE"})")));
    CHECK(attempt.judge(replaced_at(run, "/worldEvidence/revealToken", other_seed)) ==
          "invalid-category-rule mystery-reveal");
}

}  // namespace reality::test
