#include "reality/codec/json/write.hpp"
#include "reality/transport/capi/boundary.hpp"
#include "reality/transport/client/pairing.hpp"
#include "reality/transport/client/system_http.hpp"
#include "reality/transport/wire/names.hpp"

using namespace reality;
using namespace reality::capi;

struct reality_pairing {
    reality_pairing(std::string_view bridge_url, PairingOptions options)
        : machine(http, bridge_url, std::move(options)) {}

    SystemHttp http;
    Pairing machine;
    std::string link_text;
};

namespace {

reality_pairing* start_pairing(const char* bridge_url, const char* game_id, PairingOptions options) {
    const std::string_view address = required(bridge_url, "bridge_url");
    const Json id = required(game_id, "game_id");
    naming_source("bridge_url", [&] { return read_bridge_address(address, options.authorities); });
    options.game_id = wire::read_ident(Field(id, "game_id"));
    return new reality_pairing(address, std::move(options));
}

}  // namespace

reality_pairing* reality_pairing_create(const char* bridge_url, const char* game_id) {
    return reality_pairing_create_for_player(bridge_url, game_id, nullptr);
}

reality_pairing* reality_pairing_create_for_player(const char* bridge_url, const char* game_id,
                                                   const char* player_id) {
    return guarded_pointer(
        [&] { return start_pairing(bridge_url, game_id, {.player_id = player_argument(player_id)}); });
}

reality_pairing* reality_pairing_create_with_options(const char* bridge_url, const char* game_id,
                                                     const char* options) {
    return guarded_pointer([&] {
        const Json document = parse_options(options);
        const Field given(document, "options");
        given.allow_only({"playerId", "caFile", "connector"});
        PairingOptions chosen{.player_id =
                                  player_argument(given["playerId"].optional_string().value_or("").c_str())};
        chosen.connector = given["connector"].string_or("");
        if (given["caFile"]) chosen.authorities = read_authorities_file(given["caFile"].string(1));
        return start_pairing(bridge_url, game_id, std::move(chosen));
    });
}

void reality_pairing_destroy(reality_pairing* pairing) {
    delete pairing;
}

int32_t reality_pairing_update(reality_pairing* pairing) {
    return guarded_or<int32_t>(REALITY_FAILED, [&] {
        Pairing& machine = required(pairing, "pairing")->machine;
        machine.update(Moment::now());
        switch (machine.status()) {
            case PairingStatus::starting: return REALITY_PAIRING_STARTING;
            case PairingStatus::waiting: return REALITY_PAIRING_WAITING;
            case PairingStatus::paired: return REALITY_PAIRING_PAIRED;
            case PairingStatus::failed: break;
        }
        throw Error(machine.problem());
    });
}

const char* reality_pairing_code(reality_pairing* pairing) {
    return guarded_pointer([&] { return required(pairing, "pairing")->machine.code().c_str(); });
}

const char* reality_pairing_url(reality_pairing* pairing) {
    return guarded_pointer([&] { return required(pairing, "pairing")->machine.url().c_str(); });
}

const char* reality_pairing_link(reality_pairing* pairing) {
    return guarded_pointer([&] {
        const Pairing& machine = required(pairing, "pairing")->machine;
        if (machine.status() != PairingStatus::paired)
            throw Error("there is no link until the code is confirmed");
        pairing->link_text = exact_json(link_json(machine.link()), 2) + "\n";
        return pairing->link_text.c_str();
    });
}
