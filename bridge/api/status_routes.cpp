#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/service.hpp"
#include "reality/bridge/api/status.hpp"
#include "reality/bridge/cluster/shared_settings.hpp"
#include "reality/bridge/core/problem.hpp"

// How the bridge is doing, for the operator and for Prometheus.
namespace reality::bridge {
namespace {

constexpr std::int64_t scraped_census_life_ms = 30'000;

void expose_connectors(const Call& call, Exposition& out) {
    out.metric("events_total", "counter", "Connectors' events, by outcome.");
    for (const auto& [connector, outcomes] : call.metrics().events) {
        for (const auto& [outcome, count] : outcomes)
            out.sample(count, {{"connector", connector}, {"outcome", outcome}});
    }
    std::map<std::string_view, SourceHealth> sources;
    for (const auto& [name, connector] : call.connectors()) {
        if (auto health = call.runtime.supervisor.health(call.settings().tenant(), name))
            sources.emplace(name, std::move(*health));
    }
    out.metric("source_up", "gauge", "1 while a supervised source runs and reports no trouble.");
    for (const auto& [name, health] : sources)
        out.sample(health.state == "running" ? 1 : 0, {{"connector", name}});
    out.metric("source_restarts_total", "counter", "Restarts of a supervised source.");
    for (const auto& [name, health] : sources) out.sample(health.restarts, {{"connector", name}});
}

void expose_actions(const Metrics& metrics, const Census& census, Exposition& out) {
    out.metric("reports_total", "counter", "New reports from games.").sample(metrics.reports);
    out.metric("actions", "gauge", "Actions in the outbox, by state.");
    for (const auto& [state, count] : census.actions) out.sample(count, {{"state", state}});
    out.metric("action_outcomes_total", "counter", "Actions that were done, delayed or given up.");
    for (const auto& [action, outcomes] : metrics.actions) {
        for (const auto& [outcome, count] : outcomes)
            out.sample(count, {{"action", action}, {"outcome", outcome}});
    }
}

Response metrics_response(const Call& call, const Census& census) {
    const Metrics& metrics = call.metrics();
    Exposition out;
    out.metric("signals_accepted_total", "counter", "New signals and broadcasts.").sample(metrics.accepted);
    out.metric("signals_duplicate_total", "counter", "Proposals whose dedupe key was known.")
        .sample(metrics.duplicates);
    out.metric("signals_delivered_total", "counter", "Signals sent by stream or poll.")
        .sample(metrics.delivered);
    out.metric("acknowledgements_total", "counter", "Acknowledgements taken.")
        .sample(metrics.acknowledgements);
    out.metric("refusals_total", "counter", "Refused requests and proposals, by error code.");
    for (const auto& [code, count] : metrics.refusals) out.sample(count, {{"code", code}});
    out.histogram("commit_seconds", "From queueing a write to its synced commit.", metrics.commit_time);
    out.histogram("delivery_seconds", "From a request to its signal's reaching an open stream.",
                  metrics.delivery_time);
    out.metric("streams", "gauge", "Open streams and waiting polls.")
        .sample(call.runtime.hub.size(call.tenant));
    out.metric("players", "gauge", "Players who are not revoked.").sample(census.players);
    out.metric("backlog_signals", "gauge", "Signals that are not acknowledged.")
        .sample(census.unacknowledged);
    out.metric("scheduled_signals", "gauge", "Delayed signals and broadcasts that wait.")
        .sample(census.scheduled);
    expose_connectors(call, out);
    expose_actions(metrics, census, out);
    return {.status = 200, .content_type = "text/plain; version=0.0.4", .body = out.text()};
}

void reload_or_refuse(const Call& call) {
    if (const auto failure = call.service.reload(call.tenant))
        throw Refusal(problems::configuration, {{"message", *failure}});
}

Task<Response> get_status(const Call& call) {
    const std::string wanted = call.request.parameter("player");
    if (wanted.empty()) {
        const Census census = co_await take_census(call);
        co_return json_response(200, bridge_status(call, census));
    }
    const PlayerStatus status = co_await call.read([&](const Ledger& ledger) {
        const auto named = ledger.player_called(wanted);
        return status_of(ledger, named ? *named : ledger.known_player(wanted));
    });
    co_return json_response(200, player_status(call, status));
}

Task<Response> get_metrics(const Call& call) {
    const auto& census = call.tenant.census;
    if (!census || std::abs(call.now_ms() - census->taken_at_ms) > scraped_census_life_ms)
        co_await take_census(call);
    co_return metrics_response(call, census.value());
}

Task<Response> post_reload(const Call& call) {
    reload_or_refuse(call);
    if (call.request.parameter("share") != "true" || !call.runtime.store.is_shared()) co_return Response();

    // The cluster offers the settings anyway, but nobody waits for that, and it tells only the log how it
    // went.
    const std::shared_ptr<Profile> profile = call.tenant.profile;
    const config::Settings& settings = profile->settings;
    const SharedSettings offer = sealed_settings(call.tenant.directory, settings);
    const auto stored = co_await call.runtime.store.write([&](Tables& tables) {
        tables.cluster()->offer_settings(settings.tenant(), offer);
        return tables.cluster()->find_settings(settings.tenant(), settings.revision);
    });
    try {
        if (compare_settings(call.tenant.directory, settings, stored) != Agreement::agreed)
            throw Error("another instance has newer settings");
    } catch (const Error& error) {
        throw Refusal(problems::configuration, {{"message", error.what()}});
    }
    co_return Response();
}

Task<Response> post_revocation_lookup(const Call& call) {
    const Json body = call.body();
    const std::vector<std::string> ids = reading_body([&] { return Field(body)["tokenIds"].strings(); });
    JsonArray revoked;
    co_await call.read([&](const Ledger& ledger) {
        for (const std::string& id : ids) {
            if (ledger.tables.is_token_revoked(ledger.tenant_id(), id)) revoked.emplace_back(id);
        }
    });
    co_return list_response("revoked", std::move(revoked));
}

}  // namespace

Routes status_routes() {
    return {{"GET", "/v1/admin/status", Caller::the_operator, get_status},
            {"GET", "/metrics", Caller::the_operator, get_metrics},
            {"POST", "/v1/admin/reload", Caller::the_operator, post_reload},
            {"POST", "/v1/admin/revoked", Caller::the_operator, post_revocation_lookup, Route::First::body,
             &config::Limits::batch_bytes}};
}

}  // namespace reality::bridge
