#pragma once

#include <array>
#include <span>

#include "reality/bridge/api/call.hpp"

namespace reality {

struct Route {
    std::string_view method;
    /// May hold one of `{code}`, `{player}`, `{name}` and `{file}`.
    std::string_view path;
    Task<Response> (*handle)(const Call&);
    /// Takes no credential, so each request costs its address a token.
    bool anonymous = false;
    std::int64_t Limits::*body_limit = &Limits::body_bytes;
};

struct RouteMatch {
    const Route* route = nullptr;
    std::string_view argument;
};

std::span<const Route> all_routes();
RouteMatch find_route(const Request& request);

/// These belong to no tenant, so the service answers them itself.
inline constexpr auto health_paths = std::to_array<std::string_view>({"/livez", "/readyz", "/healthz"});

// pairing_routes.cpp
Task<Response> get_keys(const Call& call);
Task<Response> get_manifest(const Call& call);
Task<Response> post_pairing(const Call& call);
Task<Response> post_confirmation(const Call& call);
Task<Response> post_operator_confirmation(const Call& call);
Task<Response> get_pairing(const Call& call);
Task<Response> post_link_code(const Call& call);

// player_routes.cpp
Task<Response> get_signals(const Call& call);
Task<Response> get_events(const Call& call);
Task<Response> post_acknowledgement(const Call& call);
Task<Response> post_unlink(const Call& call);
Task<Response> get_senders(const Call& call);
Task<Response> delete_sender(const Call& call);
JsonArray senders_json(const std::vector<SenderLink>& senders);

// proposal_routes.cpp
Task<Response> post_signal(const Call& call);
Task<Response> post_batch(const Call& call);
Task<Response> post_broadcast(const Call& call);
Task<Response> post_operator_signal(const Call& call);
Task<Response> post_hook(const Call& call);

// connector_routes.cpp
Task<Response> post_provider_hook(const Call& call, const Connector& connector);
Task<Response> post_events(const Call& call);
Task<Response> post_sender_lookup(const Call& call);
Task<Response> get_checkpoint(const Call& call);

// status_routes.cpp
struct PlayerStanding {
    Player player;
    bool has_live_link = false;
};

Task<Census> take_census(const Call& call);
JsonObject bridge_status(const Call& call, const Census& census);
JsonObject player_status(const Call& call, const PlayerStanding& standing);
Task<Response> get_status(const Call& call);
Task<Response> get_metrics(const Call& call);
Task<Response> post_reload(const Call& call);
Task<Response> post_revocation_lookup(const Call& call);

// operator_routes.cpp
Task<Response> post_revocation(const Call& call);
Task<Response> get_player(const Call& call);
Task<Response> delete_player(const Call& call);
Task<Response> get_connectors(const Call& call);
Task<Response> get_history(const Call& call);
Task<Response> post_trial(const Call& call);

// overview_route.cpp
Task<Response> get_overview(const Call& call);

// activity_routes.cpp
Task<Response> get_activity(const Call& call);

// listing_routes.cpp
Task<Response> get_players(const Call& call);
Task<Response> get_timeline(const Call& call);
Task<Response> get_schedule(const Call& call);
Task<Response> delete_scheduled(const Call& call);

// document_routes.cpp
Task<Response> get_console(const Call& call);
Task<Response> get_console_file(const Call& call);
Task<Response> get_description(const Call& call);

}  // namespace reality
