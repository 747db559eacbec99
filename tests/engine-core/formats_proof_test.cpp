#include "reality/codec/crypto/crypto.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"
#include "reality/engine-core/session/replay.hpp"
#include "reality/tests/engine-core/verdicts.hpp"

namespace reality::test {
namespace {

Json raced_manor(std::string_view category_changes = "{}") {
    const Json category = overlaid(parse_json(R"({"id": "any", "fingerprint": ["engine"],
        "start": {"event": "sessionStarted", "session": "new"}, "finish": {"event": "itemAcquired", "item": "lamp"}})"),
                                   category_changes);
    Json game = manor_json(R"({"verbs": [{"id": "use"}], "rules": {"on": [
        {"verb": "use", "a": "key", "do": [{"random": [[{"inc": "a"}], [{"inc": "b"}]]}, {"hint": true}, {"gain": "lamp"}]}]}})");
    game.as_object().set("speedrun", JsonObject{{"rulesVersion", 1}, {"categories", JsonArray(1, category)}});
    return game;
}

/// A run of schema 1 with `changes`, sealed as the format says. Its chunk's hash is made up.
Json sealed_run(std::string_view changes = "{}", std::size_t actions = 1) {
    Json run = overlaid(
        parse_json(R"({"format": "web-scumm-speedrun", "schema": 1, "gameId": "manor", "seed": "dice",
        "engineVersion": "4.1.15", "prngVersion": 1, "timingVersion": 1, "categoryId": "any", "rulesVersion": 1, "trust": "local",
        "timing": {"rtaMs": 9, "logicalSteps": "2", "logicalTime": "5", "activeTime": "5",
                   "excluded": [{"kind": "pause", "entry": 0, "atMs": 1, "durationMs": 1}, {"kind": "save", "entry": 0, "atMs": 2, "durationMs": 1}]},
        "splits": [], "loads": [], "realitySignals": [], "inputsUsed": ["gamepad"]})"),
        changes);
    std::vector<SessionEntry> inputs(actions + 1, {input::Act{{"use", "key"}}});
    inputs.front() = {input::Start{}};
    const Replay replay = replay_entries(read_game(raced_manor()), inputs, {.seed = "dice"});

    JsonObject& members = run.as_object();
    const auto hash_of = [&](JsonObject hashed, const Strings& keys, const std::string& prefix) {
        for (const std::string& key : keys) hashed.set(key, run[key]);
        return sha256_hex(prefix + canonical_json(hashed));
    };
    const std::string engine = engine_hash("4.1.15");
    members.set("fingerprint", Fingerprint{.engine = engine}.to_json());
    const std::string chain =
        hash_of({{"fingerprint", JsonObject{{"engine", engine}}}},
                {"categoryId", "rulesVersion", "seed", "prngVersion", "timingVersion"}, "");
    members.set("h0", chain);
    JsonArray entries;
    for (const SessionEntry& entry : replay.entries) entries.push_back(entry_json(entry));
    members.set(
        "chunks",
        JsonArray(1, JsonObject{{"index", 0}, {"prevHash", chain}, {"hash", chain}, {"entries", entries}}));
    members.set("finalStateHash", canonical_hash(parse_json(logical_state_text(replay.state))));
    members.set("finalProof",
                hash_of({}, {"timing", "splits", "finalStateHash", "loads", "realitySignals"}, chain));
    return run;
}

}  // namespace

TEST_CASE("the fingerprint's logic leaves out the engine and provenance and trusted code") {
    const Json ir = parse_json(
        R"({"gameId": "g", "engine": "4.7.2", "provenance": {}, "extensions": {"trusted": "abcdef012345"}})");
    const Fingerprint fingerprint = ir_fingerprint(ir);
    CHECK(fingerprint.logic == sha256_hex(R"({"extensions":{"trusted":""},"gameId":"g"})"));
    CHECK(fingerprint.short_form() ==
          fingerprint.logic.substr(0, 8) + "-abcdef01-" + std::string(8, '?') + "-20ed5cfb");
    CHECK(presentation_hash(1, 2) == sha256_hex(R"({"game":2,"manifest":1})"));
    CHECK(trusted_extensions_hash({{"a.ts", "x"}}) == sha256_hex(R"({"a.ts":"x"})"));
    CHECK(trusted_extensions_hash({}).empty());
}

