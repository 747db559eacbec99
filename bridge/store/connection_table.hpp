#pragma once

#include "reality/bridge/store/records.hpp"
#include "reality/bridge/store/sql.hpp"

namespace reality::bridge {

/// An outside account that someone has connected, or is connecting.
struct StoredConnection {
    std::string id;
    std::string connector;
    std::optional<PlayerKey> player;
    /// The hash of the account, as that of a sender. Null until it is known, and once the connection is
    /// ending.
    std::optional<std::string> account;
    /// One of `connection_states`.
    std::string state;
    std::int64_t created_at_ms = 0;
    /// Sealed JSON.
    std::string content;
};

/// One tenant's.
class ConnectionTable {
public:
    struct Summary {
        std::string id;
        std::optional<PlayerKey> player;
        std::string state;
    };

    ConnectionTable(SqlConnection& sql, std::string_view tenant_id) : sql_(sql), tenant_id_(tenant_id) {}

    std::optional<StoredConnection> find(std::string_view id);
    std::optional<StoredConnection> find_account(std::string_view hash);
    /// Oldest first.
    std::vector<StoredConnection> of_player(PlayerKey player);
    /// The connector's oldest that is connected and has no player.
    std::optional<StoredConnection> find_unowned(std::string_view connector);
    /// By id. With an empty name, those of every connector.
    std::vector<StoredConnection> after(std::string_view connector, std::string_view id, std::int64_t limit);
    /// These two leave out the failed.
    std::vector<Summary> summaries(std::string_view connector);
    std::int64_t count(std::string_view connector);

    void put(const StoredConnection& connection);
    void erase(std::string_view id);
    /// Those from before that time that failed or were never taken up, and never got an account.
    void erase_abandoned(std::int64_t before_ms);

private:
    template <typename... Arguments>
    Rows select(std::string_view clauses, const Arguments&... arguments);

    SqlConnection& sql_;
    std::string_view tenant_id_;
};

}  // namespace reality::bridge
