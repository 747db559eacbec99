#pragma once

#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/config/settings/settings.hpp"

// Reading a store through.
namespace reality::bridge {

struct Diagnosis {
    Json report;
    /// The first few rows that are damaged or missing.
    std::vector<std::string> findings;
    /// A damaged row alone leaves it true: it is accounted for, and delivered as a filler.
    bool is_sound = true;
};

/// Throws `Error` when the database's own structure is damaged.
Diagnosis diagnose(sqlite::StoreFile& store);

/// Writes the tenant as JSON, piece by piece. Signatures take its key, so only the tenant of `settings` has
/// them.
void export_tenant(sqlite::StoreFile& store, const config::Settings& settings, const std::string& tenant_id,
                   const std::function<void(std::string_view)>& write);

}  // namespace reality::bridge
