#include "reality/bridge/api/routes.hpp"

#include "reality/codec/text/encoding.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality {
namespace {

constexpr auto route_table = std::to_array<Route>({
    {"POST", "/v1/signals", post_signal},
    {.method = "POST", .path = "/v1/signals/batch", .handle = post_batch, .body_limit = &Limits::batch_bytes},
    {"POST", "/v1/broadcasts", post_broadcast},
    {.method = "POST", .path = "/v1/hooks/{name}", .handle = post_hook, .body_limit = &Limits::hook_bytes},
    {.method = "POST",
     .path = "/v1/connectors/{name}/events",
     .handle = post_events,
     .body_limit = &Limits::batch_bytes},
    {"POST", "/v1/connectors/{name}/sender", post_sender_lookup},
    {"GET", "/v1/connectors/{name}/checkpoint", get_checkpoint},

    {"POST", "/v1/ack", post_acknowledgement},
    {"GET", "/v1/signals", get_signals},
    {"GET", "/v1/events", get_events},
    {"POST", "/v1/unlink", post_unlink},
    {"POST", "/v1/link-codes", post_link_code},
    {"GET", "/v1/senders", get_senders},
    {"DELETE", "/v1/senders/{name}", delete_sender},

    {.method = "GET", .path = "/v1/keys", .handle = get_keys, .anonymous = true},
    {.method = "GET", .path = "/v1/manifest", .handle = get_manifest, .anonymous = true},
    {.method = "POST", .path = "/v1/pairings", .handle = post_pairing, .anonymous = true},
    {.method = "GET", .path = "/v1/pairings/{code}", .handle = get_pairing, .anonymous = true},
    {"POST", "/v1/pairings/{code}/confirm", post_confirmation},

    {"POST", "/v1/admin/pairings/{code}/confirm", post_operator_confirmation},
    {"POST", "/v1/admin/revoke", post_revocation},
    {"GET", "/v1/admin/players/{player}", get_player},
    {"DELETE", "/v1/admin/players/{player}", delete_player},
    {"POST", "/v1/admin/signals", post_operator_signal},
    {"GET", "/v1/admin/connectors", get_connectors},
    {"GET", "/v1/admin/history", get_history},
    {"GET", "/v1/admin/status", get_status},
    {"POST", "/v1/admin/reload", post_reload},
    {.method = "POST",
     .path = "/v1/admin/revoked",
     .handle = post_revocation_lookup,
     .body_limit = &Limits::batch_bytes},
    {"GET", "/v1/admin/overview", get_overview},
    {"GET", "/v1/admin/activity", get_activity},
    {"GET", "/v1/admin/players", get_players},
    {"GET", "/v1/admin/players/{player}/timeline", get_timeline},
    {.method = "POST",
     .path = "/v1/admin/connectors/{name}/try",
     .handle = post_trial,
     .body_limit = &Limits::hook_bytes},
    {"GET", "/v1/admin/schedule", get_schedule},
    {"DELETE", "/v1/admin/schedule/{name}", delete_scheduled},
    {"GET", "/metrics", get_metrics},

    {"GET", "/console", get_console},
    {"GET", "/console/{file}", get_console_file},
    {"GET", "/v1/openapi.json", get_description},
});

bool fits_placeholder(std::string_view placeholder, std::string_view text) {
    if (placeholder == "file") return true;
    if (placeholder == "code") return is_pairing_code(text);
    if (placeholder == "player")
        return text.size() == 18 && text.starts_with("p-") && is_lower_hex(text.substr(2));
    return is_hook_name(text);
}

std::optional<std::string_view> match_path(std::string_view pattern, std::string_view path) {
    const auto open = pattern.find('{');
    if (open == std::string_view::npos)
        return pattern == path ? std::optional(std::string_view()) : std::nullopt;
    const auto close = pattern.find('}');
    const std::string_view tail = pattern.substr(close + 1);
    if (path.size() < open + tail.size() || !path.starts_with(pattern.substr(0, open)) ||
        !path.ends_with(tail))
        return std::nullopt;
    const std::string_view argument = path.substr(open, path.size() - open - tail.size());
    return fits_placeholder(pattern.substr(open + 1, close - open - 1), argument) ? std::optional(argument)
                                                                                  : std::nullopt;
}

}  // namespace

std::span<const Route> all_routes() {
    return route_table;
}

RouteMatch find_route(const Request& request) {
    for (const Route& route : route_table) {
        if (route.method != request.method) continue;
        if (const auto argument = match_path(route.path, request.path)) return {&route, *argument};
    }
    return {};
}

}  // namespace reality
