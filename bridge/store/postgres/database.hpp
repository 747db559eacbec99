#pragma once

#include "reality/bridge/store/postgres/connection.hpp"
#include "reality/bridge/store/tables.hpp"

namespace reality::bridge::postgres {

/// The store in a PostgreSQL database, which several instances may share. Every write needs a transaction.
///
/// A transaction whose footprint is complete takes the store's lock shared, and then locks what that names:
/// see `Fetcher`. Any other takes the store's lock alone. So each rule sees what it would see in SQLite. A
/// player's row stays locked until the commit, so sequences follow the order of commits.
class SharedStore : public Database {
public:
    Connection& sql() override = 0;
    /// True once no instance is connected; none can connect until this store is closed.
    virtual bool try_to_exclude_instances() = 0;
};

/// Creates and migrates the schema as needed. Throws `Error`, beginning with the URL less its credentials.
std::unique_ptr<SharedStore> open_database(const std::string& url, Role role);

}  // namespace reality::bridge::postgres
