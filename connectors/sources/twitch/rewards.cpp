#include "reality/connectors/sources/twitch/rewards.hpp"

#include <algorithm>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/settings/twitch.hpp"

namespace reality::connectors::twitch {
namespace {

constexpr const char* rewards_path = "/channel_points/custom_rewards";
constexpr const char* redemptions_path = "/channel_points/custom_rewards/redemptions";

JsonObject as_twitch_takes_it(const Json& planned) {
    JsonObject reward{{"title", planned["title"]},
                      {"cost", planned["cost"]},
                      {"prompt", planned["prompt"].text()},
                      {"is_user_input_required", planned["input"]},
                      {"should_redemptions_skip_request_queue", false}};
    if (planned.find("color")) reward.set("background_color", planned["color"]);
    const auto add_limit = [&](const char* ours, const char* flag, const char* amount) {
        reward.set(flag, planned.find(ours) != nullptr);
        reward.set(amount, planned[ours].integer().value_or(0));
    };
    add_limit("cooldownS", "is_global_cooldown_enabled", "global_cooldown_seconds");
    add_limit("maxPerStream", "is_max_per_stream_enabled", "max_per_stream");
    add_limit("maxPerViewer", "is_max_per_user_per_stream_enabled", "max_per_user_per_stream");
    return reward;
}

Json as_notification(const Json& redemption) {
    JsonObject event{{"id", redemption["id"]}};
    for (const std::string part : {"id", "login", "name"}) {
        event.set("broadcaster_user_" + part, redemption["broadcaster_" + part]);
        event.set("user_" + part, redemption["user_" + part]);
    }
    for (const char* key : {"user_input", "reward", "redeemed_at"}) event.set(key, redemption[key]);
    event.set("status", "unfulfilled");
    const JsonObject subscription{
        {"type", twitch_redemption_kind},
        {"version", "1"},
        {"status", "enabled"},
        {"condition", JsonObject{{"broadcaster_user_id", redemption["broadcaster_id"]}}}};
    return JsonObject{{"subscription", subscription}, {"event", event}};
}

}  // namespace

const Json& Rewards::known() const {
    static const Json none = JsonObject();
    const Json* stored = account_.secret.find("rewards");
    return stored != nullptr && stored->is_object() ? *stored : none;
}

std::vector<std::string> Rewards::known_ids() const {
    std::vector<std::string> ids;
    for (const JsonMember& reward : known().as_object()) ids.push_back(reward.key);
    return ids;
}

bool Rewards::concern_channel() const {
    return account_.allows(twitch_rewards_scope) &&
           !(context_.plan["rewards"].as_array().empty() && known().as_object().empty());
}

net::Task<void> Rewards::sync(bool should_pause) {
    const ApiCall list{
        "GET", rewards_path, {{"broadcaster_id", account_.user_id()}, {"only_manageable_rewards", "true"}}};
    const Reply listed = co_await account_.call(list);
    problem_ = listed.status == 403 ? "Twitch gives channel points only to affiliates and partners." : "";
    if (listed.status == 403) co_return;
    if (!listed.is_success()) throw Setback("Twitch does not list the rewards (" + listed.refusal() + ").");

    JsonObject kept;
    const JsonArray planned = context_.plan["rewards"].as_array();
    for (const Json& reward : planned) co_await sync_one(reward, listed, should_pause, kept);
    // Deleting one would count its open redemptions as fulfilled.
    const JsonObject disabled{{"is_enabled", false}};
    for (const Json& reward : listed.items()) {
        const std::string id(reward["id"].text());
        if (kept.contains(id) || planned_title(id).is_null()) continue;
        if (reward["is_enabled"] == true) co_await update(id, disabled);
        kept.set(id, JsonObject{{"title", planned_title(id)}});
    }
    std::erase_if(is_paused_,
                  [&](const auto& reward) { return Json(kept)[reward.first]["digest"].is_null(); });
    if (kept == known().as_object()) co_return;
    account_.secret.set("rewards", std::move(kept));
    co_await account_.save();
}

net::Task<void> Rewards::sync_one(const Json& planned, const Reply& listed, bool should_pause,
                                  JsonObject& kept) {
    const std::string title(planned["title"].text());
    const std::span<const Json> rewards = listed.items();
    auto found = std::ranges::find_if(
        rewards, [&](const Json& each) { return planned_title(each["id"].text()) == title; });
    if (found == rewards.end())
        found = std::ranges::find_if(
            rewards, [&](const Json& each) { return equals_ignoring_case(each["title"].text(), title); });

    Reply reply{200, JsonObject{{"data", found == rewards.end() ? JsonArray() : JsonArray(1, *found)}}};
    JsonObject wanted = as_twitch_takes_it(planned);
    const std::string digest = sha256_hex(compact_json(wanted)).substr(0, 16);
    if (reply.items().empty()) {
        // A new one cannot be paused, so it begins disabled.
        wanted.set("is_enabled", false);
        const ApiCall create{"POST", rewards_path, {{"broadcaster_id", account_.user_id()}}, wanted};
        reply = co_await account_.call(create);
    }
    const std::string id(reply.items().empty() ? "" : reply.items().front()["id"].text());
    if (id.empty() && reply.is_success()) throw Setback("Twitch has given a reward no id.");
    if (!id.empty() && known()[id]["digest"] != digest) {
        wanted.set("is_enabled", true);
        wanted.set("is_paused", should_pause);
        reply = co_await update(id, wanted);
    }
    if (id.empty() || reply.items().empty()) {
        problem_ = "Twitch refuses the reward " + in_quotes(title) + " (" + reply.refusal() + ").";
        co_return;
    }
    kept.set(id, JsonObject{{"title", title}, {"digest", digest}});
    is_paused_[id] = reply.items().front()["is_paused"] == true;
}

net::Task<Reply> Rewards::update(const std::string& id, JsonObject changes) {
    const ApiCall call{
        "PATCH", rewards_path, {{"broadcaster_id", account_.user_id()}, {"id", id}}, std::move(changes)};
    co_return co_await account_.call(call);
}

bool Rewards::has_pause(bool is_paused) const {
    return std::ranges::all_of(is_paused_, [&](const auto& reward) { return reward.second == is_paused; });
}

net::Task<bool> Rewards::set_pause(bool is_paused) {
    const JsonObject change{{"is_paused", is_paused}};
    std::vector<std::string> deleted;
    for (auto& reward : is_paused_) {
        if (reward.second == is_paused) continue;
        const Reply reply = co_await update(reward.first, change);
        if (reply.status == 404) {
            deleted.push_back(reward.first);
        } else if (reply.is_success()) {
            reward.second = is_paused;
        } else {
            throw Setback("Twitch will not pause or resume a reward (" + reply.refusal() + ").");
        }
    }
    for (const std::string& id : deleted) is_paused_.erase(id);
    co_return deleted.empty();
}

net::Task<void> Rewards::fetch_open(std::function<net::Task<void>(JsonArray)> take) {
    constexpr std::size_t page_size = 50;
    for (const std::string& id : known_ids()) {
        std::string cursor;
        do {
            ApiCall call{"GET",
                         redemptions_path,
                         {{"broadcaster_id", account_.user_id()},
                          {"reward_id", id},
                          {"status", "UNFULFILLED"},
                          {"first", std::to_string(page_size)}}};
            if (!cursor.empty()) call.query.emplace_back("after", cursor);
            const Reply page = co_await account_.call(call);
            if (!page.is_success() && page.status != 404)
                throw Setback("Twitch does not list the redemptions (" + page.refusal() + ").");
            if (page.items().empty()) break;
            JsonArray notifications;
            std::ranges::transform(page.items(), std::back_inserter(notifications), as_notification);
            co_await take(std::move(notifications));
            const std::string_view next = page.body["pagination"]["cursor"].text();
            cursor = next == cursor ? "" : next;
        } while (!cursor.empty());
    }
}

net::Task<ActionResult> Rewards::settle(const Json& receipt, bool is_fulfilled) {
    const ApiCall call{"PATCH",
                       redemptions_path,
                       {{"broadcaster_id", account_.user_id()},
                        {"reward_id", std::string(receipt["reward"].text())},
                        {"id", std::string(receipt["id"].text())}},
                       JsonObject{{"status", is_fulfilled ? "FULFILLED" : "CANCELED"}}};
    const Reply reply = co_await account_.call(call);
    ActionResult result;
    // 404: an earlier try, or the streamer, has settled it.
    if (!reply.is_success() && reply.status != 404)
        result = {.error = "Twitch answered " + reply.refusal(), .is_final = true};
    co_return result;
}

net::Task<void> Rewards::withdraw() {
    const JsonObject disabled{{"is_enabled", false}};
    for (const std::string& id : known_ids()) co_await update(id, disabled);
    net::Task<void> refunding = fetch_open(std::bind_front(&Rewards::refund_all, this));
    co_await refunding;
}

net::Task<void> Rewards::refund_all(JsonArray notifications) {
    for (const Json& notification : notifications) {
        const Json& event = notification["event"];
        const Json receipt = JsonObject{{"reward", event["reward"]["id"]}, {"id", event["id"]}};
        co_await settle(receipt, false);
    }
}

}  // namespace reality::connectors::twitch
