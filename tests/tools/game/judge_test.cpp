#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

constexpr std::string_view bell_game = R"({"id": "lighthouse", "saveVersion": 1, "hero": "hero",
    "rooms": [{"id": "hall"}], "start": {"room": "hall"}, "reality": {"signals": [{"id": "hook.door", "source": "hook"}]}})";

Finished check_text(std::string_view text) {
    const TempDir folder;
    return run({program_path("reality-game"), "check", folder.write("file.json", text)});
}

/// A run of `bell_game` that takes one signal, and offers `jws` as its proof.
Json run_taking(const Json& payload, const std::string& jws) {
    const auto hash_of = [](std::string_view text, const std::string& prefix = "") {
        return sha256_hex(prefix + canonical_json(parse_json(text)));
    };
    JsonObject external;
    for (const char* member : {"id", "sequence", "signal", "source", "receivedAt"})
        external.set(member, payload[member]);
    JsonObject proof = external;
    external.set("playerId", payload["playerId"]);
    proof.set("jws", jws);
    proof.set("hash", sha256_hex(jws));
    proof.set("verdict", "ok");

    const std::string h0 = hash_of(
        R"({"fingerprint": {}, "categoryId": "live", "rulesVersion": 1, "seed": null, "prngVersion": 1, "timingVersion": 1})");
    Json sealed = parse_json(
        R"({"splits": [], "loads": [], "timing": {"rtaMs": 0, "logicalSteps": "2", "logicalTime": "0", "activeTime": "0", "excluded": []}})");
    JsonObject& members = sealed.as_object();
    members.set("realitySignals", JsonArray(1, proof));
    members.set(
        "finalStateHash",
        hash_of(R"({"room": "hall", "inventory": [], "flags": [], "props": [], "visible": [], "unlocked": [],
        "visited": [["hall", 1]], "counters": [], "seen": ["reality.hook.door"], "used": [], "where": [], "scripts": [],
        "active": "hero", "players": [], "done": false})"));
    members.set("finalProof", hash_of(compact_json(sealed), h0));
    members.set("h0", h0);
    const JsonArray entries{JsonObject{{"start", "new"}}, JsonObject{{"external", external}}};
    members.set("chunks",
                JsonArray(1, JsonObject{{"index", 0}, {"prevHash", h0}, {"hash", h0}, {"entries", entries}}));
    const Json head = parse_json(
        R"({"format": "web-scumm-speedrun", "schema": 1, "gameId": "lighthouse", "engineVersion": "4.1.14",
        "fingerprint": {"logic": "", "trustedExtensions": "", "presentation": "", "engine": ""},
        "prngVersion": 1, "timingVersion": 1, "categoryId": "live", "rulesVersion": 1, "trust": "local"})");
    for (const auto& [key, value] : head.as_object()) members.set(key, value);
    return sealed;
}

}  // namespace

TEST_CASE("check passes a game with warnings and refuses one with errors") {
    const Finished warned = check_text(bell_game);
    CHECK(warned.exit_code == 0);
    CHECK_CONTAINS(warned.output, R"(file.json: reality.signals[0]: nothing listens to signal "hook.door")");
    CHECK_CONTAINS(warned.output, "0 errors, 1 warning");

    const Finished refused =
        check_text(R"({"id": "g", "saveVersion": 1, "hero": "h", "rooms": [{"id": "hall"}],
        "start": {"room": "hall", "intro": [{"gain": "axe"}, {"fly": true}]}})");
    CHECK(refused.exit_code == 1);
    CHECK_CONTAINS(refused.errors, R"(file.json: start.intro[0].gain: unknown item "axe")");
    CHECK_CONTAINS(refused.errors, R"(file.json: start.intro[1]: "fly" is not a command)");
    CHECK_CONTAINS(refused.errors, "2 errors, 0 warnings");
}

TEST_CASE("check tells each kind of file by its content") {
    const auto [text, exit_code, message] = GENERATE(table<std::string, int, std::string>({
        {std::string(sample_manifest), 0, R"(the manifest of game "lighthouse", 3 signals)"},
        {R"({"schema": 1, "gameId": "g", "engine": "4.7.2", "rooms": [{"id": "a"}],
             "world": {"saveVersion": 1, "hero": "h", "start": {"room": "a"}}})",
         0, "-20ed5cfb; 0 errors"},
        {R"({"format": "web-scumm-reality-manifest", "schema": 1})", 1, "file.json: gameId: "},
        {R"({"format": "web-scumm-save", "schema": 5})", 1, "file.json: schema: "},
        {R"({"format": "web-scumm-speedrun", "schema": 2})", 1, "file.json: gameId: "},
        {R"({"kind": "web-scumm-session"})", 1, "session"},
        {R"({"format": "png"})", 1, "file.json: format: expected one of"},
        {"[]", 1, "file.json: expected an object"},
        {"{\n,", 1, "line 2"},
    }));
    const Finished finished = check_text(text);
    CHECK(finished.exit_code == exit_code);
    CHECK_CONTAINS(exit_code == 0 ? finished.output : finished.errors, message);
}

