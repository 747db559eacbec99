#pragma once

#include "reality/bridge/store/connector_tables.hpp"
#include "reality/bridge/store/postgres/signal_table.hpp"

namespace reality::postgres {

std::unique_ptr<ConnectorTables> make_connector_tables(Session& session);
std::unique_ptr<ScheduleTables> make_schedule_tables(Session& session, SignalTable& signals);

}  // namespace reality::postgres
