#include "reality/bridge/tokens/operators.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <re2/re2.h>

#include "reality/bridge/tokens/limits.hpp"

namespace reality::biscuit {
namespace {

void require_types(bool fit) {
    if (!fit) throw Abort{Failure::invalid_type};
}

bool both_are(Type type, const Term& left, const Term& right) {
    return left.type == type && right.type == type;
}

bool is_before(const Term& a, const Term& b) {
    if (both_are(Type::date, a, b))
        return static_cast<std::uint64_t>(a.number) < static_cast<std::uint64_t>(b.number);
    require_types(both_are(Type::integer, a, b));
    return a.number < b.number;
}

Term arithmetic(Binary op, const Term& left, const Term& right) {
    require_types(both_are(Type::integer, left, right));
    std::int64_t result = 0;
    bool overflows = false;
    switch (op) {
        case Binary::add: overflows = __builtin_add_overflow(left.number, right.number, &result); break;
        case Binary::subtract: overflows = __builtin_sub_overflow(left.number, right.number, &result); break;
        case Binary::multiply: overflows = __builtin_mul_overflow(left.number, right.number, &result); break;
        case Binary::divide:
            if (right.number == 0) throw Abort{Failure::division_by_zero};
            overflows = left.number == INT64_MIN && right.number == -1;
            if (!overflows) result = left.number / right.number;
            break;
        case Binary::bit_and: result = left.number & right.number; break;
        case Binary::bit_or: result = left.number | right.number; break;
        case Binary::bit_xor: result = left.number ^ right.number; break;
        default: throw Abort{Failure::invalid_type};
    }
    if (overflows) throw Abort{Failure::overflow};
    return Term::integer(result);
}

const Term* map_value(const Term& map, const Term& key) {
    for (const Term& entry : map.items) {
        if (entry.items[0] == key) return &entry.items[1];
    }
    return nullptr;
}

bool has_part(const Term& whole, const Term& part, Budget& budget) {
    if (both_are(Type::string, whole, part)) {
        budget.spend(whole.text.size() * (32 + part.text.size()) / 256);
        return whole.text.find(part.text) != std::string::npos;
    }
    if (whole.type == Type::map) return map_value(whole, part) != nullptr;
    if (both_are(Type::set, whole, part))
        return std::includes(whole.items.begin(), whole.items.end(), part.items.begin(), part.items.end());
    // The official library has no search for null or a collection in a set.
    require_types(whole.type == Type::array ||
                  (whole.type == Type::set && part.type != Type::null && !is_collection(part)));
    return std::find(whole.items.begin(), whole.items.end(), part) != whole.items.end();
}

bool has_edge(bool at_start, const Term& whole, const Term& edge) {
    if (both_are(Type::string, whole, edge))
        return at_start ? whole.text.starts_with(edge.text) : whole.text.ends_with(edge.text);
    require_types(both_are(Type::array, whole, edge));
    if (edge.items.size() > whole.items.size()) return false;
    return std::equal(edge.items.begin(), edge.items.end(),
                      at_start ? whole.items.begin() : whole.items.end() - std::ssize(edge.items));
}

Term combine_sets(Binary op, const Term& left, const Term& right) {
    require_types(both_are(Type::set, left, right));
    Term result{Type::set};
    const auto& a = left.items;
    const auto& b = right.items;
    if (op == Binary::set_union) {
        std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result.items));
    } else {
        std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(result.items));
    }
    return result;
}

Term item_at(const Term& collection, const Term& key) {
    if (collection.type == Type::map) {
        require_types(key.type == Type::integer || key.type == Type::string);
        const Term* value = map_value(collection, key);
        return value ? *value : Term{};
    }
    require_types(collection.type == Type::array && key.type == Type::integer);
    return key.number >= 0 && key.number < std::ssize(collection.items) ? collection.items[key.number]
                                                                        : Term{};
}

