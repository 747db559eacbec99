#pragma once

#include <array>

#include "reality/connectors/settings/connector.hpp"

// What the daemon knows of the sources in reality-connector.
namespace reality::connectors {

inline constexpr std::array<std::string_view, 7> shipped_source_types{
    "email", "telnet", "ssh", "open-badge", "mqtt", "feed", twitch_live_type};

/// Also true for the child that calls a webhook.
bool is_shipped_source(std::string_view type);

/// Where an `ssh` source with no `hostKey` keeps the one that it makes.
inline std::string default_host_key_name(const std::string& connector) {
    return connector + ".host-key";
}

/// True for the four that a game may describe under `connectors` in its manifest.
bool follows_manifest(std::string_view type);

/// True for a source that waits for clients, and so runs on every instance. Any other runs on one.
bool is_listener(const Connector& connector);

/// Adds what the type implies: the manifest's rules after the entry's own, and the life of a sender's link.
/// Throws `Error` naming the member of the entry or of the manifest.
void complete_shipped_source(Connector& connector, const Field& entry, const Manifest& manifest);

/// Gives each section of the manifest that no entry serves a remote connector named after it. That is all
/// that a quest'n'click operator's connector files and tokens need.
void add_manifest_connectors(Connectors& connectors, const Manifest& manifest);

}  // namespace reality::connectors
