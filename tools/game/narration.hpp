#pragma once

#include "reality/engine-core/play/engine.hpp"
#include "reality/tools/game/terminal.hpp"

// The engine's turns and views, in words.
namespace reality::game {

void tell_turn(Terminal& terminal, const engine::Engine& engine, const engine::Turn& turn);
/// The numbered answers to the question that is open, if one is.
void tell_question(Terminal& terminal, const engine::Engine& engine);

void tell_room(Terminal& terminal, const engine::View& view);
void tell_inventory(Terminal& terminal, const engine::View& view);
void tell_objectives(Terminal& terminal, const engine::View& view);
void tell_help(Terminal& terminal, const engine::Game& game);

/// What the numbers of `tell_question` stand for, from 1.
std::vector<engine::Answer> answers_to(const engine::Question& question);

}  // namespace reality::game
