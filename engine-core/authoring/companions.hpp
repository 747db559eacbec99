#pragma once

#include <functional>

#include "reality/engine-core/authoring/check.hpp"

// The files that quest'n'click's tools keep beside a game, and that its build writes.
namespace reality::engine {

struct FileCheck {
    /// For people: `a storyboard of 3 boards`.
    std::string description;
    std::vector<Finding> findings;
    /// False for a kind of file whose first mistake is thrown.
    bool lists_every_mistake = true;
};

struct AssetFile {
    std::string sha256;
    /// Absent when only the hash is known.
    std::optional<std::int64_t> bytes;
};

/// By its path in the build. Nothing for one that is missing.
using FindAsset = std::function<std::optional<AssetFile>(const std::string& path)>;

/// `ir` is the game's, or null when that is not at hand.
FileCheck check_storyboard(const Json& document, const Json& ir);
FileCheck check_groupings(const Json& document, const Json& ir);
FileCheck check_notes(const Json& document);
FileCheck check_site(const Json& document);
/// Without `find_asset`, the files are reported as not checked.
FileCheck check_assets_manifest(const Json& document, const Json& ir, const FindAsset& find_asset);

/// `3 boards`, `1 board`.
std::string counted(std::size_t count, std::string_view one, std::string_view many);

}  // namespace reality::engine
