#pragma once

#include "reality/codec/json/field.hpp"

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
    };

    Kind kind = Kind::all;
    /// The flag, item, room, prop, place, key or character that is tested.
    std::string subject;
    /// What the subject is compared with: a flag's value, a prop's state or a character's room.
    Json value;
    /// For `all`, `any` and `none`.
    std::vector<Condition> parts;
};

Condition read_condition(const Field& field);

/// A flag holds true or false, a number or a string.
const Json& read_flag_value(const Field& field);
/// A string that is not empty.
const std::string& read_id(const Field& field);
/// A list of ids; none when absent.
std::vector<std::string> read_ids(const Field& field);
/// The items of a list of exactly two.
std::pair<Field, Field> read_pair(const Field& field);
/// `[x, y]`.
const Json& read_point(const Field& field);

}  // namespace reality::engine
