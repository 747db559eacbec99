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

/// Lets a command that only reads see a quest'n'click Bridge's store, which stays due for its import.
class StorePreview {
public:
    /// Imports into a scratch folder, and does nothing when our own store exists or there is none to import.
    StorePreview(const Arguments& arguments, const Directory& directory, const Settings& settings);
    StorePreview(const StorePreview&) = delete;
    StorePreview& operator=(const StorePreview&) = delete;
    ~StorePreview();

    /// The store to read. It does not exist when the directory has no store at all.
    const std::string& path() const { return path_; }
    const std::vector<std::string>& notes() const { return notes_; }

private:
    void discard() const;

    std::string path_;
    std::string scratch_folder_;
    std::vector<std::string> notes_;
};

/// Imports a quest'n'click Bridge's store if that is due, for a command that is about to change the data.
void import_if_due(const Arguments& arguments, const Directory& directory, const Settings& settings);

/// The subcommands that move a store.
std::vector<Command> store_commands();

}  // namespace reality
