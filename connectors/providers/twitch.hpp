#pragma once

#include "reality/connectors/rules/event.hpp"

namespace reality::connectors {

inline constexpr std::string_view twitch_chat_kind = "channel.chat.message";
inline constexpr std::string_view twitch_redemption_kind =
    "channel.channel_points_custom_reward_redemption.add";

/// What a notification's `subscription` and `event` give on a connected channel, but for the data: the event
/// that the webhook would give, with what is needed to answer it. Nothing for a bot's message.
std::optional<Event> twitch_channel_event(std::string_view message_id, const Json& notification,
                                          std::string_view channel_id, bool is_own_reward);

}  // namespace reality::connectors
