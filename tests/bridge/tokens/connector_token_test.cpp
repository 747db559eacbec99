#include "reality/bridge/tokens/connector_token.hpp"

#include "reality/bridge/tokens/message.hpp"
#include "reality/bridge/tokens/token.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/tests/bridge/tokens/datalog_text.hpp"
#include "reality/tests/support/process.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

// From the tests of quest'n'click's Bridge (MIT): a token for p-1 and p-2, and the same narrowed to p-2.
constexpr std::string_view granted_sample =
    "EuUCCvoBCgljb25uZWN0b3IKBm1haWwtMQoEZ2FtZQoHc2lnbmFscwoIYXVkaWVuY2UKDGJyaWRnZS5sb2NhbAoGc291cmNlCgRt"
    "YWlsCgZzaWduYWwKE21haWwuYW5zd2VyLmNvcnJlY3QKBnBsYXllcgoDcC0xCgNwLTIKAXQYAyIKCggIgAgSAxiBCCIKCggIgggS"
    "AxiDCCIKCggIhAgSAxiFCCIKCggIhggSAxiHCCIKCggIiAgSAxiJCCIKCggIiggSAxiLCCIKCggIiggSAxiMCDIoCiYKAggbEgcI"
    "BRIDCI0IGhcKBQoDCI0ICggKBiDQ4ZPWBgoEGgIIABIkCAASIEjN-PUyBjas0ci6Y71BYaU8GMZt5mVF8DfhaIOt-kVyGkDgqXxL"
    "EXWROVkGB5J1UMjbQN2wVHH9IH8HWwKGACb-z6LSgqKTLhfFzMpOGr1EPyI4IalZBuiGIzYsAlid8hUJIiIKIBfuKQySLUH8hQAR"
    "2mUQ1S_yNi7T0Be1HC1COCP_OS23";
constexpr std::string_view narrowed_sample =
    "EuUCCvoBCgljb25uZWN0b3IKBm1haWwtMQoEZ2FtZQoHc2lnbmFscwoIYXVkaWVuY2UKDGJyaWRnZS5sb2NhbAoGc291cmNlCgRt"
    "YWlsCgZzaWduYWwKE21haWwuYW5zd2VyLmNvcnJlY3QKBnBsYXllcgoDcC0xCgNwLTIKAXQYAyIKCggIgAgSAxiBCCIKCggIgggS"
    "AxiDCCIKCggIhAgSAxiFCCIKCggIhggSAxiHCCIKCggIiAgSAxiJCCIKCggIiggSAxiLCCIKCggIiggSAxiMCDIoCiYKAggbEgcI"
    "BRIDCI0IGhcKBQoDCI0ICggKBiDQ4ZPWBgoEGgIIABIkCAASIEjN-PUyBjas0ci6Y71BYaU8GMZt5mVF8DfhaIOt-kVyGkDgqXxL"
    "EXWROVkGB5J1UMjbQN2wVHH9IH8HWwKGACb-z6LSgqKTLhfFzMpOGr1EPyI4IalZBuiGIzYsAlid8hUJGqsBCkEKDnJlcXVlc3Rf"
    "cGxheWVyCgFwGAMyKgooCgIIGxIICI4IEgMIjwgaGAoJCgdKBQoDGIwICgUKAwiPCAoEGgIIBRIkCAASIFzMbNvpUGhrXBSxIAcm"
    "E2r_4ud8LFvLs_tftn-g3SVRGkDAJiBVH7fmr-csYoSeVxVhKhdJEeoafxMN4uO2TvMYaWxnMiVhu5PQYeKlsk_DNyHUX1ojHD6E"
    "rlymL0UWQ2sOIiIKIPXPkyKQNrEbuGKHnAUgy9q-Rk8ox20VScAzaz8-CcAV";

constexpr std::int64_t expiry_ms = 1'791'291'600'000;  // 2026-10-06T13:00:00Z
constexpr TokenContext in_time{"signals", "bridge.local", "default", expiry_ms - 1};
constexpr std::string_view answer = "mail.answer.correct";

SigningKey test_root() {
    return SigningKey(std::string(32, '\x33'));
}
ConnectorToken verified(std::string_view text) {
    return ConnectorToken::verify(text, test_root().public_key());
}

