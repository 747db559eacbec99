#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Biscuit's Datalog as values, with symbols resolved. Enumerators have their numbers on the wire.
namespace reality::biscuit {

enum class Type { variable = 1, integer, string, date, bytes, boolean, set, null, array, map };

struct Term {
    Type type = Type::null;
    /// An integer, a boolean, or a date's unsigned seconds.
    std::int64_t number = 0;
    /// A string, bytes, or a variable's name.
    std::string text;
    /// A set is sorted. A map holds `[key, value]` arrays, sorted by key.
    std::vector<Term> items;

    static Term variable(std::string_view name) { return {Type::variable, 0, std::string(name)}; }
    static Term integer(std::int64_t value) { return {Type::integer, value}; }
    static Term string(std::string_view value) { return {Type::string, 0, std::string(value)}; }
    static Term date(std::int64_t seconds) { return {Type::date, seconds}; }
    static Term boolean(bool value) { return {Type::boolean, value ? 1 : 0}; }
    static Term array(std::vector<Term> members) { return {Type::array, 0, {}, std::move(members)}; }
    /// Throws `Error` for mixed types or a set within the set.
    static Term set(std::vector<Term> members);
    /// Throws `Error` unless the keys are distinct integers or strings.
    static Term map(std::vector<Term> entries);
};

/// A total order: negative, zero or positive.
int compare(const Term& left, const Term& right);
inline bool operator==(const Term& left, const Term& right) {
    return compare(left, right) == 0;
}
inline bool operator<(const Term& left, const Term& right) {
    return compare(left, right) < 0;
}

struct Predicate {
    std::string name;
    std::vector<Term> terms;
};

enum class Unary { negate, parentheses, length, type, external };

enum class Binary {
    less,
    greater,
    less_or_equal,
    greater_or_equal,
    strictly_equal,
    contains,
    starts_with,
    ends_with,
    matches,
    add,
    subtract,
    multiply,
    divide,
    eager_and,
    eager_or,
    set_intersection,
    set_union,
    bit_and,
    bit_or,
    bit_xor,
    strictly_unequal,
    equal,
    unequal,
    lazy_and,
    lazy_or,
    all,
    any,
    get,
    external,
    try_or,
};

/// Answers `left.extern::name(right)`, where `right` may be null. Nothing for a name that it does not know.
using HostFunction = std::optional<Term> (*)(std::string_view name, const Term& left, const Term* right);

struct Op;
/// In postfix order.
using Expression = std::vector<Op>;

struct Op {
    enum class Kind { value = 1, unary, binary, closure };

    Kind kind = Kind::value;
    Unary unary{};
    Binary binary{};
    /// A value; the name of an external call as a string; or a closure's parameters as an array of variables.
    Term term;
    /// Of a closure.
    Expression body;

    static Op of(Term value) { return {.term = std::move(value)}; }
    static Op of(Unary which) { return {.kind = Kind::unary, .unary = which}; }
    static Op of(Binary which) { return {.kind = Kind::binary, .binary = which}; }
    static Op closure(std::vector<Term> parameters, Expression ops) {
        return {.kind = Kind::closure, .term = Term::array(std::move(parameters)), .body = std::move(ops)};
    }

    bool is_external_call() const {
        return (kind == Kind::unary && unary == Unary::external) ||
               (kind == Kind::binary && binary == Binary::external);
    }
};

enum class Algorithm { ed25519, p256 };

struct PublicKey {
    Algorithm algorithm = Algorithm::ed25519;
    std::string bytes;

    bool operator==(const PublicKey&) const = default;
};

/// Whose facts a query trusts, beside those of its own block and of the authorizer.
struct Scope {
    enum class Kind { authority, previous, signer };

    Kind kind = Kind::authority;
    PublicKey signer;
};

struct Query {
    std::vector<Predicate> body;
    std::vector<Expression> expressions;
    std::vector<Scope> scopes;
};

struct Rule {
    Predicate head;
    Query query;
};

struct Check {
    enum class Kind { one, all, reject };

    Kind kind = Kind::one;
    std::vector<Query> queries;
};

struct Block {
    std::vector<Predicate> facts;
    std::vector<Rule> rules;
    std::vector<Check> checks;
    std::vector<Scope> scopes;
    /// The third party that signed the block.
    std::optional<PublicKey> signer;
};

/// Datalog 3.0 to 3.3, as a block numbers them.
inline constexpr std::uint64_t datalog_3_0 = 3;
inline constexpr std::uint64_t datalog_3_1 = 4;
inline constexpr std::uint64_t datalog_3_2 = 5;
inline constexpr std::uint64_t datalog_3_3 = 6;

/// The oldest version that has all that the block uses.
std::uint64_t version_needed(const Block& block);

/// Throws `Error` for a variable in a fact, or one in a rule's head that its body does not bind.
void require_bound_variables(const Block& block);

}  // namespace reality::biscuit
