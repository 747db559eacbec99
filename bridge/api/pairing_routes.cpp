#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/ledger/connections.hpp"
#include "reality/bridge/ledger/footprints.hpp"
#include "reality/bridge/ledger/links.hpp"
#include "reality/bridge/ledger/pairing.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

Response code_response(const PairingCode& pairing) {
    return json_response(201, JsonObject{{"code", pairing.code}, {"expiresAt", pairing.expires_at_ms}});
}

Player confirm_and_log(const Ledger& ledger, PairingCode pairing, const PlayerChoice& choice = {}) {
    Player player = confirm_pairing(ledger, std::move(pairing), choice);
    ledger.log("pairing.confirmed", {{"playerId", player.id}});
    return player;
}

Response confirmation_response(const Player& player) {
    return json_response(200, JsonObject{{"playerId", player.id}});
}

void take_pairing_token(const Call& call) {
    if (call.tenant.pairings.take(call.client, call.now_ms())) return;
    const std::int64_t per_period = std::max<std::int64_t>(1, call.settings().limits.pairings_per_address);
    Problem wait = problems::rate;
    wait.retry_after_s = static_cast<int>((600 + per_period - 1) / per_period);
    throw Refusal(wait);
}

PlayerChoice read_player_choice(const Field& body) {
    PlayerChoice choice;
    if (body["name"]) choice.name = wire::read_ident(body["name"]);
    if (body["playerId"]) choice.id = wire::read_ident(body["playerId"]);
    if (choice.name && choice.id) body.fail("give name or playerId, not both");
    return choice;
}

/// For a rule about the code in the path.
template <typename Rule>
auto touching_code(const Call& call, const PlayerChoice& choice, Rule rule) {
    return touching(
        [&call, choice](std::string_view tenant_id, Footprint& footprint) {
            add_code(footprint, tenant_id, call.argument);
            if (choice.id) footprint.player_ids.emplace(tenant_id, *choice.id);
            if (choice.name) add_name(footprint, tenant_id, *choice.name);
        },
        rule);
}

template <typename Rule>
auto touching_code(const Call& call, Rule rule) {
    return touching_code(call, PlayerChoice(), rule);
}

Task<Response> get_keys(const Call& call) {
    co_return json_response(200, wire::keyring_json(call.profile->signer.keyring()));
}

Task<Response> get_manifest(const Call& call) {
    const Manifest& manifest = call.settings().manifest;
    const JsonObject body{{"manifest", manifest.document}, {"hash", manifest.hash}};
    co_return json_response(200, body);
}

Task<Response> post_pairing(const Call& call) {
    take_pairing_token(call);
    const Json body = call.body();
    if (body["gameId"].text() != call.settings().manifest.game_id) throw Refusal(problems::unknown_game);
    PairingCode asked;
    std::optional<std::string> connector;
    reading_body([&] {
        if (body.find("claimHash")) asked.claim_hash = wire::read_sha256_hex(Field(body)["claimHash"]);
        if (const Field id = Field(body)["playerId"]) asked.save_player_id = wire::read_ident(id);
        connector = Field(body)["connector"].optional_string();
        if (connector && !asked.claim_hash) Field(body)["claimHash"].fail("is needed beside a connector");
    });
    if (connector) take_login_token(call, call.client);
    if (config::is_web_origin(call.request.header("origin"))) asked.origin = call.request.header("origin");

    PairingCode pairing;
    if (connector) {
        pairing = co_await call.write(
            [&](const Ledger& ledger) { return start_pairing_by_connection(ledger, *connector, asked); });
    } else {
        pairing = co_await call.write(
            touching_nothing([&](const Ledger& ledger) { return start_pairing(ledger, asked); }));
    }
    co_return code_response(pairing);
}