Grant mail_grant() {
    return {.connector = "mail-1",
            .game_id = "signals",
            .audience = "bridge.local",
            .sources = {"mail"},
            .signals = {std::string(answer)},
            .players = std::vector<std::string>{"p-1", "p-2"},
            .expires_at_ms = expiry_ms};
}

TokenContext at_time(std::int64_t now_ms) {
    TokenContext context = in_time;
    context.now_ms = now_ms;
    return context;
}

bool serves(std::string_view text, std::string_view player, const TokenContext& context = in_time) {
    return verified(text).may_propose(context, {player, "mail", answer});
}

std::vector<std::string> encoded_blocks(std::string_view text) {
    const std::string bytes = from_base64url(text).value();
    const biscuit::Message token(bytes, "Biscuit", 4);
    std::vector<std::string_view> blocks = token.repeated_bytes(3);
    blocks.insert(blocks.begin(), token.bytes(2));
    std::vector<std::string> encoded;
    encoded.reserve(blocks.size());
    for (const auto block : blocks)
        encoded.push_back(to_hex(biscuit::Message(block, "SignedBlock", 5).bytes(1)));
    return encoded;
}

JsonArray ask_official_library(const JsonArray& jobs) {
    const Json input = JsonObject{{"seed", to_hex(test_root().seed())}, {"jobs", jobs}};
    const Finished peer =
        run({"node", "--experimental-wasm-modules", source_path("tests/bridge/tokens/peer.mjs")},
            compact_json(input));
    INFO(peer.errors);
    REQUIRE(peer.exit_code == 0);
    return parse_json(split(trim(peer.output), '\n').back()).as_array();
}

Json peer_job(std::string_view action, std::string_view token, std::string_view code = "") {
    return JsonObject{{"action", action}, {"token", token}, {"code", code}};
}

/// The bridge's question for a proposal, in the official library's words.
Json proposal_job(std::string_view token, const std::string& player) {
    return peer_job("authorize", token, "request_player(\"" + player + R"(");
        time(2026-10-06T12:59:59Z); request_game("signals"); request_audience("bridge.local");
        request_tenant("default"); request_source("mail"); request_signal("mail.answer.correct");
        known(true) <- request_player($p), player($p);
        known(true) <- any_player(true);
        allow if known(true), request_game($g), game($g), request_audience($a), audience($a),
            request_source($s), source($s), request_signal($x), signal($x);)");
}

}  // namespace

TEST_CASE("tokens of the reference bridge hold") {
    CHECK(serves(granted_sample, "p-1"));
    CHECK(serves(granted_sample, "p-2"));
    CHECK_FALSE(serves(granted_sample, "p-3"));
    CHECK_FALSE(serves(granted_sample, "p-1", at_time(expiry_ms)));
    CHECK(serves(narrowed_sample, "p-2"));
    CHECK_FALSE(serves(narrowed_sample, "p-1"));

    const auto ids = verified(narrowed_sample).revocation_ids();
    REQUIRE(ids.size() == 2);
    CHECK(ids[0].starts_with("e0a97c4b11759139"));
    CHECK(ids[1].starts_with("c02620551fb7e6af"));
    CHECK(verified(granted_sample).revocation_ids() == std::vector{ids[0]});
}

TEST_CASE("our blocks are those of the reference bridge byte for byte") {
    const std::string text =
        attenuate_token(mint_token(mail_grant(), test_root()), {.players = std::vector<std::string>{"p-2"}});
    CHECK(encoded_blocks(text) == encoded_blocks(narrowed_sample));
}

TEST_CASE("a token allows only what was granted") {
    Grant grant = mail_grant();
    grant.players.reset();
    grant.tenant_id = "default";
    const ConnectorToken token = verified(mint_token(grant, test_root()));
    CHECK(token.may_propose(in_time, {"p-9", "mail", answer}));
    CHECK_FALSE(token.may_propose(in_time, {"p-9", "chat", answer}));
    CHECK_FALSE(token.may_propose(in_time, {"p-9", "mail", "mail.other"}));
    CHECK_FALSE(token.may_pair(in_time));

    grant.may_pair = true;
    const ConnectorToken pairing = verified(mint_token(grant, test_root()));
    CHECK(pairing.may_pair(in_time));
    const TokenContext elsewhere = GENERATE(
        TokenContext{"other", "bridge.local", "default", 0}, TokenContext{"signals", "other", "default", 0},
        TokenContext{"signals", "bridge.local", "other", 0}, at_time(expiry_ms));
    CHECK_FALSE(pairing.may_propose(elsewhere, {"p-9", "mail", answer}));
    CHECK_FALSE(pairing.may_pair(elsewhere));
}

