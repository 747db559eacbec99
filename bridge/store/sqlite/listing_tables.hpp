#pragma once

#include <memory>

#include "reality/bridge/store/listing_tables.hpp"
#include "reality/bridge/store/sqlite/connection.hpp"

namespace reality::sqlite {

std::unique_ptr<ListingTables> make_listing_tables(Connection& connection);

}  // namespace reality::sqlite
