#include "reality/tools/game/content.hpp"

#include "reality/engine-core/game/layouts.hpp"
#include "reality/engine-core/game/seeds.hpp"
#include "reality/engine-core/game/variant.hpp"
#include "reality/platform/files.hpp"
#include "reality/tools/game/commands.hpp"

namespace reality::game {

Option game_option() {
    return {.name = "--game", .value_name = "FILE", .help = "The game, as JSON or as IR", .required = true};
}

Option layouts_option() {
    return {
        .name = "--layouts", .value_name = "DIR", .help = "The folder that holds a ROOM.json for each room"};
}

Option world_option() {
    return {.name = "--world", .value_name = "SEED", .help = "The world of this seed, such as WS-2F3F-AFA8"};
}

Option mode_option() {
    return {
        .name = "--mode", .value_name = "ID", .help = "The world's mode, among those of the game's remix"};
}

Option fingerprint_option() {
    return {.name = "--fingerprint",
            .value_name = "FILE",
            .help = "The hashes of the game's build, or its site.json"};
}

Content::Content(const Arguments& arguments) {
    const std::string& path = path_in(arguments, "--game");
    document = read_json_file(path, engine::game_bytes_max);
    game = naming_source(path, [&] { return engine::read_game(document); });
    if (!arguments.has("--layouts")) return;
    layouts = engine::read_layout_files(game, path_in(arguments, "--layouts"));
    naming_source(path, [&] { engine::add_layouts(game, Field(layouts)); });
}

engine::Game in_chosen_world(engine::Game game, const Arguments& arguments) {
    if (!arguments.has("--world") && !arguments.has("--mode")) return game;
    const std::string& seed = arguments.text("--world");
    const Json variant =
        naming_source("--world", [&] { return engine::world_of_seed(game, seed, arguments.find("--mode")); });
    return engine::in_world(std::move(game), Field(variant, "variant"));
}

Json read_small_file(const Arguments& arguments, std::string_view option) {
    constexpr std::size_t bytes_max = std::size_t{1} << 20;
    return arguments.has(option) ? read_json_file(path_in(arguments, option), bytes_max) : Json();
}

}  // namespace reality::game
