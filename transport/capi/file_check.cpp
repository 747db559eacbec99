#include "reality/transport/capi/file_check.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/ir/ir.hpp"
#include "reality/engine-core/proof/fingerprint.hpp"
#include "reality/engine-core/proof/verify.hpp"
#include "reality/engine-core/save/save.hpp"
#include "reality/transport/wire/manifest.hpp"

namespace reality {
namespace {

using engine::counted;

bool has_any_member(const Json& document, std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return document.find(name) != nullptr; });
}

engine::FileCheck check_game_and_layouts(const Json& document, const FileContext& context) {
    engine::FileCheck check{.findings = engine::check_game(document)};
    if (std::ranges::count(check.findings, engine::Finding::Severity::error, &engine::Finding::severity) > 0)
        return check;
    check.description = engine::is_ir(document)
                            ? "the IR of game " + in_quotes(document["gameId"].text()) + ", fingerprint " +
                                  engine::ir_fingerprint(document).short_form()
                            : "game " + in_quotes(document["id"].text());
    if (!context.layouts_of) return check;
    engine::Game game = engine::read_game(document);
    const Json layouts = context.layouts_of(game);
    engine::add_layouts(game, Field(layouts, "layouts"));
    check.description += " with " + counted(layouts.as_object().size(), "layout", "layouts");
    for (engine::Finding& finding : engine::check_layouts(game)) check.findings.push_back(std::move(finding));
    return check;
}

/// For the files that our programs write.
std::optional<std::string> describe_record(const Json& document) {
    if (engine::is_save(document)) {
        const engine::SaveReport report = engine::read_save_shape(document).report;
        return "a save of version " + std::to_string(report.stored_version) + ", digest " +
               report.stored_digest + "; reality-game save checks it against its game";
    }
    if (document["kind"] == "web-scumm-session" || document["session"].is_object() ||
        document["log"].is_array())
        return "a session of " + counted(engine::read_session(document).log.size(), "entry", "entries") +
               "; reality-game replay checks it against its game";
    if (!document.find("format") || document.find("rooms")) return std::nullopt;
    const Field root(document);
    if (root["format"].one_of({"web-scumm-save", engine::run_format, "web-scumm-reality-manifest"}) ==
        engine::run_format) {
        const engine::Judgement judgement = engine::check_run(document);
        if (judgement.verdict != engine::RunVerdict::inconclusive)
            throw Error(judgement.reason + " (" + judgement.code + ")");
        return "a run of game " + in_quotes(document["gameId"].text()) + "; reality-game verify judges it";
    }
    const Manifest manifest = read_manifest(root);
    return "the manifest of game " + in_quotes(manifest.game_id) + ", " +
           counted(manifest.sources.size(), "signal", "signals") + ", hash " + manifest.hash;
}

/// The usual name of the companion file that has such members.
std::string companion_name(const Json& document, const std::string& own_name) {
    const std::string name = to_lower(own_name);
    for (const char* known :
         {"storyboard.json", "groupings.json", "notes.json", "site.json", "assets-manifest.json"}) {
        if (name == known) return known;
    }
    if (document.find("boards")) return "storyboard.json";
    if (document.find("groupings")) return "groupings.json";
    if (document["entries"].is_array()) return "notes.json";
    if (document["assets"].is_array()) return "assets-manifest.json";
    return has_any_member(document, {"shortName", "themeColor", "trustedExtensions"}) ? "site.json" : "";
}

std::optional<engine::FileCheck> check_companion(const Json& document, const FileContext& context) {
    const std::string name = companion_name(document, context.name);
    if (name.empty()) return std::nullopt;
    if (name == "notes.json") return engine::check_notes(document);
    if (name == "site.json") return engine::check_site(document);
    const Json ir = context.game.is_null() ? Json() : engine::ir_of(context.game);
    if (name == "storyboard.json") return engine::check_storyboard(document, ir);
    if (name == "groupings.json") return engine::check_groupings(document, ir);
    return engine::check_assets_manifest(document, ir, context.find_asset);
}

}  // namespace

engine::FileCheck check_file(const Json& document, const FileContext& context) {
    if (auto description = describe_record(document))
        return {.description = std::move(*description), .lists_every_mistake = false};
    if (engine::is_ir(document) || has_any_member(document, {"rooms", "hero"}))
        return check_game_and_layouts(document, context);
    if (auto check = check_companion(document, context)) return std::move(*check);
    if (!has_any_member(document, {"entries", "walk", "walkZones", "hotspots", "props", "actors", "points"}))
        return check_game_and_layouts(document, context);
    const engine::Layout layout = engine::read_layout(Field(document));
    return {.description = "a room's layout of " + counted(layout.zones.size(), "walk zone", "walk zones") +
                           " and " + counted(layout.links.size(), "link", "links"),
            .lists_every_mistake = false};
}

}  // namespace reality
