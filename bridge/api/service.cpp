#include "reality/bridge/api/service.hpp"

#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality {
namespace {

Response status_response(int status, std::string_view word) {
    return json_response(status, JsonObject{{"status", word}});
}
Response bare_error_response(int status, std::string_view code) {
    return json_response(status, JsonObject{{"error", code}});
}

std::string_view host_without_port(std::string_view host) {
    const auto colon = host.rfind(':');
    return host.ends_with(']') ? host : host.substr(0, colon);
}

}  // namespace

Service::Service(Runtime& runtime, const std::vector<Settings>& tenants, ServiceOptions options)
    : runtime_(runtime), options_(std::move(options)) {
    for (const Settings& settings : tenants) sites_.emplace_back(settings, tenants.size() > 1);
}

std::size_t Service::body_bytes_max(const Request& head) {
    const Site* site = site_for(head);
    const Route* route = find_route(head).route;
    const Limits& limits = (site ? *site : sites_.front()).tenant.settings.limits;
    return route ? limits.*route->body_limit : limits.body_bytes;
}

Task<Response> Service::handle(const Request& request) {
    Response response;
    try {
        response = co_await dispatch(request);
    } catch (const Refusal& refusal) {
        response = refusal_response(refusal);
    } catch (const StorageError& error) {
        note_store_failure(error);
        response = refusal_response(Refusal(problems::busy));
    } catch (const std::exception& error) {
        runtime_.log.error("error", {{"message", error.what()}});
        response = bare_error_response(500, "internal");
    }
    add_cors_headers(request, response);
    co_return response;
}

Site* Service::site_for(const Request& request) {
    if (sites_.size() == 1) return &sites_.front();
    const std::string_view host = host_without_port(request.header("host"));
    for (Site& site : sites_) {
        if (std::ranges::any_of(site.tenant.settings.hosts,
                                [&](const std::string& name) { return equals_ignoring_case(name, host); }))
            return &site;
    }
    for (Site& site : sites_) {
        if (options_.tenant_header && site.tenant.settings.tenant() == request.header("x-web-scumm-tenant"))
            return &site;
    }
    return nullptr;
}

Task<Response> Service::dispatch(const Request& request) {
    if (request.method == "OPTIONS") co_return Response();
    if (request.method == "GET" && request.path == "/livez") co_return status_response(200, "ok");
    if (request.method == "GET" && (request.path == "/readyz" || request.path == "/healthz"))
        co_return co_await health(request.path == "/healthz");

    Site* site = site_for(request);
    if (!site) throw Refusal(problems::unknown_tenant);
    const RouteMatch match = find_route(request);
    if (!match.route) co_return bare_error_response(404, "not found");

    const Call call{runtime_, *site, request, match.argument, options_.proxies.client_key(request)};
    if (match.route->anonymous && !site->anonymous.take(call.client, call.now_ms()))
        throw Refusal(problems::rate);
    try {
        co_return co_await match.route->handle(call);
    } catch (const Refusal& refusal) {
        // Charged afterwards, so that an address's failures never lock out a good credential behind it.
        if (refusal.problem.is_bad_credential() && !site->failures.take(call.client, call.now_ms()))
            throw Refusal(problems::rate);
        throw;
    }
}

Task<Response> Service::health(bool detailed) {
    try {
        if (store_failure_logged_at_ms_) {
            co_await runtime_.store.write([](Tables& tables) { tables.touch(); });
            if (std::exchange(store_failure_logged_at_ms_, std::nullopt))
                runtime_.log.info("store.recovered");
        }
        co_await runtime_.store.read([](Tables& tables) { tables.find_capability(""); });
    } catch (const StorageError& error) {
        note_store_failure(error);
        co_return status_response(503, "unavailable");
    }
    if (!detailed) co_return status_response(200, "ok");
    const JsonObject body{{"status", "ok"},
                          {"tenants", sites_.size()},
                          {"store", runtime_.store.kind()},
                          {"streams", runtime_.hub.size()}};
    co_return json_response(200, body);
}

void Service::add_cors_headers(const Request& request, Response& response) const {
    const std::string_view origin = request.header("origin");
    const auto lists_origin = [&](const Site& site) {
        return std::ranges::count(site.tenant.settings.origins, origin) > 0;
    };
    if (origin.empty() || !std::ranges::any_of(sites_, lists_origin)) return;
    response.headers.push_back({"Access-Control-Allow-Origin", std::string(origin)});
    response.headers.push_back({"Vary", "Origin"});
    response.headers.push_back(
        {"Access-Control-Allow-Headers", "Authorization, Content-Type, X-Web-Scumm-Tenant, X-Delete-Token"});
    response.headers.push_back({"Access-Control-Allow-Methods", "GET, POST"});
    // Without this a page cannot read how long to wait.
    if (response.status == 429 || response.status == 503)
        response.headers.push_back({"Access-Control-Expose-Headers", "Retry-After"});
}

void Service::note_store_failure(const StorageError& error) {
    constexpr std::int64_t log_interval_ms = 10'000;
    const std::int64_t now_ms = runtime_.loop.now_ms();
    if (store_failure_logged_at_ms_ && now_ms - *store_failure_logged_at_ms_ < log_interval_ms) return;
    store_failure_logged_at_ms_ = now_ms;
    runtime_.log.error("store.failed", {{"reason", error.what()}});
}

}  // namespace reality
