#include "reality/engine-core/proof/evidence.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/proof/envelope.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"

namespace reality::engine {
namespace {

constexpr std::size_t token_length_max = 4096;
constexpr double mystery_start_ms_max = 60'000;

/// Calls `read` with the token's payload. Any `Error` becomes a refusal with `code`.
template <typename Read>
auto read_token(const Game& game, const Field& token, std::string_view format, std::string_view code,
                Read read) {
    try {
        const std::vector<std::string_view> parts = split(token.string(), '.');
        const auto decoded = [&](std::size_t part) {
            return from_base64url(parts.size() == 3 ? parts[part] : "?").value_or("");
        };
        const std::optional<Json> header = try_parse_json(decoded(0));
        const std::optional<Json> payload = try_parse_json(decoded(1));
        if (!header || !payload || (*header)["alg"] != "EdDSA")
            throw Error("is not a token signed with EdDSA");
        const Json& key = game.remix["daily"];
        const std::string_view signed_part =
            std::string_view(token.string()).substr(0, token.string().rfind('.'));
        if (has_daily_key(game) &&
            ((*header)["kid"] != key["kid"] ||
             !verify_ed25519(from_base64url(key["publicKey"].text()).value_or(""), signed_part, decoded(2))))
            throw Error("is not signed with the key of remix.daily");

        const Field members(*payload);
        members["format"].one_of({format});
        members["v"].integer(1, 1);
        members["gameId"].one_of({game.id});
        read_id(members["mode"]);
        return read(members);
    } catch (const Error& error) {
        refuse_run(RunVerdict::invalid_category_rule, code, token, error.what());
    }
}

ProvedWorld read_day(const Field& day) {
    day.allow_only({"format", "v", "gameId", "date", "seed", "mode", "rules", "notBefore", "notAfter"});
    day["rules"].required().allow_only({"category", "algorithmVersion"});
    day["rules"]["category"].one_of({"daily"});
    read_id(day["date"]);
    for (const char* time : {"notBefore", "notAfter"}) day[time].number();
    return {normal_seed(day["seed"].string()), day["mode"].string(),
            day["rules"]["algorithmVersion"].integer()};
}

Json read_commitment(const Field& commitment) {
    commitment.allow_only({"format", "v", "id", "gameId", "mode", "commitment", "issuedAt"});
    for (const char* member : {"id", "commitment"}) read_id(commitment[member]);
    commitment["issuedAt"].number();
    return commitment.json();
}

Json read_reveal(const Field& reveal, const Json& commitment) {
    reveal.allow_only({"format", "v", "id", "gameId", "mode", "commitment", "seed", "nonce", "revealedAt"});
    reveal["revealedAt"].number();
    for (const char* member : {"id", "mode", "commitment"}) {
        if (reveal[member].json() != commitment[member]) reveal[member].fail("is not that of the commitment");
    }
    const JsonObject secret{{"nonce", reveal["nonce"].string()},
                            {"seed", normal_seed(reveal["seed"].string())}};
    if (canonical_hash(secret) != commitment["commitment"].text())
        reveal["seed"].fail("is not the seed that was committed to");
    return reveal.json();
}

}  // namespace

bool has_daily_key(const Game& game) {
    return game.remix["daily"]["publicKey"].is_string();
}

void check_evidence_shape(const Field& evidence) {
    if (evidence["kind"].one_of({"daily", "mystery"}) == "daily") {
        evidence["token"].string(1, token_length_max);
        return;
    }
    for (const char* token : {"commitmentToken", "revealToken"}) evidence[token].string(1, token_length_max);
    evidence["startedAt"].number();
}

ProvedWorld read_evidence(const Game& game, const Field& evidence) {
    if (evidence["kind"].string() == "daily")
        return read_token(game, evidence["token"], "web-scumm-daily", "daily-proof-invalid", read_day);

    const Json commitment = read_token(game, evidence["commitmentToken"], "web-scumm-commit",
                                       "mystery-commitment", read_commitment);
    const Json reveal = read_token(game, evidence["revealToken"], "web-scumm-reveal", "mystery-reveal",
                                   [&](const Field& payload) { return read_reveal(payload, commitment); });
    const double delay_ms = evidence["startedAt"].number() - reveal["revealedAt"].as_number();
    if (delay_ms < 0 || delay_ms > mystery_start_ms_max)
        refuse_run(RunVerdict::invalid_category_rule, "mystery-start-window", evidence["startedAt"],
                   "must be within a minute after the seed was revealed");
    return {normal_seed(reveal["seed"].text()), reveal["mode"].as_string()};
}

}  // namespace reality::engine
