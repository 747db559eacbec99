#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/ir/ir.hpp"
#include "reality/engine-core/proof/chain.hpp"
#include "reality/tests/engine-core/verdicts.hpp"

namespace reality::test {
namespace {

struct PublicRun {
    Json game = vector_json("engine/games/reference-full.game.json");
    Json run = vector_json("engine/speedrun/reference-any.wsrun");
    RunContext context{read_layout_files(read_game(game), vector_path("engine/layouts/reference")),
                       JsonObject{{"trustedExtensions", run["fingerprint"]["trustedExtensions"]}}};

    std::string judge(const Json& changed) const {
        return outcome_of(verify_run(game, changed, {}, context));
    }
};

void collect_leaves(const Json& value, const std::string& pointer, Strings& leaves) {
    if (value.is_object()) {
        for (const auto& [key, member] : value.as_object())
            collect_leaves(member, (pointer + "/").append(key), leaves);
    } else if (value.is_array()) {
        std::size_t index = 0;
        for (const Json& item : value.as_array())
            collect_leaves(item, pointer + "/" + std::to_string(index++), leaves);
    } else {
        leaves.push_back(pointer);
    }
}

/// Of the same type and length, so that it passes for one of its kind.
Json nudged(const Json& value) {
    if (!value.is_string()) return value.is_number() ? value.as_number() + 1 : 1;
    std::string text = value.as_string();
    text.back() = text.back() == '1' ? '2' : '1';
    return text;
}

}  // namespace

TEST_CASE("the public run has the times and the chain of the spec") {
    NEEDS_VECTORS();
    const Json run = vector_json("engine/speedrun/reference-any.wsrun");
    const Field entries = Field(run)["chunks"].items().at(0)["entries"];
    const Replay replay = replay_entries(public_game("reference-full", "reference"), read_entries(entries));
    std::vector<std::int64_t> times_ms;
    Strings chain{run["h0"].as_string()};
    for (const Field& entry : entries.items()) {
        times_ms.push_back(replay.links.at(times_ms.size()).time_us / 1000);
        chain.push_back(link_hash(chain.back(), entry.json(), replay, chain.size() - 1));
    }
    CHECK(times_ms == std::vector<std::int64_t>{
                          4400,   5145,   8418,   12487,  17472,  18742,  20265,  26065,  29137,  30066,
                          35866,  39679,  43259,  43259,  46779,  49807,  51235,  55048,  60848,  62720,
                          66681,  68442,  70336,  76136,  79949,  83241,  83241,  84657,  87103,  90703,
                          92104,  94628,  98208,  98208,  99337,  101783, 103183, 105383, 107583, 111954,
                          114138, 115542, 121742, 122029, 130671, 132979, 136533, 142380, 155234});
    CHECK(chain.at(1) == "f77bf9ef85781dffdc6d3a04ed9b2af0fb15049bf3ad5fc21e2e33a4c20825f2");
    CHECK(chain.at(4) == "25dab7c1cc7f6bf232a7b834466a37ca7362f8150f830a689bf1849d0aa4367c");
    CHECK(chain.at(14) == "6d5a2cee54f8d61029d0383b070f2ddef3ac433a5546c8782c37c70cdf994441");
    CHECK(chain.back() == run["chunks"].as_array().at(0)["hash"].text());
}

TEST_CASE("the public run is valid or says what could not be checked") {
    NEEDS_VECTORS();
    const PublicRun given;
    CHECK(given.judge(given.run) == "valid ok");
    const Judgement unhashed = verify_run(given.game, given.run, {}, {given.context.layouts});
    CHECK(outcome_of(unhashed) == "inconclusive fingerprint-unchecked");
    CHECK(
        unhashed.not_checked ==
        Strings{"fingerprint.trustedExtensions: it does not follow from the game's file, and was not given"});
    CHECK(outcome_of(verify_run(given.game, given.run, {}, {nullptr, given.context.fingerprint})) ==
          "inconclusive no-layouts");
    CHECK(outcome_of(verify_run(replaced_at(given.game, "/items/lamp/name", "torch"), given.run, {},
                                given.context)) == "modified-game fingerprint");
    const Json moved = replaced_at(given.context.layouts, "/yard/props/lamp/approach/0", 400);
    CHECK(verify_run(given.game, given.run, {}, {moved, given.context.fingerprint}).verdict ==
          RunVerdict::invalid_replay);

    CHECK(given.judge(replaced_at(given.run, "/variant", nullptr)) == "invalid-replay world-missing");
    CHECK(given.judge(replaced_at(given.run, "/variant/seed", "other")) == "invalid-replay world-hash");
    CHECK(given.judge(overlaid(given.run, R"({"worldEvidence": {"kind": "x"}})")) ==
          "invalid-replay world-shape");
    CHECK(check_run(given.run).code == "no-game");
    CHECK(check_run(replaced_at(given.run, "/splits/0/rtaMs", 1)).code == "chain");
}

TEST_CASE("no time or entry or hash of the public run can be altered") {
    NEEDS_VECTORS();
    const PublicRun given;
    Strings leaves;
    for (const std::string member :
         {"timing", "splits", "chunks", "h0", "finalStateHash", "finalProof", "runSeed", "variant"})
        collect_leaves(given.run[member], "/" + member, leaves);
    leaves.insert(leaves.end(),
                  {"/fingerprint/logic", "/fingerprint/trustedExtensions", "/fingerprint/engine"});
    REQUIRE(leaves.size() > 200);
    for (const std::string& pointer : leaves) {
        const Json altered = replaced_at(given.run, pointer, nudged(*given.run.at_pointer(pointer)));
        const std::string outcome = given.judge(altered);
        INFO(pointer << ": " << outcome);
        CHECK_FALSE((outcome.starts_with("valid") || outcome.starts_with("inconclusive")));
    }
}

TEST_CASE("a faster time is refused even under a new seal") {
    NEEDS_VECTORS();
    const PublicRun given;
    for (const char* pointer :
         {"/timing/logicalTime", "/timing/activeTime", "/timing/logicalSteps", "/splits/1/logicalTime"}) {
        Json faster = replaced_at(given.run, pointer, "40");
        faster.as_object().set("finalProof", final_proof(faster));
        INFO(pointer);
        CHECK(check_run(faster).code == "no-game");
        CHECK(given.judge(faster).starts_with("invalid-replay"));
    }
}

TEST_CASE("a game projects to the public IR") {
    NEEDS_VECTORS();
    Json expected =
        replaced_at(vector_json("engine/games/reference-full.ir.json"), "/extensions/trusted", "");
    for (const char* member : {"engine", "provenance"}) expected.as_object().erase(member);
    CHECK(canonical_json(ir_of(vector_json("engine/games/reference-full.game.json"))) ==
          canonical_json(expected));
}

TEST_CASE("the four public worlds follow from their seeds") {
    NEEDS_VECTORS();
    const Game game = public_game("reference-full", "reference");
    CHECK(world_of_seed(game, "WS-2F3F-AFA8", "remix")["hash"] ==
          "62c03d816125929fa50deb8bd90db5deebac0758407eb36a970e2afc201d5ea9");
    CHECK(world_of_seed(game, "ws oooo clsw", "remix")["hash"] ==
          "11e57b4c520efa205665c4d5695fb34c05e619021d728a84af49208c7dc96706");
    CHECK(world_of_seed(game, "WS-XN9K-S45W", "remix")["hash"] ==
          "02de11d2ca20e94140ad60baa937760549b45f753c8c4779e56c31bf4db61e45");
    CHECK(world_of_seed(game, "WS-CBHB-45E0", "remix")["hash"] ==
          "dee03fcdfea63b0fd740ce993360812542bb6167235e39a4f0a509abbab6f51a");
}

TEST_CASE("the public sessions of other worlds take the times of the spec") {
    NEEDS_VECTORS();
    const auto [seed, time_us, active_us] = GENERATE(table<std::string, std::int64_t, std::int64_t>(
        {{"WS-2F3F-AFA8", 155'720'000, 143'920'000}, {"WS-XN9K-S45W", 155'234'000, 143'434'000}}));
    const Replay replay =
        replay_session(public_game("reference-full", "reference"),
                       read_session(vector_json("engine/sessions/remix-" + seed + ".session.json")));
    CHECK(replay.links.at(48).time_us == time_us);
    CHECK(replay.links.at(48).active_us == active_us);
    CHECK_FALSE(replay.impossible.has_value());
}

}  // namespace reality::test
