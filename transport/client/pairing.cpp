#include "reality/transport/client/pairing.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/transport/client/connection_request.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality {

Pairing::Pairing(Http& http, std::string_view bridge_url, std::string game_id, ClientSettings settings,
                 const std::string& claim_secret)
    : Pairing(http, bridge_url,
              PairingOptions{.game_id = std::move(game_id), .settings = std::move(settings)}, claim_secret) {}

Pairing::Pairing(Http& http, std::string_view bridge_url, PairingOptions options,
                 const std::string& claim_secret)
    : channel_(http, read_bridge_address(bridge_url, options.authorities), claim_secret,
               std::move(options.settings)),
      game_id_(std::move(options.game_id)),
      player_id_(std::move(options.player_id)),
      connector_(std::move(options.connector)),
      claim_hash_(sha256_hex(claim_secret)) {}

std::int64_t Pairing::update(Moment now) {
    client::Tick tick(now);
    if (status_ == PairingStatus::paired || status_ == PairingStatus::failed) return tick.sleep_ms();
    channel_.http().update();
    if (!call_) {
        if (backoff_.ready(tick) && tick.reached(next_claim_ms_)) {
            call_ = channel_.call(next_request(), tick);
            tick.again();
        }
    } else if (const auto answer = call_->update(tick)) {
        call_.reset();
        if (pairing_code_.empty()) {
            take_code(tick, *answer);
        } else {
            take_claim(tick, *answer);
        }
        const std::int64_t pause_ms = channel_.timings().claim_interval_ms / (code_.empty() ? 4 : 1);
        next_claim_ms_ = pairing_code_.empty() ? INT64_MIN : tick.now_ms() + pause_ms;
    }
    return tick.sleep_ms();
}

HttpRequest Pairing::next_request() const {
    if (!pairing_code_.empty()) return channel_.authorised(channel_.get("v1/pairings/" + pairing_code_));
    JsonObject body{{"gameId", game_id_}, {"claimHash", claim_hash_}};
    // Another engine's save may name a player that no bridge has, which must not keep the game from pairing.
    if (player_id_ && wire::is_ident(*player_id_)) body.set("playerId", *player_id_);
    if (!connector_.empty()) body.set("connector", connector_);
    return channel_.post("v1/pairings", body);
}

void Pairing::take_code(client::Tick& tick, const client::Answer& answer) {
    // Someone is watching the screen, so a bridge that is down is reported within seconds.
    constexpr int retries_max = 2;
    constexpr std::int64_t shortest_life_ms = 600'000;
    constexpr std::int64_t longest_life_ms = 86'400'000;

    const Json body = answer.json();
    const HttpProgress& progress = answer.progress;
    if (answer.succeeded() && wire::is_pairing_code(body["code"].text())) {
        pairing_code_ = body["code"].text();
        expires_at_ms_ = body["expiresAt"].integer().value_or(0);
        // The bridge says when a code has expired. This only bounds the wait, whatever our clock reads.
        give_up_ms_ =
            tick.now_ms() + std::clamp(expires_at_ms_ - tick.wall_ms(), shortest_life_ms, longest_life_ms);
        backoff_.reset();
        if (!connector_.empty()) return;
        code_ = pairing_code_;
        status_ = PairingStatus::waiting;
    } else if (answer.is_refusal(404, "game")) {
        fail("this bridge does not serve the game " + in_quotes(game_id_));
    } else if (progress.status == 429 && progress.retry_after_ms) {
        fail("too many codes were asked for; try again in " +
             std::to_string(*progress.retry_after_ms / 1000) + " s");
    } else if ((!progress.failure.empty() || progress.status >= 500) && backoff_.failures() < retries_max &&
               progress.retry_after_ms.value_or(0) <= channel_.timings().answer_ms) {
        backoff_.fail(channel_, tick, "asking for a code", answer);
    } else {
        fail("cannot get a pairing code: " + answer.problem());
    }
}

void Pairing::take_claim(client::Tick& tick, const client::Answer& answer) {
    const Json body = answer.json();
    if (answer.succeeded() && body["status"].text() == "paired" && wire::is_ident(body["playerId"].text()) &&
        is_capability(body["capability"].text())) {
        link_ = {.bridge_url = channel_.address().url,
                 .player_id = body["playerId"].as_string(),
                 .capability = body["capability"].as_string(),
                 .paired_at_ms = tick.wall_ms(),
                 .trust = channel_.address().trust};
        if (wire::is_ident(body["sessionId"].text())) link_.session_id = body["sessionId"].as_string();
        status_ = PairingStatus::paired;
    } else if (answer.is_refusal(410, "pairing") || answer.is_refusal(401, "claim")) {
        fail("the link for the code " + code_ + " can no longer be collected; pair again");
    } else if (answer.is_refusal(404, "pairing") || tick.reached(give_up_ms_)) {
        fail("the code " + code_ + " has expired; pair again");
    } else if (answer.succeeded() && body["status"].text() == "pending") {
        backoff_.reset();
        if (!connector_.empty()) take_connection(body["connection"]);
    } else {
        backoff_.fail(channel_, tick, "waiting for the code to be confirmed", answer);
    }
}

void Pairing::take_connection(const Json& described) {
    const AccountConnection connection = read_connection(described);
    if (connection.id.empty()) return fail("this bridge cannot pair by a connector");
    if (connection.state == ConnectionState::failed) return fail(connection.problem);
    if (connection.state != ConnectionState::waiting) return;
    code_ = connection.code;
    url_ = connection.url;
    status_ = PairingStatus::waiting;
}

void Pairing::fail(std::string problem) {
    status_ = PairingStatus::failed;
    problem_ = std::move(problem);
}

}  // namespace reality