TEST_CASE("without layouts a sound run is inconclusive and says what was not checked") {
    const Judgement judgement = verify_run(raced_manor(), sealed_run());
    INFO(judgement.reason);
    CHECK(outcome_of(judgement) == "inconclusive no-layouts");
    CHECK(judgement.not_checked == Strings{"times, splits and chunk hashes: they need the rooms' layouts"});
}

TEST_CASE("each alteration of a run has its verdict") {
    const std::string zeros(64, '0');
    const std::vector<std::tuple<std::string, Json, std::string>> cases{
        {"", JsonArray(), "invalid-replay envelope-shape"},
        {"/schema", 3, "unsupported-version schema"},
        {"/schema", 2, "invalid-replay envelope-shape"},
        {"/timing/logicalTime", 5, "invalid-replay envelope-shape"},
        {"/chunks", JsonArray(), "invalid-replay envelope-shape"},
        {"/prngVersion", 2, "unsupported-version prng-version"},
        {"/timingVersion", 2, "unsupported-version timing-version"},
        {"/engineVersion", "5.0.0", "unsupported-version engine-version"},
        {"/gameId", "other", "modified-game fingerprint"},
        {"/categoryId", "all", "invalid-category-rule unknown-category"},
        {"/rulesVersion", 2, "unsupported-version rules-version"},
        {"/fingerprint/engine", zeros, "modified-game fingerprint"},
        {"/seed", "loaded", "invalid-replay chain"},
        {"/chunks/0/index", 1, "invalid-replay chunk-order"},
        {"/chunks/0/prevHash", zeros, "invalid-replay chunk-order"},
        {"/chunks/0/entries/0", JsonObject{{"enter", "hall"}}, "invalid-replay envelope-shape"},
        {"/loads", parse_json(R"([{"before": 1, "from": 1}])"), "invalid-category-rule foreign-load"},
        {"/chunks/0/entries/1/digest", "00000000", "invalid-replay replay-diverged"},
        {"/chunks/0/entries/1/rnd/0", 0.25, "invalid-replay rnd-mismatch"},
        {"/finalStateHash", zeros, "invalid-replay final-state"},
        {"/timing/rtaMs", 1, "invalid-replay chain"},
    };
    for (const auto& [pointer, value, outcome] : cases) {
        INFO(pointer);
        CHECK(outcome_of(verify_run(raced_manor(), replaced_at(sealed_run(), pointer, value))) == outcome);
    }
    CHECK(outcome_of(verify_run(manor_json(), replaced_at(sealed_run(), "/seed", "x"))) ==
          "invalid-replay chain");
}

TEST_CASE("a run must keep its category's rules") {
    const auto [rule, code] = GENERATE(table<std::string, std::string>({
        {R"({"world": {"policy": "random", "mode": "remix"}})", "legacy-world-missing"},
        {R"({"seed": "fixed"})", "seed-policy"},
        {R"({"start": {"event": "roomEntered", "room": "attic"}})", "start-trigger"},
        {R"({"finish": {"event": "endingReached"}})", "not-finished"},
        {R"({"allowHints": false})", "hints-forbidden"},
        {R"({"allowSaves": false})", "saves-forbidden"},
        {R"({"allowPauses": false})", "pauses-forbidden"},
        {R"({"inputs": {"gamepad": false}})", "input-forbidden"},
    }));
    CHECK(verify_run(raced_manor(rule), sealed_run()).code == code);
}

TEST_CASE("a run with a load is replayed through it when the category allows") {
    const Json run = sealed_run(R"({"loads": [{"before": 2, "from": 0}]})", 2);
    CHECK(verify_run(raced_manor(R"({"reload": "invalidates"})"), run).code == "reload-forbidden");
    // Its digests were recorded without the load.
    CHECK_CONTAINS(verify_run(raced_manor(), run).reason, "chunks[0].entries[2]: ");
}

}  // namespace reality::test
