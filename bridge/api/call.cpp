#include "reality/bridge/api/call.hpp"

#include "reality/codec/json/parse.hpp"

namespace reality {

Site::Site(Settings settings, bool among_several)
    : tenant(std::move(settings), among_several),
      anonymous(tenant.settings.limits.anonymous_per_minute, 60'000),
      failures(tenant.settings.limits.failures_per_minute, 60'000),
      pairings(tenant.settings.limits.pairings_per_address, 600'000) {}

std::optional<ConnectorToken> Site::verified_token(std::string_view text) {
    auto& cache = text.size() <= 2048 ? tokens_ : long_tokens_;
    if (const ConnectorToken* known = cache.find(text)) return *known;
    try {
        return cache.put(text, ConnectorToken::verify(text, tenant.settings.root_public_key));
    } catch (const Error&) {
        return std::nullopt;
    }
}

const std::string& Call::raw_body() const {
    if (request.body_too_large) throw Refusal(problems::body_size);
    return request.body;
}

Json Call::body() const {
    constexpr std::size_t body_depth_max = 32;
    if (raw_body().empty()) return JsonObject{};
    return reading_body([&] {
        Json body = parse_json(request.body, body_depth_max);
        Field(body).object();
        return body;
    });
}

TokenContext Call::token_context() const {
    return {.game_id = settings().manifest.game_id,
            .audience = settings().audience,
            .tenant_id = settings().tenant(),
            .now_ms = now_ms()};
}

void Call::require_operator() const {
    if (!equals_in_constant_time(sha256_hex(request.bearer()), settings().admin_token_hash))
        throw Refusal(problems::admin);
}

}  // namespace reality
