#pragma once

#include "reality/bridge/store/listing_tables.hpp"
#include "reality/bridge/store/postgres/session.hpp"

namespace reality::postgres {

std::unique_ptr<ListingTables> make_listing_tables(Session& session);

}  // namespace reality::postgres
