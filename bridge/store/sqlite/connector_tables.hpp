#pragma once

#include <memory>

#include "reality/bridge/store/connector_tables.hpp"
#include "reality/bridge/store/sqlite/connection.hpp"

// Each may keep counts in memory, so it must be made anew when rows change behind its back.
namespace reality::sqlite {

std::unique_ptr<ConnectorTables> make_connector_tables(Connection& connection);
std::unique_ptr<ScheduleTables> make_schedule_tables(Connection& connection);

}  // namespace reality::sqlite
