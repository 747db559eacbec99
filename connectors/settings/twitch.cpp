#include "reality/connectors/settings/twitch.hpp"

#include <algorithm>
#include <array>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/connectors/settings/common_options.hpp"
#include "reality/connectors/settings/connector.hpp"

namespace reality::connectors {
namespace {

/// EventSub's types that share a scope, a version and a condition.
struct SubscriptionFamily {
    std::string_view prefix;
    /// Spaces part these and the next.
    std::string_view endings;
    std::string_view scope;
    std::string_view version = "1";
    /// The members of the condition, each of which is the channel's id.
    std::string_view condition = "broadcaster_user_id";
};

constexpr std::string_view as_moderator = "broadcaster_user_id moderator_user_id";
constexpr auto subscription_families = std::to_array<SubscriptionFamily>({
    {"channel.", "cheer bits.use custom_power_up_redemption.add", "bits:read"},
    {"channel.", "subscribe subscription.end subscription.gift subscription.message",
     "channel:read:subscriptions"},
    {"channel.chat.", "message message_delete notification clear clear_user_messages", "user:read:chat", "1",
     "broadcaster_user_id user_id"},
    {"channel.channel_points_custom_reward", ".add .update .remove _redemption.add _redemption.update",
     twitch_redemptions_scope},
    {"channel.", "channel_points_automatic_reward_redemption.add", twitch_redemptions_scope, "2"},
    {"channel.", "follow", "moderator:read:followers", "2", as_moderator},
    {"channel.", "raid", "", "1", "to_broadcaster_user_id"},
    {"channel.", "update", "", "2"},
    {"channel.", "ban unban", "channel:moderate"},
    {"channel.", "ad_break.begin", "channel:read:ads"},
    {"channel.poll.", "begin progress end", "channel:read:polls"},
    {"channel.prediction.", "begin progress lock end", "channel:read:predictions"},
    {"channel.hype_train.", "begin progress end", "channel:read:hype_train", "2"},
    {"channel.goal.", "begin progress end", "channel:read:goals"},
    {"channel.charity_campaign.", "donate start progress stop", "channel:read:charity"},
    {"channel.moderator.", "add remove", "moderation:read"},
    {"channel.vip.", "add remove", "channel:read:vips"},
    {"channel.shared_chat.", "begin update end", ""},
    {"channel.shield_mode.", "begin end", "moderator:read:shield_mode", "1", as_moderator},
    {"channel.shoutout.", "create receive", "moderator:read:shoutouts", "1", as_moderator},
    {"stream.", "online offline", ""},
    {"user.", "whisper.message", "user:read:whispers", "1", "user_id"},
});

const SubscriptionFamily* family_of(std::string_view kind) {
    for (const SubscriptionFamily& family : subscription_families) {
        if (kind.starts_with(family.prefix) &&
            std::ranges::count(split(family.endings, ' '), kind.substr(family.prefix.size())) > 0)
            return &family;
    }
    return nullptr;
}

void check_reward_color(const Field& color, const Field&) {
    const std::string& text = color.string();
    if (text.size() != 7 || !text.starts_with('#') || !from_hex(text.substr(1)))
        color.expected("a colour such as #9147FF");
}

void check_rewards(const Field& rewards, const Field&) {
    constexpr std::size_t rewards_per_channel = 50;
    if (rewards.items().size() > rewards_per_channel) rewards.fail("a channel has at most 50 rewards");
    std::set<std::string> titles;
    for (const Field& reward : rewards.items()) {
        const std::string& title = reward["title"].string();
        if (title != trim(title)) reward["title"].fail("begins or ends with a space");
        if (!titles.insert(to_lower(title)).second) reward["title"].fail("is an earlier reward's too");
    }
}

void check_stand_in(const Field& url, const Field&) {
    config::read_http_url(url);
}

std::set<std::string> kinds_to_hear(Connector& connector) {
    std::set<std::string> kinds;
    for (std::size_t place = 0; place < connector.rules.size(); ++place) {
        const Rule& rule = connector.rules[place];
        const std::string path = connector.place() + ".rules[" + std::to_string(place) + "]";
        if (rule.kind && family_of(*rule.kind) == nullptr) {
            connector.mistakes.push_back(path + ".kind: " + in_quotes(*rule.kind) +
                                         " is none of the EventSub types that twitch-live subscribes to");
        } else if (rule.kind || rule.reads_text()) {
            kinds.insert(rule.kind.value_or(std::string(twitch_chat_kind)));
        } else {
            connector.warnings.push_back(path +
                                         ": has no kind, so it fits only what other rules subscribe to");
        }
    }
    return kinds;
}

void warn_of_idle_rewards(Connector& connector, const JsonArray& rewards) {
    for (const Json& reward : rewards) {
        const Json data = JsonObject{{"event", JsonObject{{"reward", reward}}}};
        const auto is_other_title = [&](const Comparison& comparison) {
            return comparison.pointer == "/event/reward/title" && !comparison.holds(data);
        };
        const auto may_take = [&](const Rule& rule) {
            return rule.kind.value_or(std::string(twitch_redemption_kind)) == twitch_redemption_kind &&
                   (rule.kind || !rule.reads_text() || reward["input"] == true) &&
                   std::ranges::none_of(rule.where, is_other_title);
        };
        if (std::ranges::none_of(connector.rules, may_take))
            connector.warnings.push_back(connector.place() + ".rewards: no rule takes " +
                                         in_quotes(reward["title"].text()) + ", so it is always refunded");
    }
}

bool writes_to_chat(const Connector& connector) {
    return std::ranges::any_of(connector.rules, [](const Rule& rule) { return !rule.reply.empty(); }) ||
           std::ranges::any_of(connector.replies, [](const auto& reply) { return !reply.second.empty(); }) ||
           std::ranges::any_of(connector.actions,
                               [](const ActionRule& action) { return action.deed["say"].is_string(); });
}

// Whoever connects a channel decides what happens on it, which must not reach other players by default.
WhoConnects read_who_connects(const Json& written, const std::vector<Rule>& rules) {
    if (written == "anyone") return WhoConnects::anyone;
    const auto reaches_others = [](const Rule& rule) {
        return rule.recipient != Rule::Recipient::sender && rule.recipient != Rule::Recipient::linked;
    };
    const bool is_open =
        written.is_null() ? std::ranges::none_of(rules, reaches_others) : written == "players";
    return is_open ? WhoConnects::players : WhoConnects::the_operator;
}

}  // namespace

OptionSpecs twitch_options() {
    return {
        {"clientId", {OptionKind::text, 1}, mandatory(), "That of your application at Twitch"},
        {"clientSecret", {OptionKind::secret}, {}, "Only for an application of the type Confidential"},
        {"standIn", {OptionKind::text}, {}, "The address of a [stand-in](#without-twitch)", check_stand_in},
        ca_file_option()};
}

OptionSpecs twitch_plan_options() {
    using enum OptionKind;
    const OptionSpecs reward{
        {"title", {text, 1, 45}, mandatory(), "What viewers see, and what rules know it by"},
        {"cost", {integer, 1, 1e9}, mandatory(), "In channel points"},
        {"prompt", {text, 0, 200}, {}, "What viewers are told or asked"},
        {"input", {boolean}, {false}, "The viewer must type something, which is the event's text"},
        {"color", {text}, {}, "Such as `#9147FF`", check_reward_color},
        {"cooldownS", {integer, 1, 604'800}, {}, "Seconds between two redemptions"},
        {"maxPerStream", {integer, 1}, {}, "Redemptions in one stream"},
        {"maxPerViewer", {integer, 1}, {}, "The same, by one viewer"}};
    return {{"whoConnects",
             {.kind = choice, .choices = {"operator", "players", "anyone"}},
             {.note = "See [Connecting](#connecting)"},
             "Who may connect a channel"},
            {"rewards", {.kind = sections, .members = reward}, {}, "See [Rewards](#rewards)", check_rewards}};
}

void plan_twitch(Connector& connector) {
    const Field entry(connector.entry, connector.place());
    JsonObject written;
    for (const OptionSpec& spec : twitch_plan_options()) written.set(spec.name, read_option(entry, spec));
    for (const auto& member : written) connector.entry.as_object().erase(member.key);
    connector.entry.as_object().erase("actions");
    connector.who_connects = read_who_connects(*written.find("whoConnects"), connector.rules);
    const JsonArray rewards =
        written.find("rewards")->is_array() ? written.find("rewards")->as_array() : JsonArray();
    warn_of_idle_rewards(connector, rewards);

    std::set<std::string> kinds = kinds_to_hear(connector);
    if (!rewards.empty()) kinds.emplace(twitch_redemption_kind);
    std::set<std::string_view> scopes;
    JsonObject subscriptions;
    for (const std::string& kind : kinds) {
        const SubscriptionFamily& family = *family_of(kind);
        const std::string_view scope = family.scope == twitch_redemptions_scope && !rewards.empty()
                                           ? twitch_rewards_scope
                                           : family.scope;
        if (!scope.empty()) scopes.insert(scope);
        subscriptions.set(kind, JsonObject{{"version", family.version},
                                           {"scope", scope},
                                           {"condition", Json::array_of(split(family.condition, ' '))}});
    }
    if (writes_to_chat(connector)) scopes.insert(twitch_chat_scope);
    connector.plan = JsonObject{
        {"scopes", Json::array_of(scopes)}, {"subscriptions", subscriptions}, {"rewards", rewards}};
}

}  // namespace reality::connectors
