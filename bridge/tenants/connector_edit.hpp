#pragma once

#include "reality/config/settings/directory.hpp"

namespace reality::bridge {

/// All that the console can change in a connector. It has no place for a command or a path.
struct ConnectorEdit {
    std::string name;
    /// Empty for a hook that is removed.
    std::string type;
    Json rules = JsonArray();
    Json replies = JsonObject();
    /// For a hook whose secret is in its own file.
    std::optional<std::string> secret;

    /// One that leaves the entry as it is; a removal when there is none.
    static ConnectorEdit of_entry(const config::Settings& settings, const std::string& name);
    static ConnectorEdit from_json(const Field& field);
    Json json() const;

    /// Adds only a hook, and leaves an entry of another type alone.
    void apply_to(config::Settings& settings) const;
    /// These take the settings from before the edit. This one throws `Error` when the file is not the hook's
    /// to write.
    bool changes_secret(const config::Directory& directory, const config::Settings& before) const;
    /// Call it before config.json is written.
    void write_secret(const config::Directory& directory, const config::Settings& before) const;
    /// Call it afterwards. It deletes the secret of a hook that has gone, unless another entry names that
    /// file.
    void tidy(const config::Directory& directory, const config::Settings& before) const;
};

std::string own_secret_file(std::string_view hook);
bool has_own_secret_file(const config::Settings& settings, std::string_view hook);

}  // namespace reality::bridge
