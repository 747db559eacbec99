#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/status.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/transport/wire/names.hpp"

// What the operator does to one player: export, rename, reset, revoke and erase.
namespace reality::bridge {
namespace {

// Other work reaches the store between two pages of a long export.
constexpr std::int64_t export_page = 128;

struct Exported {
    Player player;
    std::vector<Capability> capabilities;
    std::vector<SenderLink> senders;
};

Json exported_player(const Exported& exported, const config::Limits& limits) {
    const Player& player = exported.player;
    const Capability latest = exported.capabilities.empty() ? Capability() : exported.capabilities.back();
    JsonObject json{{"playerId", player.id},
                    {"gameId", player.game_id},
                    {"capabilityExpiresAt", exported.capabilities.empty() ? 0 : link_end_ms(limits, latest)}};
    json.set_present("issuedAt", latest.issued_at_ms);
    if (player.revoked) json.set("revoked", true);
    json.set("sessionId", player.session_id);
    json.set_present("origin", player.origin);
    json.set_present("name", player.name);
    if (!exported.senders.empty()) json.set("senders", senders_json(exported.senders));
    return json;
}

Json exported_signal(Signer& signer, const Player& player, const StoredSignal& signal) {
    return JsonObject{
        {"playerId", player.id},
        {"sequence", signal.sequence},
        {"id", signal.id},
        {"dedupeKey", signal.dedupe_key},
        {"jws", signer.deliverable(player, signal, SignalForm::with_values)},
        {"at", signal.received_at_ms},
        {"kid", signer.kid()},
        {"payload", parse_json(signal_payload(signer.payload(player, signal, SignalForm::with_values)))}};
}

struct Revocation {
    std::optional<std::string> player_id;
    std::optional<std::string> token_id;
};

Revocation read_revocation(const Field& body) {
    body.allow_only({"playerId", "tokenId"});
    Revocation revocation;
    if (const Json* id = body.json().find("playerId")) revocation.player_id = id->text();
    if (const Json* given = body.json().find("tokenId")) {
        const std::string& id = revocation.token_id.emplace(to_lower(given->text()));
        if (id.size() < 16 || id.size() > 256 || !is_lower_hex(id))
            throw Error("tokenId: expected 16 to 256 hex digits");
    }
    return revocation;
}

Task<Response> post_revocation(const Call& call) {
    const Json body = call.body();
    const Revocation revocation = reading_body([&] { return read_revocation(Field(body)); });
    co_await call.write([&](const Ledger& ledger) {
        if (revocation.player_id) {
            revoke_player(ledger, ledger.known_player(*revocation.player_id));
            ledger.log("player.revoked", {{"playerId", *revocation.player_id}});
        }
        if (revocation.token_id) {
            ledger.tables.revoke_token(ledger.tenant_id(), *revocation.token_id);
            ledger.log("token.revoked");
        }
    });
    co_return Response();
}

Task<Response> get_player(const Call& call) {
    const Exported exported = co_await call.read([&](const Ledger& ledger) {
        const Player player = ledger.known_player(call.argument);
        return Exported{player, ledger.tables.capabilities_of(player.key),
                        ledger.tables.connectors().senders_of(player.key)};
    });
    const Player& player = exported.player;

    // Written as text page by page: as a tree, a long history would take several times its size.
    Response response{.status = 200, .content_type = "application/json"};
    std::string& text = response.body;
    text = R"({"player":)" + compact_json(exported_player(exported, call.settings().limits)) +
           R"(,"acked":)" + std::to_string(player.acknowledged) + R"(,"signals":[)";
    for (std::int64_t after = 0; after < player.last_sequence; after += export_page) {
        co_await call.read([&](const Ledger& ledger) {
            for (const StoredSignal& signal :
                 ledger.tables.read_signals(player.key, after, after + export_page)) {
                text.append(text.ends_with('[') ? "" : ",")
                    .append(compact_json(exported_signal(ledger.signer(), player, signal)));
            }
        });
    }
    text += "]}";
    co_return response;
}

Task<Response> delete_player(const Call& call) {
    co_await call.write(
        [&](const Ledger& ledger) { erase_player(ledger, ledger.known_player(call.argument)); });
    co_return Response();
}

Task<Response> post_name(const Call& call) {
    const Json body = call.body();
    const std::string name = reading_body([&] { return wire::read_ident(Field(body)["name"]); });
    co_await call.write(
        [&](const Ledger& ledger) { rename_player(ledger, ledger.active_player(call.argument), name); });
    co_return Response();
}

}  // namespace

Task<Response> reset_named_player(const Call& call) {
    const std::int64_t sequence = co_await call.write(
        [&](const Ledger& ledger) { return reset_player(ledger, ledger.active_player(call.argument)); });
    const JsonObject answer{{"sequence", sequence}};
    co_return json_response(200, answer);
}

Routes player_admin_routes() {
    return {{"POST", "/v1/admin/revoke", Caller::the_operator, post_revocation, Route::First::body},
            {"GET", "/v1/admin/players/{player}", Caller::the_operator, get_player},
            {"DELETE", "/v1/admin/players/{player}", Caller::the_operator, delete_player},
            {"POST", "/v1/admin/players/{player}/reset", Caller::the_operator, reset_named_player},
            {"POST", "/v1/admin/players/{player}/name", Caller::the_operator, post_name}};
}

}  // namespace reality::bridge
