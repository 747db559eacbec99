#pragma once

#include "reality/codec/error.hpp"
#include "reality/engine-core/game/game.hpp"

// A variant names one of the worlds that a game's `remix` can make. The story is the world as written.
namespace reality::engine {

/// A stored variant from which this game cannot build a world.
class BadWorld : public Error {
public:
    BadWorld(const char* code, const std::string& message) : Error(message), code_(code) {}

    /// `world-shape`, `world-hash`, `world-algorithm`, `world-stale`, `world-value` or `world-constraint`.
    std::string_view code() const { return code_; }

private:
    const char* code_;
};

/// `remix` may be absent.
Json story_variant(const Field& remix);
/// The story of a game, whichever world the game is in.
Json story_variant(const Game& game);
bool is_story(const Json& variant);
/// `the story`, or the mode and the seed.
std::string world_name(const Json& variant);

/// Checks the shape, and not the hash.
void check_variant(const Field& variant);
/// What `hash` must be: the hash of the other members.
std::string variant_hash(const Json& variant);

/// The game in the world of a stored variant. The assignments are checked against the variant's hash and
/// the game's `remix`; nothing is drawn again from the seed. Throws `BadWorld`.
Game in_world(Game game, const Field& variant);

/// The last step of reading a game: takes `remix` and `variant` from its JSON.
void read_world(Game& game, const Field& root);

}  // namespace reality::engine