TEST_CASE("check and verify take the public files") {
    NEEDS_VECTORS();
    const std::string run_path = vector_path("engine/speedrun/reference-any.wsrun");
    CHECK_CONTAINS(check_text(compact_json(vector_json("engine/saves/demo-4.7.4.json")["envelope"])).output,
                   "digest a77ec8b0");
    CHECK_CONTAINS(check_text(compact_json(vector_json("engine/sessions/session.json"))).output,
                   "a session of 2 entries");
    CHECK_CONTAINS(run({program_path("reality-game"), "check", run_path}).output,
                   R"(a run of game "reference")");
    const auto verify = [&](Words words) {
        words.insert(words.begin(), {program_path("reality-game"), "verify", run_path,
                                     "--game=" + vector_path("engine/games/reference-full.game.json")});
        const Finished finished = run(words);
        return finished.output + "exit " + std::to_string(finished.exit_code);
    };
    const std::string layouts = "--layouts=" + vector_path("engine/layouts/reference");
    const TempDir folder;
    const JsonObject site{
        {"engine", "4.7.2"},
        {"trustedExtensions",
         vector_json("engine/speedrun/reference-any.wsrun")["fingerprint"]["trustedExtensions"]}};
    CHECK_CONTAINS(verify({}), "Verdict: inconclusive (no-layouts)\nexit 3");
    CHECK_CONTAINS(verify({layouts}), "Not checked: fingerprint.trustedExtensions");
    CHECK_CONTAINS(verify({layouts, "--fingerprint=" + folder.write("site.json", compact_json(site))}),
                   "Verdict: valid (ok)\nexit 0");
}

TEST_CASE("verify checks a run's signals against the bridge's keys") {
    const TestBridge bridge;
    const PairedPlayer player = bridge.pair();
    bridge.fill(player, 2);
    const Words signals = bridge.signals_of(player);
    const TempDir folder;
    const std::string keys = "--keys=" + folder.write("keys.json", bridge.get("/v1/keys").body);
    const auto verdict = [&](std::string_view text, Words words) {
        words.insert(words.begin(), {program_path("reality-game"), "verify", folder.write("live.wsrun", text),
                                     "--game=" + folder.write("game.json", bell_game)});
        const Finished finished = run(words);
        return finished.output + finished.errors + "exit " + std::to_string(finished.exit_code);
    };
    const auto offering = [&](const std::string& jws) {
        return compact_json(run_taking(payload_of(signals[0]), jws));
    };

    CHECK_CONTAINS(verdict(offering(signals[0]), {keys}), "Checked each signal's signed proof");
    CHECK_CONTAINS(verdict(offering(signals[0]), {keys}), "Verdict: inconclusive (no-layouts)\nexit 3");
    CHECK_CONTAINS(verdict(offering(signals[0]), {}), "Not checked: the signals' signatures");
    CHECK_CONTAINS(verdict(offering(signals[1]), {keys}), "missing-reality-proof (signal-mismatch)");
    const std::string unsigned_jws =
        signals[0].substr(0, signals[0].rfind('.') + 1) + to_base64url(std::string(64, 'x'));
    CHECK_CONTAINS(verdict(offering(unsigned_jws), {keys}),
                   "live.wsrun: realitySignals[0].jws: is refused: signature\nexit 1");

    Json unproved = parse_json(offering(signals[0]));
    unproved.as_object().erase("realitySignals");
    CHECK_CONTAINS(verdict(compact_json(unproved), {keys}), "missing-reality-proof (signal-missing)");
    CHECK_CONTAINS(verdict("{", {keys}), "invalid-replay (envelope-shape)");
    CHECK_CONTAINS(verdict(offering(signals[0]), {"--keys=" + folder.write("none.json", R"({"keys": []})")}),
                   "none.json: keys: holds no usable key");
}

}  // namespace reality::test
