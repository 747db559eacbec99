#pragma once

#include <memory>

#include "reality/bridge/store/tables.hpp"
#include "reality/config/cli/command_line.hpp"
#include "reality/config/settings/directory.hpp"

namespace reality {

Option store_option();

/// The SQLite file that the flag, the environment or the settings choose.
std::string store_path(const Arguments& arguments, const Directory& directory, const Settings& settings);
/// Refuses a store name that this program cannot use. The message never quotes it: a URL may hold a password.
void check_store_name(std::string_view name);

struct OpenedStore {
    std::unique_ptr<Database> database;
    /// What the operator should be told.
    std::vector<std::string> notes;
};

/// Opens that store for writing. When it does not exist yet, what a quest'n'click Bridge left is imported.
OpenedStore open_store(const Arguments& arguments, const Directory& directory, const Settings& settings);

/// The subcommands that move a store.
std::vector<Command> store_commands();

}  // namespace reality