TEST_CASE("an appended block narrows a token and never widens it") {
    Grant grant = mail_grant();
    grant.may_pair = true;
    const std::string text = mint_token(grant, test_root());

    const std::string sooner = attenuate_token(text, {.expires_at_ms = 5'999});
    CHECK(serves(sooner, "p-1", at_time(4'999)));
    CHECK_FALSE(serves(sooner, "p-1", at_time(5'000)));
    CHECK(verified(sooner).may_pair(at_time(4'999)));
    CHECK_FALSE(serves(attenuate_token(text, {.expires_at_ms = expiry_ms * 2}), "p-1", at_time(expiry_ms)));

    const std::string fewer = attenuate_token(text, {.players = std::vector<std::string>{"p-2", "p-3"}});
    CHECK(serves(fewer, "p-2"));
    CHECK_FALSE(serves(fewer, "p-1"));
    CHECK_FALSE(serves(fewer, "p-3"));
    CHECK_FALSE(verified(fewer).may_pair(in_time));

    const auto claims =
        parse_datalog("any_player(true); player($p) <- request_player($p); time(1971-01-01T00:00:00Z);");
    const std::string wider = biscuit::attenuate(text, claims.block);
    CHECK(serves(wider, "p-1"));
    CHECK_FALSE(serves(wider, "p-3"));
    CHECK_FALSE(serves(wider, "p-1", at_time(expiry_ms)));
}

TEST_CASE("a grant of many players works until the token is too large") {
    Grant grant = mail_grant();
    const auto add_players = [&](int from, int to) {
        for (int i = from; i < to; ++i) grant.players->push_back("p-000000000000" + std::to_string(i));
    };
    add_players(1'000, 2'400);
    const std::string text = mint_token(grant, test_root());
    CHECK(serves(text, grant.players->back()));
    CHECK_FALSE(serves(text, "p-3"));
    add_players(2'400, 2'600);
    CHECK(error_of([&] { mint_token(grant, test_root()); }) == "the token has more than 65536 characters");
}

TEST_CASE("a token that could never be used is not minted") {
    const auto error_after = [](void (*change)(Grant&)) {
        Grant grant = mail_grant();
        change(grant);
        return error_of([&] { mint_token(grant, test_root()); });
    };
    CHECK_CONTAINS(error_after([](Grant& grant) { grant.sources.clear(); }), "names no source");
    CHECK_CONTAINS(error_after([](Grant& grant) { grant.signals.clear(); }), "names no signal");
    CHECK_CONTAINS(error_after([](Grant& grant) { grant.players->clear(); }), "names no player");
    CHECK_CONTAINS(error_after([](Grant& grant) { grant.expires_at_ms = -1; }), "needs an expiry");
    CHECK_CONTAINS(error_after([](Grant& grant) { grant.connector = "\xff"; }), "not UTF-8");
}

TEST_CASE("a token is padded base64 and is read with or without its padding") {
    Grant grant = mail_grant();
    grant.connector += GENERATE("", "x", "xx");
    const std::string text = mint_token(grant, test_root());
    CHECK(text.size() % 4 == 0);
    CHECK(serves(text, "p-1"));
    CHECK(serves(text.substr(0, text.find('=')), "p-1"));
    CHECK(error_of([&] { verified(text + "\n"); }) == "the token is not URL-safe base64");
    CHECK(error_of([&] { verified("biscuit:" + text); }) == "the token is not URL-safe base64");
}

TEST_CASE("a token that is cut or changed or foreign is refused") {
    const std::string bytes = from_base64url(narrowed_sample).value();
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        CAPTURE(i);
        CHECK_THROWS_AS(verified(to_base64url(bytes.substr(0, i))), Error);
        for (int bit = 0; bit < 8; ++bit) {
            std::string changed = bytes;
            changed[i] = static_cast<char>(changed[i] ^ 1 << bit);
            CHECK_THROWS_AS(verified(to_base64url(changed)), Error);
        }
    }

    const biscuit::Message token(bytes, "Biscuit", 4);
    const std::string without_last_block =
        biscuit::bytes_field(2, token.bytes(2)) + biscuit::bytes_field(4, token.bytes(4));
    CHECK(error_of([&] { verified(to_base64url(without_last_block)); }) ==
          "the token's proof does not match its last block");
    CHECK(error_of([&] { verified(to_base64url(bytes + biscuit::number_field(5, 1))); }) ==
          "field 5 of Biscuit is unknown");
    CHECK(error_of([] { verified(mint_token(mail_grant(), SigningKey::generate())); }) ==
          "block 0: the signature is not by this root key");
    CHECK(error_of([] { verified(biscuit::append_encoded_block(granted_sample, "\x18\x07")); }) ==
          "block 1: field 3 of Block has an unknown value");
}

TEST_CASE("a token of the official library passes here and back") {
    const std::string code =
        R"(connector("mail-1"); game("signals"); audience("bridge.local"); source("mail");
        signal("mail.answer.correct"); any_player(true); check if time($t), $t < 2026-10-06T13:00:00Z;)";
    const JsonArray made = ask_official_library(
        {peer_job("mint", "", code), peer_job("seal", granted_sample),
         JsonObject{{"action", "vouch"}, {"token", granted_sample}, {"fact", "cleared(true)"}}});
    const std::string_view minted = made[0].text();
    CHECK(serves(minted, "p-1"));
    CHECK_FALSE(serves(minted, "p-1", at_time(expiry_ms)));
    CHECK(serves(made[1].text(), "p-1"));
    CHECK_CONTAINS(error_of([&] { attenuate_token(made[1].text(), {}); }), "sealed");
    CHECK_FALSE(serves(made[2].as_array()[0].text(), "p-1"));
    const std::string_view vouched = made[2].as_array()[1].text();
    CHECK(serves(vouched, "p-1"));

    const std::string narrowed = attenuate_token(GENERATE(true, false) ? minted : vouched,
                                                 {.players = std::vector<std::string>{"p-2"}});
    CHECK(ask_official_library({proposal_job(narrowed, "p-1"), proposal_job(narrowed, "p-2"),
                                peer_job("revocationIds", narrowed)}) ==
          JsonArray{false, true, Json::array_of(verified(narrowed).revocation_ids())});
}

TEST_CASE("both libraries agree on blocks that either appends to our token") {
    // Each lets p-2 through and stops p-1.
    const std::vector<std::string> blocks{
        R"(check if request_player("p-2");)",
        R"(reject if request_player($p), $p.ends_with("1");)",
        R"(check all request_player($p), $p.matches("^p-[2-9]$");)",
        R"(mine("p-2"); ok($p) <- mine($p), player($p), request_player($p); check if ok($p);)",
        R"(check if request_player($p), {"p-2", "p-3"}.union({"p-4"}).intersection({"p-1", "p-2"}).contains($p);)",
        R"(check if request_player($p), {"p-2": [1, null], 7: hex:00}.get($p).type() == "array";)",
        R"(check if request_player($p), ["1", "2"].any($n -> "p-" + $n === $p && $n != "1");)",
        R"(check if request_player($p), (6 / {"p-1": 0, "p-2": -3}.get($p) === -2).try_or(false);)",
        R"(check if request_player($p), $p === "p-2" || 9223372036854775807 + 1 > 0;)",
        R"(check if request_player($p), $p !== "p-1", 6 & 3 | 8 ^ 1 === 11 trusting previous;)",
        R"(check if request_player("p-2") or request_tenant("other");)"};
    const std::string ours = mint_token(mail_grant(), test_root());
    JsonArray appends;
    for (const std::string& code : blocks) appends.push_back(peer_job("append", ours, code));
    JsonArray tokens = ask_official_library(appends);
    for (const std::string& code : blocks)
        tokens.emplace_back(biscuit::attenuate(ours, parse_datalog(code).block));

    JsonArray questions;
    for (const Json& token : tokens)
        questions.insert(questions.end(),
                         {proposal_job(token.text(), "p-1"), proposal_job(token.text(), "p-2")});
    const JsonArray answers = ask_official_library(questions);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        CAPTURE(i, blocks[i % blocks.size()]);
        CHECK_FALSE(serves(tokens[i].text(), "p-1"));
        CHECK(serves(tokens[i].text(), "p-2"));
        CHECK(answers.at(2 * i) == false);
        CHECK(answers.at(2 * i + 1) == true);
    }
}

}  // namespace reality::test
