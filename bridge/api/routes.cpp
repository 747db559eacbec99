#include "reality/bridge/api/routes.hpp"

#include "reality/codec/text/encoding.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

bool fits_placeholder(std::string_view placeholder, std::string_view text) {
    if (placeholder == "file") return true;
    if (placeholder == "code") return wire::is_pairing_code(text);
    if (placeholder == "player")
        return text.size() == 18 && text.starts_with("p-") && is_lower_hex(text.substr(2));
    return config::is_hook_name(text);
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

const Routes& all_routes() {
    static const Routes table = [] {
        Routes all;
        for (const Routes& part :
             {proposal_routes(), hook_routes(), source_routes(), action_routes(), connection_routes(),
              player_routes(), pairing_routes(), operator_routes(), player_admin_routes(), status_routes(),
              listing_routes(), activity_routes(), overview_routes(), stats_routes(), settings_routes(),
              panel_routes(), document_routes()})
            all.insert(all.end(), part.begin(), part.end());
        return all;
    }();
    return table;
}

RouteMatch find_route(std::string_view method, std::string_view path) {
    for (const Route& route : all_routes()) {
        if (route.method != method) continue;
        if (const auto argument = match_path(route.path, path)) return {&route, *argument};
    }
    return {};
}

}  // namespace reality::bridge
