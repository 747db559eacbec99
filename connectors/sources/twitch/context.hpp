#pragma once

#include "reality/connectors/sources/twitch/network/network.hpp"
#include "reality/connectors/sources/twitch/uplink.hpp"

namespace reality::connectors::twitch {

struct Endpoints {
    std::string auth = "https://id.twitch.tv/oauth2";
    std::string api = "https://api.twitch.tv/helix";
    std::string events = "wss://eventsub.wss.twitch.tv/ws";
};

/// What the channels share. All of them run on the network's thread.
struct Context {
    Source& source;
    Network& network;
    Uplink& uplink;
    Endpoints endpoints;
    /// As `plan_twitch` makes it.
    Json plan;
};

/// Something has not worked, and may later. Its text is for the streamer, and holds no token.
class Setback : public Error {
public:
    explicit Setback(const std::string& what, std::int64_t least_pause_ms = 0)
        : Error(what), pause_ms(least_pause_ms) {}

    std::int64_t pause_ms;
};

/// Only a new connection helps.
class SignedOut : public Error {
public:
    using Error::Error;
};

inline constexpr std::int64_t hour_ms = 3'600'000;

}  // namespace reality::connectors::twitch
