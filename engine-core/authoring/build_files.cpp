// site.json and assets-manifest.json.
#include <algorithm>

#include "reality/codec/error.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"
#include "reality/engine-core/authoring/companions.hpp"
#include "reality/engine-core/authoring/review.hpp"

namespace reality::engine {
namespace {

const std::string& read_sha256(const Field& field) {
    if (field.string().size() != 64 || !is_lower_hex(field.string()))
        field.expected("64 lower-case hex digits");
    return field.string();
}

const std::string& read_path_in_build(const Field& field) {
    const std::string& path = read_id(field);
    if (path.starts_with('/') || path.find_first_of(std::string_view("\\:\0", 3)) != std::string::npos ||
        std::ranges::count(split(path, '/'), "..") > 0)
        field.expected("a path inside the build");
    return path;
}

void check_asset(const Field& asset, const FindAsset& find_asset) {
    for (const char* member : {"licence", "status", "author", "source", "url"})
        asset[member].optional_string();
    const std::string& path = read_path_in_build(asset["path"]);
    const std::string& hash = read_sha256(asset["sha256"]);
    const std::int64_t bytes = asset["bytes"].integer(0);
    if (!find_asset) return;
    const std::optional<AssetFile> file =
        naming_source(asset["path"].path(), [&] { return find_asset(path); });
    if (!file) asset["path"].fail("there is no file " + in_quotes(path));
    if (file->sha256 != hash)
        asset["sha256"].fail(in_quotes(path) + " has changed: its hash is " + file->sha256);
    if (file->bytes.value_or(bytes) != bytes)
        asset["bytes"].fail(in_quotes(path) + " has " + std::to_string(*file->bytes) + " bytes");
}

}  // namespace

FileCheck check_site(const Json& document) {
    const Field root(document);
    Findings findings;
    for (const char* member : {"title", "shortName", "description", "themeColor", "lang", "engine"})
        findings.attempt([&] { root[member].optional_string(); });
    const bool is_built = document.find("engine") != nullptr || document.find("trustedExtensions") != nullptr;
    if (is_built) {
        findings.attempt([&] { read_id(root["engine"]); });
        findings.attempt([&] {
            if (!root["trustedExtensions"].string().empty()) read_sha256(root["trustedExtensions"]);
        });
    }
    return {is_built ? "the site.json of a build on engine " + in_quotes(document["engine"].text())
                     : "a game's site.json",
            std::move(findings).take()};
}

FileCheck check_assets_manifest(const Json& document, const Json& ir, const FindAsset& find_asset) {
    const Field root(document);
    Findings findings;
    IdSet keys;
    findings.attempt([&] {
        if (read_id(root["game"]) != ir["gameId"].text() && !ir.is_null())
            root["game"].expected(in_quotes(ir["gameId"].text()));
    });
    findings.attempt([&] {
        findings.each_item(root["assets"].required(), [&](const Field& asset) {
            if (!keys.insert(read_id(asset["key"])).second)
                asset["key"].fail(in_quotes(asset["key"].string()) + " is there twice");
            check_asset(asset, find_asset);
        });
        if (!find_asset)
            findings.warning(root["assets"], "the hashes were not checked, since no files were given");
    });
    return {"a manifest of " + counted(keys.size(), "asset", "assets"), std::move(findings).take()};
}

}  // namespace reality::engine
