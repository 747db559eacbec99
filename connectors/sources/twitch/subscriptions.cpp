#include "reality/connectors/sources/twitch/subscriptions.hpp"

#include <algorithm>

namespace reality::connectors::twitch {
namespace {

constexpr const char* subscriptions_path = "/eventsub/subscriptions";

}  // namespace

std::vector<std::string> Subscriptions::wanted() const {
    std::vector<std::string> types;
    for (const auto& [type, planned] : context_.plan["subscriptions"].as_object()) {
        if (account_.allows(planned["scope"].text()) && !refusals_.contains(type)) types.push_back(type);
    }
    return types;
}

bool Subscriptions::is_settled() const {
    const std::vector<std::string> types = wanted();
    return types.size() == ids_.size() &&
           std::ranges::all_of(types, [&](const std::string& type) { return ids_.contains(type); });
}

net::Task<std::string> Subscriptions::settle_one(std::string session_id) {
    const std::vector<std::string> types = wanted();
    for (const std::string& type : types) {
        if (ids_.contains(type)) continue;
        const bool is_made = co_await subscribe(type, session_id);
        co_return is_made ? type : "";
    }
    const auto spare = std::ranges::find_if(
        ids_, [&](const auto& made) { return std::ranges::count(types, made.first) == 0; });
    if (spare == ids_.end()) co_return "";
    const std::string type = spare->first;
    const ApiCall call{"DELETE", subscriptions_path, {{"id", spare->second}}};
    co_await account_.call(call);
    ids_.erase(type);
    co_return "";
}

net::Task<bool> Subscriptions::subscribe(const std::string& type, const std::string& session_id) {
    const Json& planned = context_.plan["subscriptions"][type];
    JsonObject condition;
    for (const Json& key : planned["condition"].as_array())
        condition.set(key.as_string(), account_.user_id());
    const ApiCall call{
        "POST",
        subscriptions_path,
        {},
        JsonObject{{"type", type},
                   {"version", planned["version"]},
                   {"condition", condition},
                   {"transport", JsonObject{{"method", "websocket"}, {"session_id", session_id}}}}};
    const int session = sessions_;
    const Reply reply = co_await account_.call(call);
    if (session != sessions_) co_return false;
    // 409: an earlier try got through, and its answer was lost.
    if (reply.is_success() || reply.status == 409) {
        ids_[type] = reply.items().empty() ? reply.body["id"].text() : reply.items().front()["id"].text();
        co_return true;
    }
    const std::string refusal = "Twitch refuses " + type + " (" + reply.refusal() + ").";
    // The socket may not have noticed yet that its session is over.
    if (reply.status == 400 && refusal.find("session") != std::string::npos) throw Setback(refusal);
    refusals_[type] = refusal;
    co_return false;
}

}  // namespace reality::connectors::twitch
