#include "reality/tools/bench/hook_events.hpp"

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/tools/bench/http.hpp"

namespace reality::bench {
namespace {

constexpr std::string_view hook_key = "a key for the benchmark's hooks.";
constexpr std::uint64_t viewers = 100'000;

}  // namespace

JsonObject HookEvents::fitting_rule() {
    return {{"kind", "chat"},
            {"words", JsonArray{"bell"}},
            {"to", JsonObject{{"pointer", "/data/player"}}},
            {"signal", bench_signal}};
}

JsonObject HookEvents::metered_rule() {
    JsonObject rule = fitting_rule();
    rule.set("id", "cheer");
    rule.set("cooldown", JsonObject{{"ms", 1000}, {"per", "sender"}});
    rule.set("signal", bench_valued_signal);
    rule.set("values", JsonObject{{"amount", JsonObject{{"pointer", "/data/amount"}, {"divide", 10}}}});
    return rule;
}

Json HookEvents::connector_entry(const BridgeSetup& setup, JsonArray rules) {
    setup.write_secret("hook.secret", "whsec_" + to_base64(hook_key));
    return JsonObject{{"type", "standard"}, {"secretFile", "hook.secret"}, {"rules", std::move(rules)}};
}

void HookEvents::check_accepted(const Server& bridge, const BridgeSetup& setup) const {
    const Json listed = fetch_json(bridge, "/v1/admin/connectors", setup.operator_token());
    for (const Json& connector : listed["connectors"].as_array()) {
        if (connector["name"] == connector_ && connector["outcomes"]["accepted"] == sent_) return;
    }
    throw Error("the bridge did not accept all " + std::to_string(sent_) +
                " events: " + compact_json(listed));
}

std::uint64_t HookEvents::write_request(std::string& out) {
    const std::string id = "msg_" + connector_ + std::to_string(scatter(sent_));
    const std::string time = std::to_string(wall_clock_ms() / 1000);
    const std::string body =
        R"({"type":"chat","data":{"sender":"viewer-)" + std::to_string(sent_ % viewers) + R"(","player":")" +
        player_of(sent_).id +
        R"(","amount":120,"text":"Would somebody please ring the bell before the keeper falls asleep again?"}})";
    const std::string signature = to_base64(hmac_sha256(hook_key, id + "." + time + "." + body));
    append_request(out, "POST /v1/hooks/" + connector_, "", body,
                   "webhook-id: " + id + "\r\nwebhook-timestamp: " + time + "\r\nwebhook-signature: v1," +
                       signature + "\r\n");
    note_sending();
    return sent_++;
}

// The answer names no sequence. A stream, or `check_accepted`, shows whether there was a signal.
bool HookEvents::check_reply(std::uint64_t ticket, std::string_view bytes) {
    if (!reply_body(bytes, 200)) return false;
    note_accepted(ticket, player_of(ticket).count + 1);
    return true;
}

Json SourceEvents::connector_entry() {
    return JsonObject{
        {"type", "program"}, {"remote", true}, {"rules", JsonArray{Json(HookEvents::fitting_rule())}}};
}

std::uint64_t SourceEvents::write_request(std::string& out) {
    std::string body = R"({"events":[)";
    for (std::size_t place = 0; place < per_request; ++place, ++sent_) {
        body.append(place == 0 ? "" : ",").append(R"({"id":")").append(std::to_string(sent_));
        body.append(R"(","kind":"chat","text":"ring the bell","data":{"data":{"player":")")
            .append(player_of(sent_).id)
            .append("\"}}}");
    }
    append_request(out, std::string("POST /v1/connectors/") + connector + "/events", token_, body + "]}");
    return sent_ - per_request;
}

bool SourceEvents::check_reply(std::uint64_t ticket, std::string_view bytes) {
    auto rest = reply_body(bytes, 200);
    for (std::size_t place = 0; rest && place < per_request; ++place) {
        const std::string_view result = rest->substr(0, rest->find('}') + 1);
        rest->remove_prefix(result.size());
        const std::uint64_t sequence = number_after(result, R"("sequence":)");
        if (sequence == 0) throw Error("the bridge did not accept an event: " + in_quotes(result));
        note_accepted(ticket + place, sequence);
    }
    return rest.has_value();
}

}  // namespace reality::bench