/// Patterns are in Rust's syntax. This finds what RE2 would accept with another meaning: nested classes and
/// their set operators, `\<`, `\>` and `\b{…}`, and `\d \s \w \b` on text where the two define them apart.
bool reads_otherwise_in_re2(std::string_view pattern, std::string_view text) {
    const bool is_plain = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80 && c != '\v'; });
    const std::string_view differing_escapes = is_plain ? "<>" : "<>dDsSwWbB";
    bool in_class = false;
    for (std::string_view rest = pattern; !rest.empty();) {
        std::size_t length = 1;
        if (rest[0] == '\\' && rest.size() > 1) {
            if (differing_escapes.find(rest[1]) != std::string_view::npos || rest.starts_with("\\b{"))
                return true;
            length = 2;
        } else if (!in_class && rest[0] == '[') {
            in_class = true;
            length = rest.starts_with("[^") ? 2 : 1;
            if (rest.substr(length).starts_with(']')) ++length;
        } else if (in_class && rest.starts_with("[:") && rest.find(":]") != std::string_view::npos) {
            length = rest.find(":]") + 2;
        } else if (in_class) {
            if (rest[0] == '[' || rest.starts_with("&&") || rest.starts_with("--") || rest.starts_with("~~"))
                return true;
            in_class = rest[0] != ']';
        }
        rest.remove_prefix(length);
    }
    return false;
}

bool matches_pattern(const std::string& text, const std::string& pattern, Budget& budget) {
    if (pattern.size() > pattern_bytes_max) throw Abort{Failure::limit};
    budget.spend(1'000 + 100 * pattern.size());
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(256 << 10);
    const RE2 compiled(pattern, options);
    // The official library calls a bad pattern false. One that only RE2 finds bad would then slip past
    // `reject if`.
    if (!compiled.ok() || reads_otherwise_in_re2(pattern, text)) throw Abort{Failure::unsupported_pattern};
    budget.spend(compiled.ProgramSize() * (16 + text.size() / 4));
    return RE2::PartialMatch(text, compiled);
}

}  // namespace

bool truth_of(const Term& term) {
    require_types(term.type == Type::boolean);
    return term.number != 0;
}

bool is_collection(const Term& term) {
    return term.type == Type::set || term.type == Type::array || term.type == Type::map;
}

Term apply_unary(Unary op, const Term& operand, Budget& budget) {
    static constexpr std::array type_names{"integer", "string", "date",  "bytes", "bool",
                                           "set",     "null",   "array", "map"};
    switch (op) {
        case Unary::negate: return Term::boolean(!truth_of(operand));
        case Unary::parentheses: budget.spend_on(operand); return operand;
        case Unary::length:
            if (is_collection(operand)) return Term::integer(std::ssize(operand.items));
            require_types(operand.type == Type::string || operand.type == Type::bytes);
            return Term::integer(std::ssize(operand.text));
        case Unary::type:
            return Term::string(
                type_names.at(static_cast<int>(operand.type) - static_cast<int>(Type::integer)));
        default: throw Abort{Failure::unknown_function};
    }
}

Term apply_binary(Binary op, const Term& left, const Term& right, Budget& budget) {
    // No result is larger than its operands together, so this bounds memory as well as time.
    budget.spend_on(left);
    budget.spend_on(right);
    switch (op) {
        case Binary::less: return Term::boolean(is_before(left, right));
        case Binary::greater: return Term::boolean(is_before(right, left));
        case Binary::less_or_equal: return Term::boolean(!is_before(right, left));
        case Binary::greater_or_equal: return Term::boolean(!is_before(left, right));
        case Binary::strictly_equal:
        case Binary::strictly_unequal:
            require_types(left.type == right.type);
            return Term::boolean((left == right) == (op == Binary::strictly_equal));
        case Binary::equal: return Term::boolean(left == right);
        case Binary::unequal: return Term::boolean(left != right);
        case Binary::contains: return Term::boolean(has_part(left, right, budget));
        case Binary::starts_with:
        case Binary::ends_with: return Term::boolean(has_edge(op == Binary::starts_with, left, right));
        case Binary::matches:
            require_types(both_are(Type::string, left, right));
            return Term::boolean(matches_pattern(left.text, right.text, budget));
        case Binary::eager_and:
        case Binary::eager_or:
            require_types(both_are(Type::boolean, left, right));
            return truth_of(left) == (op == Binary::eager_or) ? left : right;
        case Binary::set_intersection:
        case Binary::set_union: return combine_sets(op, left, right);
        case Binary::get: return item_at(left, right);
        default:
            if (op == Binary::add && both_are(Type::string, left, right))
                return Term::string(left.text + right.text);
            return arithmetic(op, left, right);
    }
}

}  // namespace reality::biscuit
