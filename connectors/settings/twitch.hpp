#pragma once

#include "reality/connectors/providers/twitch.hpp"
#include "reality/connectors/settings/options.hpp"

// What the daemon knows of the source `twitch-live`.
namespace reality::connectors {

struct Connector;

inline constexpr std::string_view twitch_live_type = "twitch-live";

inline constexpr std::string_view twitch_rewards_scope = "channel:manage:redemptions";
/// `twitch_rewards_scope` includes it.
inline constexpr std::string_view twitch_redemptions_scope = "channel:read:redemptions";
inline constexpr std::string_view twitch_chat_scope = "user:write:chat";
inline constexpr std::size_t twitch_message_length_max = 500;

/// The source's own.
OptionSpecs twitch_options();
/// Those that the daemon reads, and whose change does not restart the source.
OptionSpecs twitch_plan_options();

/// Works out `plan` and `who_connects` from the connector's rules, replies, actions and rewards.
void plan_twitch(Connector& connector);

}  // namespace reality::connectors
