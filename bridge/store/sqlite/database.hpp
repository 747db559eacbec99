#pragma once

#include <memory>

#include "reality/bridge/store/sqlite/signal_log.hpp"
#include "reality/bridge/store/tables.hpp"

namespace reality::sqlite {

/// Opens the store at `path`, creating it with mode 0600 and migrating it as needed. One process may have
/// it open at a time. Throws `Error`, beginning with the path.
std::unique_ptr<Database> open_database(const std::string& path,
                                        std::int64_t index_window = SignalLog::window_default);

}  // namespace reality::sqlite
