#include "reality/connectors/sources/twitch/account.hpp"

#include <algorithm>

#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/kit/contract/contract.hpp"
#include "reality/connectors/providers/reading.hpp"
#include "reality/connectors/settings/twitch.hpp"
#include "reality/connectors/sources/common/dates.hpp"
#include "reality/connectors/sources/common/url.hpp"

namespace reality::connectors::twitch {
namespace {

constexpr const char* withdrawn = "Twitch no longer accepts this connection. Connect again.";
constexpr const char* code_expired = "The code was not entered in time.";

JsonObject object_or_empty(const Json& json) {
    return json.is_object() ? json.as_object() : JsonObject();
}

std::string_view header_in(const WebAnswer& answer, std::string_view name) {
    const auto found =
        std::ranges::find(answer.headers, name, [](const auto& header) { return header.first; });
    return found == answer.headers.end() ? std::string_view() : found->second;
}

// By Twitch's own clock, since ours may be wrong. Its buckets fill within a minute.
std::int64_t time_until_reset_ms(const WebAnswer& answer) {
    const std::int64_t now_s = parse_web_date(header_in(answer, "date")).value_or(wall_clock_ms()) / 1000;
    const std::int64_t reset_s = parse_integer(header_in(answer, "ratelimit-reset")).value_or(0);
    return (std::clamp(reset_s, now_s + 1, now_s + 60) - now_s) * 1000;
}

std::int64_t seconds_as_ms(const Json& seconds, std::int64_t fallback_s) {
    return std::clamp<std::int64_t>(seconds.integer().value_or(fallback_s), 1, 86'400) * 1000;
}

bool is_token(const Json& text) {
    return !text.text().empty() && text.text().size() <= 4096 &&
           std::ranges::all_of(text.text(), [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

std::span<const Json> Reply::items() const {
    return hooks::items_of(body["data"]);
}

std::string Reply::refusal() const {
    return printable(trim(std::to_string(status) + " " + std::string(body["message"].text())), 200);
}

Account::Account(Context& context, const Json& stored)
    : shown(object_or_empty(stored["shown"])),
      secret(object_or_empty(stored["secret"])),
      context_(context),
      connection_id_(stored["id"].text()),
      state_(stored["state"].text()),
      user_id_(stored["accountId"].text()),
      give_up_at_ms_(stored["giveUpAt"].integer().value_or(0)) {}

bool Account::allows(std::string_view scope) const {
    return scope.empty() || std::ranges::count(scopes_, scope) > 0 ||
           (scope == twitch_redemptions_scope && allows(twitch_rewards_scope));
}

net::Task<void> Account::save(std::string_view state) {
    JsonObject change{{"shown", shown}, {"secret", secret}};
    if (!state.empty()) change.set("state", state);
    if (state == connection_states::connected) change.set("accountId", user_id_);
    co_await commit(std::move(change));
}

net::Task<Json> Account::commit(JsonObject change) {
    change.set("id", connection_id_);
    Json stored = co_await context_.uplink.change_connection(std::move(change));
    if (stored.is_null()) throw Setback("The bridge has not stored the connection.");
    if (!is(connection_states::ending) || stored["state"] == connection_states::ended)
        state_ = stored["state"].text();
    co_return stored;
}

net::Task<std::int64_t> Account::log_in() {
    if (!has_token()) {
        if (wall_clock_ms() > give_up_at_ms_) throw SignedOut(code_expired);
        net::Task<std::int64_t> step = secret.contains("device") ? ask_for_tokens() : ask_for_code();
        co_return co_await step;
    }
    co_await validate();
    for (const char* key : {"code", "url", "expiresAt", "problem"}) shown.erase(key);
    co_await save(connection_states::connected);
    co_return 0;
}

net::Task<std::int64_t> Account::ask_for_code() {
    FormFields fields{{"scopes", scopes_asked()}};
    const Reply reply = co_await post_form("/device", fields);
    if (!reply.is_success())
        throw SignedOut("Twitch refuses the game's application (" + reply.refusal() + ").");
    const Json& given = reply.body;
    // A game may open it without a look.
    if (!is_token(given["device_code"]) || !is_token(given["user_code"]) ||
        !is_token(given["verification_uri"]) || !parse_web_url(given["verification_uri"].text()))
        throw Setback("Twitch has given no code.");

    const std::int64_t interval_ms = seconds_as_ms(given["interval"], 5);
    give_up_at_ms_ = std::min(give_up_at_ms_, wall_clock_ms() + seconds_as_ms(given["expires_in"], 1800));
    secret = {{"device", given["device_code"]}, {"intervalMs", interval_ms}, {"scopes", scopes_asked()}};
    shown = {{"code", given["user_code"]}, {"url", given["verification_uri"]}, {"expiresAt", give_up_at_ms_}};
    co_await save(connection_states::waiting);
    co_return interval_ms;
}

net::Task<std::int64_t> Account::ask_for_tokens() {
    FormFields fields{{"grant_type", "urn:ietf:params:oauth:grant-type:device_code"},
                      {"device_code", secret_text("device")},
                      {"scopes", secret_text("scopes")}};
    const Reply reply = co_await post_form("/token", fields);
    if (reply.is_success()) {
        secret = {};
        co_await keep_tokens(reply.body);
        co_return 0;
    }
    const std::string answer = hooks::first_text(reply.body, {"/message", "/error"});
    if (answer != "authorization_pending" && answer != "slow_down")
        throw SignedOut("The code was declined, or has expired (" + reply.refusal() + ").");
    const std::int64_t interval_ms =
        Json(secret)["intervalMs"].integer().value_or(0) + (answer == "slow_down" ? 5000 : 0);
    secret.set("intervalMs", interval_ms);
    co_return interval_ms;
}

net::Task<void> Account::keep_tokens(const Json& granted) {
    if (!is_token(granted["access_token"]) || !is_token(granted["refresh_token"]))
        throw Setback("Twitch has given no token.");
    secret.set("access", granted["access_token"]);
    secret.set("refresh", granted["refresh_token"]);
    co_await save();
}

// The old token is spent once Twitch has it. So it leaves only when the bridge has just shown that it can
// commit, and nothing else happens on this account until its successor is committed too.
net::Task<void> Account::refresh() {
    const Json stored = co_await commit(JsonObject());
    if (is(connection_states::ended)) throw SignedOut(withdrawn);
    // The instance that led before may have refreshed it while it stopped.
    if (const Json& kept = stored["secret"];
        is_token(kept["refresh"]) && kept["refresh"] != secret_text("refresh")) {
        secret = kept.as_object();
        co_return;
    }
    if (context_.source.stopping()) throw Setback("The bridge is stopping.");
    FormFields fields{{"grant_type", "refresh_token"}, {"refresh_token", secret_text("refresh")}};
    const Reply reply = co_await post_form("/token", fields);
    if (reply.is_success()) {
        co_await keep_tokens(reply.body);
    } else if (to_lower(reply.body["message"].text()).find("refresh token") != std::string::npos) {
        throw SignedOut(withdrawn);
    } else {
        // Such as a wrong clientSecret, which must not sign every streamer out.
        throw Setback("Twitch will not renew the token (" + reply.refusal() + ").", 60'000);
    }
}

net::Task<void> Account::validate() {
    if (!has_token()) throw SignedOut(withdrawn);
    const WebRequest request{.method = "GET", .url = context_.endpoints.auth + "/validate"};
    const Reply reply = co_await send_with_token(request, "OAuth ");
    const Json& facts = reply.body;
    if (!reply.is_success() || !is_token(facts["user_id"]) ||
        facts["user_id"].text().size() > event_sender_length_max)
        throw Setback("Twitch does not confirm the token (" + reply.refusal() + ").");
    user_id_ = facts["user_id"].text();
    shown.set("account", printable(facts["login"].text(), 100));
    scopes_.clear();
    for (const Json& scope : hooks::items_of(facts["scopes"])) scopes_.emplace_back(scope.text());
}

net::Task<void> Account::revoke() {
    FormFields fields{{"token", secret_text("access")}};
    co_await post_form("/revoke", fields);
}

net::Task<Reply> Account::call(const ApiCall& call) {
    if (const std::int64_t left_ms = limited_until_ms_ - steady_clock_ms(); left_ms > 0)
        throw Setback("Twitch asks for a pause.", left_ms);
    WebRequest request{
        call.method,
        context_.endpoints.api + call.path + (call.query.empty() ? "" : "?" + encode_form(call.query)),
        {{"Client-Id", context_.source.options()["clientId"].string()}}};
    if (!call.body.is_null()) {
        request.headers.emplace_back("Content-Type", "application/json");
        request.body = compact_json(call.body);
    }
    co_return co_await send_with_token(request, "Bearer ");
}

net::Task<Reply> Account::post_form(std::string_view path, FormFields fields) {
    const Field options = context_.source.options();
    fields.emplace_back("client_id", options["clientId"].string());
    if (path == "/token" && has_secret(options, "clientSecret"))
        fields.emplace_back("client_secret", context_.source.secret(options, "clientSecret"));
    return send({"POST",
                 context_.endpoints.auth + std::string(path),
                 {{"Content-Type", "application/x-www-form-urlencoded"}},
                 encode_form(fields)});
}

net::Task<Reply> Account::send_with_token(const WebRequest& request, std::string_view scheme) {
    const auto send_once = [&] {
        WebRequest authorised = request;
        authorised.headers.emplace_back("Authorization", std::string(scheme) + secret_text("access"));
        return send(std::move(authorised));
    };
    Reply reply = co_await send_once();
    // A new token would lack the scope too.
    if (reply.status != 401 || to_lower(reply.body["message"].text()).find("scope") != std::string::npos)
        co_return reply;
    co_await refresh();
    co_return co_await send_once();
}

net::Task<Reply> Account::send(WebRequest request) {
    net::Completion<WebAnswer> answering(
        [&](auto done) { context_.network.request(std::move(request), std::move(done)); });
    const WebAnswer answer = co_await answering;
    if (answer.status == 0) throw Setback("Twitch cannot be reached: " + answer.failure + ".");
    Reply reply{answer.status, try_parse_json(answer.body).value_or(Json())};
    // With points left, a 429 is about one endpoint's own limit, such as that of chat.
    const std::string_view points_left = header_in(answer, "ratelimit-remaining");
    if (points_left == "0" || (points_left.empty() && answer.status == 429))
        limited_until_ms_ = steady_clock_ms() + time_until_reset_ms(answer);
    if (answer.status == 429)
        throw Setback("Twitch asks for a pause (" + reply.refusal() + ").", time_until_reset_ms(answer));
    if (answer.status >= 500 || answer.status / 100 == 3)
        throw Setback("Twitch is failing (" + reply.refusal() + ").");
    co_return reply;
}

std::string Account::scopes_asked() const {
    return join(Field(context_.plan)["scopes"].strings(), " ");
}

std::string Account::secret_text(std::string_view key) const {
    const Json* found = secret.find(key);
    return found ? std::string(found->text()) : "";
}

}  // namespace reality::connectors::twitch
