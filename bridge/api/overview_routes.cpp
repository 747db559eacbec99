#include <algorithm>

#include "reality/bridge/api/conditions.hpp"
#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/api/service.hpp"
#include "reality/bridge/api/status.hpp"
#include "reality/bridge/tenants/known_tokens.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/time.hpp"

// The console's first page.
namespace reality::bridge {
namespace {

// A census serves for this many times as long as it took, so a small store's is always fresh and a large
// one's takes a fiftieth of the store's time.
constexpr std::int64_t census_life_factor = 50;

Json series_json(const Call& call) {
    JsonArray series;
    const std::int64_t now_ms = call.now_ms();
    for (std::int64_t back = Trend::steps - 1; back >= 0; --back) {
        const Trend::Step& step = call.metrics().trend.at(now_ms - back * Trend::step_ms);
        const std::int64_t mean_us = step.latency_us / std::max<std::int64_t>(1, step.accepted);
        series.emplace_back(JsonObject{
            {"at", step.start_ms},
            {"accepted", step.accepted},
            {"delivered", step.delivered},
            {"acknowledged", step.acknowledged},
            {"latencyMs", step.accepted == 0 ? Json() : Json(static_cast<double>(mean_us) / 1000)}});
    }
    return series;
}

/// Those that end within the notice, or have ended, and whose holder has none that lasts longer.
std::vector<KnownToken> tokens_running_out(const Call& call) {
    std::vector<KnownToken> tokens;
    try {
        tokens = recorded_grants(call.tenant.directory);
    } catch (const Error&) {
        tokens.clear();  // The daemon can do without that file, and `check` says what is wrong with it.
    }
    for (const auto& [name, hook] : call.settings().webhooks) {
        if (const auto token = call.tenant.verified_token(hook.token))
            tokens.push_back(
                {"webhooks." + name, "", token->expires_at_ms(), token->revocation_ids().back()});
    }
    const auto end_of = [](const KnownToken& token) {
        return token.expires_at_ms.value_or(safe_integer_max);
    };
    std::map<std::pair<std::string, std::string>, std::int64_t> last_ends;
    for (const KnownToken& token : tokens) {
        std::int64_t& last = last_ends[{token.holder, token.rights}];
        last = std::max(last, end_of(token));
    }
    std::erase_if(tokens, [&](const KnownToken& token) {
        return end_of(token) > call.now_ms() + token_notice_days * day_ms ||
               end_of(token) < last_ends[{token.holder, token.rights}];
    });
    return tokens;
}

Json expiring_json(const Call& call, const std::vector<KnownToken>& tokens) {
    JsonArray expiring;
    for (const KnownToken& token : tokens) {
        expiring.emplace_back(JsonObject{
            {"kind", "token"}, {"name", token.holder}, {"expiresAt", token.expires_at_ms.value_or(0)}});
    }
    for (const wire::VerifyingKey& key : call.settings().previous_keys) {
        const std::int64_t ends_at_ms = key.not_after_ms.value_or(0);
        if (ends_at_ms > call.now_ms() && ends_at_ms <= call.now_ms() + token_notice_days * day_ms)
            expiring.emplace_back(JsonObject{{"kind", "key"}, {"name", key.kid}, {"expiresAt", ends_at_ms}});
    }
    std::ranges::stable_sort(expiring, {}, [](const Json& item) { return item["expiresAt"].as_number(); });
    return expiring;
}

Response overview_response(const Call& call, const Response& readiness, const std::vector<KnownToken>& tokens,
                           const JsonObject& conditions) {
    const Census census = call.tenant.census.value_or(Census());
    JsonObject health{{"ok", readiness.status == 200}};
    if (readiness.status != 200) health.set("reason", parse_json(readiness.body)["reason"]);
    JsonObject troubles;
    for (const auto& [name, condition] : conditions) {
        if (condition.find("trouble")) troubles.set(name, condition["trouble"]);
    }
    health.set("troubles", std::move(troubles));
    JsonObject store{{"kind", call.runtime.store.kind()}};
    if (call.service.tenants().size() == 1) store.set_present("bytes", census.store_bytes);

    JsonObject overview = bridge_status(call, census);
    overview.set("version", REALITY_VERSION);
    overview.set("health", std::move(health));
    overview.set("store", std::move(store));
    overview.set("expiring", expiring_json(call, tokens));
    overview.set("stepMs", Trend::step_ms);
    overview.set("series", series_json(call));
    return json_response(200, std::move(overview));
}

Task<Response> get_overview(const Call& call) {
    std::vector<KnownToken> tokens = tokens_running_out(call);
    const Response readiness = co_await call.service.health(false);
    // While the store fails, the last census is better than no page.
    if (readiness.status == 200) {
        auto& census = call.tenant.census;
        if (!census ||
            std::abs(call.now_ms() - census->taken_at_ms) >= census_life_factor * census->took_ms) {
            if (census) census->taken_at_ms = call.now_ms();  // Others use the old one meanwhile.
            co_await take_census(call);
        }
        co_await call.read([&](const Ledger& ledger) {
            std::erase_if(tokens, [&](const KnownToken& token) {
                return ledger.tables.is_token_revoked(ledger.tenant_id(), token.revocation_id);
            });
        });
    }
    const JsonObject conditions = co_await connector_conditions(call);
    co_return overview_response(call, readiness, tokens, conditions);
}

}  // namespace

Routes overview_routes() {
    return {{"GET", "/v1/admin/overview", Caller::the_operator, get_overview}};
}

}  // namespace reality::bridge
