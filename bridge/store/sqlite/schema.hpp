#pragma once

#include "reality/bridge/store/sqlite/connection.hpp"

namespace reality::sqlite {

/// Makes the connection durable and brings the schema up to date, one transaction per numbered step.
/// A database that is someone else's, or from a newer release, is refused and left as it was.
void prepare_schema(Connection& connection);

}  // namespace reality::sqlite
