#pragma once

#include "reality/engine-core/game/values.hpp"

namespace reality::engine {

/// A test of the state. One that was not written is an empty `all`, which always holds.
struct Condition {
    enum class Kind {
        all,
        any,
        none,
        flag,
        flag_equals,
        flag_at_least,
        flag_below,
        has,
        visited,
        room,
        prop,
        unlocked,
        seen,
        actor_in,
        player,
        timer,
    };

    Kind kind = Kind::all;
    /// The flag, item, room, prop, place, key, character or timer that is tested.
    std::string subject;
    /// What the subject is compared with: a flag's value, a prop's state or a character's room.
    Operand value;
    /// For `all`, `any` and `none`.
    std::vector<Condition> parts;
    /// Where it stands in the game's JSON.
    std::string path;
    /// The subject of a test for flags is one of the signal's values instead.
    bool is_about_value = false;

    bool always_holds() const { return kind == Kind::all && parts.empty(); }
    bool is_about_flag() const { return kind >= Kind::flag && kind <= Kind::flag_below && !is_about_value; }
};

Condition read_condition(const Field& field);

}  // namespace reality::engine
