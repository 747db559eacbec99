#include "reality/bridge/api/service.hpp"

#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/core/problem.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t recorded_probes_per_day = 10;
// The last three are what libraries that stand in for EventSource send.
constexpr std::string_view cors_request_headers =
    "Authorization, Content-Type, X-Web-Scumm-Tenant, X-Delete-Token, Last-Event-ID, Cache-Control, "
    "X-Requested-With";

/// Its footprint lets it pass a long commit.
struct ProbeStore {
    void operator()(Tables& tables) const { tables.find_capability(""); }
    static bool add_footprint(Footprint& /*footprint*/) { return true; }
};

Response status_response(int status, std::string_view word) {
    return json_response(status, JsonObject{{"status", word}});
}
Response unavailable_response(std::string_view reason) {
    Response response = json_response(503, JsonObject{{"status", "unavailable"}, {"reason", reason}});
    response.headers.push_back({"Retry-After", std::to_string(problems::busy.retry_after_s)});
    return response;
}

std::string_view host_without_port(std::string_view host) {
    const auto colon = host.rfind(':');
    return host.ends_with(']') ? host : host.substr(0, colon);
}

// In `https://*.itch.zone` the star stands for one label or more.
bool is_origin_of(std::string_view listed, std::string_view origin) {
    const auto wildcard = listed.find("://*.");
    if (wildcard == std::string_view::npos) return listed == origin;
    const std::string_view scheme = listed.substr(0, wildcard + 3);
    const std::string_view domain = listed.substr(wildcard + 4);
    return origin.size() >= listed.size() && origin.starts_with(scheme) && origin.ends_with(domain) &&
           is_made_of(origin.substr(scheme.size(), origin.size() - scheme.size() - domain.size()), "-_.");
}

}  // namespace

Service::Service(Runtime& runtime, const std::vector<TenantSetup>& tenants, ServiceOptions options)
    : runtime_(runtime),
      options_(std::move(options)),
      tenants_(runtime, tenants, options_.hosting),
      recorded_probes_(day_ms) {
    recorded_probes_.set_size(recorded_probes_per_day);
}

void Service::start() {
    for (HostedTenant& tenant : tenants_) tenants_.run_sources(tenant);
    if (runtime_.store.is_shared()) cluster_.emplace(tenants_, runtime_);
}

std::optional<std::string> Service::reload(HostedTenant& tenant) {
    try {
        tenants_.reload(tenant);
    } catch (const Error& error) {
        runtime_.log.error("config.refused",
                           {{"tenant", tenant.settings().tenant()}, {"message", error.what()}});
        return error.what();
    }
    if (cluster_) cluster_->review();
    return std::nullopt;
}

void Service::reload_all() {
    for (HostedTenant& tenant : tenants_) reload(tenant);
}

void Service::close() {
    if (cluster_) cluster_->stop();
    tenants_.stop();
}

bool Service::may_record_probe(const HostedTenant& tenant, const std::string& connector) {
    return recorded_probes_.take(connector + " " + std::string(tenant.settings().tenant()),
                                 runtime_.loop.now_ms());
}

std::size_t Service::body_bytes_max(const Request& head) {
    const HostedTenant* tenant = tenant_for(head);
    const auto [route, argument] = find_route(head.method, head.path);
    const config::Limits& limits = (tenant ? *tenant : *tenants_.begin()).settings().limits;
    // Demo webhooks share their path with providers' hooks, but not the larger limit.
    if (!tenant || !route ||
        (route->caller == Caller::signer && tenant->settings().webhooks.contains(argument)))
        return limits.body_bytes;
    return limits.*route->body_limit;
}

std::optional<net::BodyFilter> Service::body_filter(const Request& head) {
    const HostedTenant* tenant = tenant_for(head);
    const auto [route, argument] = find_route(head.method, head.path);
    if (!tenant || !route || route->caller != Caller::signer) return std::nullopt;
    return hook_body_filter(*tenant, argument);
}

Task<Response> Service::handle(const Request& request) {
    HostedTenant* tenant = tenant_for(request);
    Response response;
    std::optional<Refusal> refused;
    try {
        response = co_await dispatch(request, tenant);
    } catch (const Refusal& refusal) {
        refused = refusal;
    } catch (const StorageError& error) {
        runtime_.note_store_failure(error.what());
        refused.emplace(problems::busy);
    } catch (const std::exception& error) {
        runtime_.log.error("error", {{"message", error.what()}});
        response = json_response(500, JsonObject{{"error", "internal"}});
    }
    if (refused) {
        response = net::refusal_response(*refused);
        if (tenant) ++tenant->metrics.refusals[refused->problem.code];
    }
    add_cors_headers(request, tenant, response);
    co_return response;
}

