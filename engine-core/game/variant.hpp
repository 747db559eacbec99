#pragma once

#include "reality/codec/json/field.hpp"

// A variant names one of the worlds that a game's `remix` can make. The story is the world as written.
namespace reality::engine {

/// `remix` may be absent.
Json story_variant(const Field& remix);

/// Checks the shape, and not the hash.
void check_variant(const Field& variant);

}  // namespace reality::engine
