#pragma once

#include "reality/config/cli/command_line.hpp"
#include "reality/engine-core/game/game.hpp"

// The options that say which game is meant, and reading what they name.
namespace reality::game {

Option game_option();
Option layouts_option();
Option world_option();
Option mode_option();
Option fingerprint_option();

/// `--game`, with `--layouts` if that was given.
struct Content {
    explicit Content(const Arguments& arguments);

    Json document;
    Json layouts;
    engine::Game game;
};

/// The game in the world of `--world` and `--mode`, if they were given.
engine::Game in_chosen_world(engine::Game game, const Arguments& arguments);
/// The file that an option names, or null without the option. For keys, fingerprints and evidence.
Json read_small_file(const Arguments& arguments, std::string_view option);

}  // namespace reality::game