HostedTenant* Service::tenant_for(const Request& request) {
    if (tenants_.size() == 1) return &*tenants_.begin();
    const std::string_view host = host_without_port(request.header("host"));
    for (HostedTenant& tenant : tenants_) {
        if (std::ranges::any_of(tenant.settings().hosts,
                                [&](const std::string& name) { return equals_ignoring_case(name, host); }))
            return &tenant;
    }
    for (HostedTenant& tenant : tenants_) {
        if (options_.tenant_header && tenant.settings().tenant() == request.header("x-web-scumm-tenant"))
            return &tenant;
    }
    return nullptr;
}

Task<Response> Service::dispatch(const Request& request, HostedTenant* tenant) {
    if (request.method == "OPTIONS") co_return Response();
    if (request.method == "GET" && std::ranges::count(health_paths, request.path) > 0) {
        if (request.path == "/livez") co_return status_response(200, "ok");
        co_return co_await health(request.path == "/healthz");
    }

    if (!tenant) throw Refusal(problems::unknown_tenant);
    const RouteMatch match = find_route(request.method, request.path);
    if (!match.route) co_return net::no_route_response();

    Call call{*this,
              runtime_,
              *tenant,
              request,
              match.argument,
              options_.proxies.client_key(request.peer_address, request.joined_header("x-forwarded-for"))};
    try {
        authenticate(*match.route, call);
        co_return co_await match.route->handle(call);
    } catch (const Refusal& refusal) {
        // Charged afterwards, so that an address's failures never lock out a good credential behind it.
        if (refusal.problem.is_bad_credential() && !tenant->failures.take(call.client, call.now_ms()))
            throw Refusal(problems::rate);
        throw;
    }
}

Task<Response> Service::health(bool detailed) {
    try {
        if (runtime_.store_failure_logged_at_ms) {
            co_await runtime_.store.write([](Tables& tables) { tables.touch(); });
            if (std::exchange(runtime_.store_failure_logged_at_ms, std::nullopt))
                runtime_.log.info("store.recovered");
        }
        co_await runtime_.store.read(ProbeStore());
    } catch (const StorageError& error) {
        runtime_.note_store_failure(error.what());
        // Anyone may ask, and PostgreSQL's reasons name its host and user.
        co_return unavailable_response(runtime_.store.is_shared() ? "the database is unavailable"
                                                                  : error.what());
    }
    if (detailed) co_return json_response(200, health_details());
    co_return status_response(200, "ok");
}

Json Service::health_details() {
    JsonObject details{{"status", "ok"},
                       {"tenants", tenants_.size()},
                       {"store", runtime_.store.kind()},
                       {"streams", runtime_.hub.size()}};
    // Counts only, since anyone may ask. A failing source does not fail the bridge, which still serves games.
    JsonObject sources;
    for (const HostedTenant& tenant : tenants_) {
        for (const auto& [name, connector] : tenant.connectors()) {
            const auto health = runtime_.supervisor.health(tenant.settings().tenant(), name);
            if (!health) continue;
            const Json* counted = sources.find(health->state);
            sources.set(std::string(health->state), counted ? counted->as_number() + 1 : 1);
        }
    }
    if (!sources.empty()) details.set("sources", std::move(sources));
    return details;
}

void Service::add_cors_headers(const Request& request, const HostedTenant* tenant, Response& response) {
    const std::string_view origin = request.header("origin");
    // A preflight carries no tenant header, so when no tenant is known, any one's origin will do.
    const auto lists_origin = [&](const HostedTenant& other) {
        return (tenant == nullptr || tenant == &other) &&
               std::ranges::any_of(other.settings().origins,
                                   [&](std::string_view listed) { return is_origin_of(listed, origin); });
    };
    if (origin.empty() || !std::ranges::any_of(tenants_, lists_origin)) return;
    response.headers.push_back({"Access-Control-Allow-Origin", std::string(origin)});
    response.headers.push_back({"Vary", "Origin"});
    response.headers.push_back({"Access-Control-Allow-Headers", std::string(cors_request_headers)});
    const Route* deleting = find_route("DELETE", request.path).route;
    response.headers.push_back({"Access-Control-Allow-Methods", deleting && deleting->caller == Caller::player
                                                                    ? "GET, POST, DELETE"
                                                                    : "GET, POST"});
    // Without this a page cannot read how long to wait.
    if (response.status == 429 || response.status == 503)
        response.headers.push_back({"Access-Control-Expose-Headers", "Retry-After"});
}

}  // namespace reality::bridge
