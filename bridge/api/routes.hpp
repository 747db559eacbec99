#pragma once

#include <array>
#include <span>

#include "reality/bridge/api/call.hpp"

namespace reality::bridge {

/// Who may call a route. `authenticate` acts on it before the handler runs.
enum class Caller {
    anyone,
    /// Anyone, within the allowance of their address.
    anonymous,
    /// The bearer of a capability, which `find_link` checks inside the store's operation.
    player,
    /// The bearer of a connector token. Its rights depend on the body, so the handler judges them.
    token_holder,
    /// The bearer of a token for the source that the path names.
    source,
    /// Whoever signed the body with the secret of the hook that the path names.
    signer,
    /// The bearer of a token from `grant --panel`.
    panel,
    the_operator
};

struct Route {
    /// What is checked before the caller is, where the protocol gives that order.
    enum class First { nothing, body_size, body };

    std::string_view method;
    /// May hold one of `{code}`, `{player}`, `{name}` and `{file}`.
    std::string_view path;
    Caller caller;
    Task<Response> (*handle)(const Call&);
    First checks_first = First::nothing;
    std::int64_t config::Limits::*body_limit = &config::Limits::body_bytes;
};

// Each file of handlers ends with its part of the table.
using Routes = std::vector<Route>;
Routes proposal_routes();
Routes hook_routes();
Routes source_routes();
Routes action_routes();
Routes connection_routes();
Routes player_routes();
Routes pairing_routes();
Routes operator_routes();
Routes player_admin_routes();
Routes status_routes();
Routes listing_routes();
Routes activity_routes();
Routes overview_routes();
Routes stats_routes();
Routes settings_routes();
Routes panel_routes();
Routes document_routes();

/// These belong to no tenant, so the service answers them itself.
inline constexpr auto health_paths = std::to_array<std::string_view>({"/livez", "/readyz", "/healthz"});

struct RouteMatch {
    const Route* route = nullptr;
    std::string_view argument;
};

const Routes& all_routes();
RouteMatch find_route(std::string_view method, std::string_view path);

/// Refuses whoever may not call the route, and notes in the call who does.
void authenticate(const Route& route, Call& call);

/// Counts a connection that a player or an address begins, and refuses one too many.
void take_login_token(const Call& call, std::string_view client);

/// For a hook whose provider posts whole mails.
std::optional<net::BodyFilter> hook_body_filter(const HostedTenant& tenant, std::string_view name);

/// Resets the player whom the path names.
Task<Response> reset_named_player(const Call& call);

/// Proposes with no token or quota. The body may leave out the source and the dedupe key.
Task<Response> send_by_hand(const Call& call, Proposer proposer, Json body);

/// A hook of the quest'n'click Bridge's own kind, which proposes under its token.
Task<Response> post_demo_webhook(const Call& call, const std::string& name, const config::DemoWebhook& hook);

}  // namespace reality::bridge
