#pragma once

#include "reality/bridge/ledger/ledger.hpp"
#include "reality/connectors/kit/contract/connection.hpp"

// An outside account is connected by a code that its owner enters there. The connector's source does the
// talking, and keeps its tokens here, sealed.
namespace reality::bridge {

/// A player's earlier one that is not connected ends. Refuses a connector that takes none from `asker`.
StoredConnection start_connection(const Ledger& ledger, std::string_view connector,
                                  connectors::WhoConnects asker, const std::optional<Player>& player);

/// The connection confirms the pairing: for the player whose account it was, or else for a new one.
PairingCode start_pairing_by_connection(const Ledger& ledger, std::string_view connector, PairingCode asked);
std::optional<StoredConnection> connection_of_pairing(const Ledger& ledger, const PairingCode& pairing);

/// It stays until the source has revoked its token.
void end_connection(const Ledger& ledger, StoredConnection connection);

/// For its player or the operator. It holds no token.
JsonObject describe_connection(const Ledger& ledger, const StoredConnection& connection);

/// The id of the account in whose chat an action speaks: the player's, or else one that has no player.
std::optional<std::string> account_to_speak_in(const Ledger& ledger, std::string_view connector,
                                               std::optional<PlayerKey> player);

/// What a source stores. Whatever is absent stays as it is.
struct ConnectionChange {
    std::string id;
    std::optional<std::string> state;
    /// Needed for `connected`.
    std::optional<std::string> account_id;
    /// What `describe_connection` passes on.
    std::optional<JsonObject> shown;
    std::optional<JsonObject> secret;
};

/// These give the connection as its source sees it, with its secret.
Json change_connection(const Ledger& ledger, const connectors::Connector& connector,
                       const ConnectionChange& change);
Json connection_for_source(const Ledger& ledger, const StoredConnection& connection);

/// `plan`; the connections that are starting or ending, as `pending`; and the ids of those whose game is
/// `listening`.
JsonObject work_for_source(const Ledger& ledger, const connectors::Connector& connector);

/// Under this name a source waits for news of its connections.
inline std::string connections_topic(std::string_view connector) {
    return std::string(connector) + " connections";
}

}  // namespace reality::bridge
