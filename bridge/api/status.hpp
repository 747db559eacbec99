#pragma once

#include "reality/bridge/api/call.hpp"

// What several routes tell of the bridge and of a player.
namespace reality::bridge {

struct PlayerStatus {
    Player player;
    bool has_live_link = false;
    bool is_listening = false;
};

Task<Census> take_census(const Call& call);
JsonObject bridge_status(const Call& call, const Census& census);
PlayerStatus status_of(const Ledger& ledger, Player player);
JsonObject player_status(const Call& call, const PlayerStatus& status);
JsonArray senders_json(const std::vector<SenderLink>& senders);

}  // namespace reality::bridge
