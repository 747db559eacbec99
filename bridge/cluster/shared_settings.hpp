#pragma once

#include "reality/bridge/store/tables.hpp"
#include "reality/bridge/tenants/connector_edit.hpp"
#include "reality/config/settings/directory.hpp"

// Each instance has its own copy of a directory. The manifest, the keys and the console's edits travel
// between the copies through the store, sealed under a secret that every copy has and the store does not.
namespace reality::bridge {

/// Once there is a sharing key, they carry the directory's `root.key` and `admin-token` too. `pending` is an
/// edit that the settings have and the directory does not yet.
SharedSettings sealed_settings(const config::Directory& directory, const config::Settings& settings,
                               const ConnectorEdit* pending = nullptr);

enum class Agreement { agreed, ahead, behind };

/// Throws `Error`, saying what to do, when one revision has two contents.
Agreement compare_settings(const config::Directory& directory, const config::Settings& settings,
                           const std::optional<SharedSettings>& stored);

/// Writes the store's newer settings into config.json, and stages their secrets. False while a command is
/// editing it. Throws `Error` when they are not this directory's, or its own settings cannot go with them.
bool adopt_settings(const config::Directory& directory, const SharedSettings& stored);

/// For a start: offers the directory's settings, or adopts the store's. True when config.json has changed.
bool agree_on_settings(Database& database, const config::Directory& directory,
                       const config::Settings& settings);

}  // namespace reality::bridge
