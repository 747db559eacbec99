#pragma once

#include <string>
#include <vector>

#include "reality/bridge/store/tables.hpp"

// Reads what the quest'n'click Bridge, "the reference", has stored. Its files are never changed.
namespace reality {

/// What an import brought over.
struct Imported {
    std::vector<std::string> tenant_ids;
    std::int64_t players = 0;
    std::int64_t signals = 0;
    /// Sequences whose signal was compacted away or quarantined. They are delivered as fillers.
    std::int64_t fillers = 0;
    /// When a backup was taken, in ISO 8601.
    std::string taken_at;
    /// What the operator should be told.
    std::vector<std::string> notes;
};

/// Looks at the start of the file only.
bool is_reference_backup(const std::string& path);

/// Streams a backup of schemas 1 to 4 into an empty database, in transactions of its own.
/// Throws `Error` naming the file when it is damaged or newer; the database is then to be thrown away.
Imported import_reference_backup(const std::string& path, Database& database);

}  // namespace reality
