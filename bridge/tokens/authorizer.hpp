#pragma once

#include <map>
#include <set>
#include <span>

#include "reality/bridge/tokens/expression.hpp"

namespace reality::biscuit {

/// The blocks that a fact rests on, one bit each.
using Origin = std::uint64_t;

/// Stands for the verifier where a block's number is expected.
inline constexpr std::size_t authorizer_block = 63;

/// Facts by name and then by first term, so that a join on a known value is a search.
class FactIndex {
public:
    struct Row {
        std::vector<Term> terms;
        Origin origin = 0;
    };
    struct RowOrder {
        using is_transparent = void;
        bool operator()(const Row& left, const Row& right) const;
        bool operator()(const Row& row, const Term& first) const {
            return row.terms.empty() || row.terms.front() < first;
        }
    };
    using Rows = std::set<Row, RowOrder>;

    void add(const std::string& name, Row row) { relations_[name].insert(std::move(row)); }
    bool contains(std::string_view name, const Row& row) const;
    /// Nullptr when no fact has the name.
    const Rows* find(std::string_view name) const;
    /// Moves the other's facts here.
    void absorb(FactIndex& other);

private:
    /// Most names differ in length, which is quicker to compare.
    struct NameOrder {
        using is_transparent = void;
        bool operator()(std::string_view left, std::string_view right) const {
            return left.size() != right.size() ? left.size() < right.size() : left < right;
        }
    };

    std::map<std::string, Rows, NameOrder> relations_;
};

/// A token's blocks, indexed once for any number of authorizations.
class Program {
public:
    explicit Program(std::vector<Block> blocks);

    const FactIndex& facts() const { return facts_; }
    /// Without their facts.
    const std::vector<Block>& blocks() const { return blocks_; }

private:
    std::vector<Block> blocks_;
    FactIndex facts_;
};

struct Policy {
    bool allows = true;
    std::vector<Query> queries;
};

/// What the verifier brings.
struct Authorizer {
    std::span<const Predicate> facts;
    std::span<const Check> checks;
    std::span<const Policy> policies;
    HostFunction host = nullptr;
};

struct FailedCheck {
    std::size_t block = 0;
    std::size_t check = 0;

    bool operator==(const FailedCheck&) const = default;
};

struct Verdict {
    bool allowed = false;
    /// The first policy that matched.
    std::optional<std::size_t> policy;
    std::vector<FailedCheck> failed_checks;
    std::optional<Failure> failure;
};

/// Applies the rules until nothing is new, runs every check, then tries the policies in order.
Verdict authorize(const Program& program, const Authorizer& authorizer);

}  // namespace reality::biscuit
