#include "reality/bridge/api/call.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "reality/bridge/core/problem.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/text/ascii.hpp"

namespace reality::bridge {

const connectors::Connector& Call::named_connector() const {
    const auto connector = connectors().find(argument);
    if (connector == connectors().end())
        throw Refusal(problems::unknown_connector, {{"message", "No connector with rules has this name."}});
    return connector->second;
}

const std::string& Call::raw_body() const {
    if (request.body_too_large) throw Refusal(problems::body_size);
    if (request.is_compressed()) throw Refusal(problems::encoding);
    return request.body;
}

Json Call::body(std::size_t depth_max) const {
    if (raw_body().empty()) return JsonObject{};
    return reading_body([&] {
        Json body = parse_json(request.body, depth_max);
        Field(body).object();
        return body;
    });
}

std::int64_t Call::number(std::string_view parameter, std::int64_t most) const {
    return static_cast<std::int64_t>(lenient_number(request.parameter(parameter), static_cast<double>(most)));
}

std::int64_t Call::page_size() const {
    const std::int64_t asked = number("limit", 500);
    return asked == 0 ? 50 : asked;
}

std::optional<std::string> Call::filter(std::string_view parameter) const {
    const std::string text(trim(request.parameter(parameter)));
    return text.empty() ? std::nullopt : std::optional(text);
}

TokenContext Call::token_context() const {
    return {.game_id = settings().manifest.game_id,
            .audience = settings().audience,
            .tenant_id = settings().tenant(),
            .now_ms = now_ms()};
}

Refusal bad_cursor(std::string_view parameter) {
    return Refusal(problems::shape,
                   {{"message", std::string(parameter) + ": expected the `next` of an earlier page"}});
}

double lenient_number(std::string_view text, double most) {
    text = trim(text);
    double value = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end || std::isnan(value)) return 0;
    return std::clamp(value, 0.0, most);
}

}  // namespace reality::bridge