Task<Response> post_confirmation(const Call& call) {
    const auto& token = call.token;
    const bool allowed = token && token->may_pair(call.token_context());

    // The answer tells whether a code exists, so a guesser is stopped before the lookup. A connector has a
    // bucket of its own: strangers at its address cannot lock it out.
    const std::string guesser = allowed ? token->revocation_ids().front() : call.client;
    if (!call.tenant.failures.has_token(guesser, call.now_ms())) throw Refusal(problems::rate);
    try {
        const auto confirm = touching_code(call, [&](const Ledger& ledger) {
            PairingCode pairing = unconfirmed_pairing(ledger, call.argument);
            if (!token || ledger.is_revoked(token->revocation_ids())) throw Refusal(problems::pairing_token);
            if (!allowed) throw Refusal(problems::denied);
            return confirm_and_log(ledger, std::move(pairing));
        });
        const Player player = co_await call.write(confirm);
        co_return confirmation_response(player);
    } catch (const Refusal& refusal) {
        // The service charges for a bad credential itself.
        if (!refusal.problem.is_bad_credential()) call.tenant.failures.charge(guesser, call.now_ms());
        throw;
    }
}

Task<Response> post_operator_confirmation(const Call& call) {
    const Json body = call.body();
    const PlayerChoice choice = reading_body([&] { return read_player_choice(Field(body)); });
    const auto confirm = touching_code(call, choice, [&](const Ledger& ledger) {
        return confirm_and_log(ledger, unconfirmed_pairing(ledger, call.argument), choice);
    });
    const Player player = co_await call.write(confirm);
    co_return confirmation_response(player);
}

// A crowd behind one address may ask after its own codes without end. Only a miss costs the address, and once
// its allowance is spent every answer is the same, except to a caller who holds the claim's secret.
Task<Response> get_pairing(const Call& call) {
    const auto find = [&](const Ledger& ledger) {
        return claimable_pairing(ledger, call.argument, call.request.bearer());
    };
    net::TokenBuckets& guesses = call.tenant.anonymous;
    PairingCode pairing;
    JsonObject body{{"status", "pending"}};
    try {
        co_await call.read([&](const Ledger& ledger) {
            pairing = find(ledger);
            if (const auto connection = connection_of_pairing(ledger, pairing))
                body.set("connection", describe_connection(ledger, *connection));
        });
    } catch (const Refusal&) {
        if (!guesses.take(call.client, call.now_ms())) throw Refusal(problems::rate);
        throw;
    }
    if (!pairing.claim_hash && !guesses.has_token(call.client, call.now_ms())) throw Refusal(problems::rate);

    if (pairing.confirmed) {
        const auto claiming =
            touching_code(call, [&](const Ledger& ledger) { return claim_pairing(ledger, find(ledger)); });
        const Claim claim = co_await call.write(claiming);
        if (claim.is_first) call.tenant.pairings.give_back(call.client, call.now_ms());
        body = {{"status", "paired"},
                {"playerId", claim.player.id},
                {"capability", claim.capability},
                {"sessionId", claim.player.session_id}};
    }
    co_return json_response(200, body);
}

Task<Response> post_link_code(const Call& call) {
    const PairingCode pairing =
        co_await call.write(touching_link(call.capability_hash, [&](const Ledger& ledger) {
            return start_link_code(ledger, find_link(ledger, call.capability_hash).player);
        }));
    co_return code_response(pairing);
}

}  // namespace

Routes pairing_routes() {
    return {{"GET", "/v1/keys", Caller::anyone, get_keys},
            {"GET", "/v1/manifest", Caller::anonymous, get_manifest},
            {"POST", "/v1/pairings", Caller::anyone, post_pairing},
            {"GET", "/v1/pairings/{code}", Caller::anyone, get_pairing},
            {"POST", "/v1/pairings/{code}/confirm", Caller::token_holder, post_confirmation},
            {"POST", "/v1/admin/pairings/{code}/confirm", Caller::the_operator, post_operator_confirmation,
             Route::First::body},
            {"POST", "/v1/link-codes", Caller::player, post_link_code}};
}

}  // namespace reality::bridge
