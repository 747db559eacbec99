#pragma once

#include "reality/codec/json/json.hpp"

namespace reality::engine {

struct Game;

/// Checking stops at this many findings, and a last one says so.
inline constexpr std::size_t findings_max = 1000;

struct Finding {
    /// An error is a mistake for certain. A warning is something that an author may have meant.
    enum class Severity { error, warning };

    Severity severity = Severity::error;
    /// Empty for the document as a whole.
    std::string path;
    std::string message;

    std::string text() const { return path.empty() ? message : path + ": " + message; }
};

/// All that is wrong with a game or an IR, each by its JSON path. A game with no error can be read.
std::vector<Finding> check_game(const Json& document);

/// What a game names and its layouts lack.
std::vector<Finding> check_layouts(const Game& game);

}  // namespace reality::engine
