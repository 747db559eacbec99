#include "reality/codec/crypto/crypto.hpp"
#include "reality/engine-core/game/layouts.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"
#include "reality/tools/game/content.hpp"
#include "reality/tools/game/paths.hpp"
#include "reality/transport/capi/file_check.hpp"

namespace reality::game {
namespace {

constexpr std::size_t asset_bytes_max = std::size_t{1} << 30;

// A build keeps its manifest in licenses/, and names each file from the folder above.
engine::FindAsset assets_beside(const std::string& manifest_path) {
    std::filesystem::path build =
        std::filesystem::absolute(from_utf8(manifest_path)).lexically_normal().parent_path();
    if (build.filename() == "licenses") build = build.parent_path();
    return [build](const std::string& path) {
        const auto bytes = native_file_system().read(to_utf8(build / from_utf8(path)), asset_bytes_max);
        return bytes ? std::optional(engine::AssetFile{sha256_hex(*bytes), std::ssize(*bytes)})
                     : std::nullopt;
    };
}

int run_check(const Arguments& arguments) {
    const std::string& path = path_in(arguments, "FILE");
    const Json document = read_json_file(path, engine::game_bytes_max);
    FileContext context{.name = to_utf8(from_utf8(path).filename()), .find_asset = assets_beside(path)};
    if (arguments.has("--game")) context.game = Content(arguments).document;
    if (arguments.has("--layouts"))
        context.layouts_of = [&](const engine::Game& game) {
            return engine::read_layout_files(game, path_in(arguments, "--layouts"));
        };
    const engine::FileCheck check = naming_source(path, [&] { return check_file(document, context); });

    std::size_t errors = 0;
    for (const engine::Finding& finding : check.findings) {
        const bool is_error = finding.severity == engine::Finding::Severity::error;
        (is_error ? print_refusal : print_warning)(path + ": " + finding.text());
        errors += is_error ? 1 : 0;
    }
    const std::string totals = engine::counted(errors, "error", "errors") + ", " +
                               engine::counted(check.findings.size() - errors, "warning", "warnings");
    if (errors > 0) throw Error(path + ": " + totals);
    print_done(path + ": " + check.description + (check.lists_every_mistake ? "; " + totals : ""));
    return exit_done;
}

}  // namespace

Command check_command() {
    return {
        .name = "check",
        .summary =
            "Find the mistakes in a game or a file beside it; check the shape of a save, session, run or "
            "manifest",
        .examples = {"reality-game check game.json --layouts=layouts",
                     "reality-game check storyboard.json --game=game.json", "reality-game check save.json"},
        .options = {{.name = "FILE", .help = "The file, which is only read", .required = true},
                    {.name = "--game", .value_name = "FILE", .help = "The game whose ids the file names"},
                    layouts_option()},
        .run = run_check};
}

}  // namespace reality::game
