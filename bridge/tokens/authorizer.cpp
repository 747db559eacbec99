#include "reality/bridge/tokens/authorizer.hpp"

#include <algorithm>
#include <utility>

#include "reality/bridge/tokens/limits.hpp"

namespace reality::biscuit {
namespace {

static_assert(blocks_max <= authorizer_block);

constexpr Origin origin_of(std::size_t block) {
    return Origin{1} << block;
}

/// One authorization: the facts derived so far, and the work that is left to spend.
class World {
public:
    World(const Program& program, const Authorizer& authorizer)
        : program_(program), authorizer_(authorizer) {}

    void derive() {
        for (std::size_t round = 0; round < rounds_max; ++round) {
            const std::size_t known = derived_count_;
            FactIndex fresh;
            for (std::size_t block = 0; block < program_.blocks().size(); ++block) {
                for (const Rule& rule : program_.blocks()[block].rules) apply(rule, block, fresh);
            }
            if (derived_count_ == known) return;
            derived_.absorb(fresh);
        }
        throw Abort{Failure::limit};
    }

    void run_checks(std::span<const Check> checks, std::size_t block, std::vector<FailedCheck>& failed) {
        for (std::size_t i = 0; i < checks.size(); ++i) {
            if (!passes(checks[i], block)) failed.push_back({block, i});
        }
    }

    bool any_matches(const std::vector<Query>& queries, std::size_t block) {
        return std::ranges::any_of(queries, [&](const Query& query) {
            return search(query, block, [&](Origin) { return satisfies(query); });
        });
    }

private:
    void apply(const Rule& rule, std::size_t block, FactIndex& fresh) {
        search(rule.query, block, [&](Origin origin) {
            if (satisfies(rule.query)) conclude(rule.head, origin | origin_of(block), fresh);
            return false;
        });
    }

    void conclude(const Predicate& head, Origin origin, FactIndex& fresh) {
        FactIndex::Row row{.origin = origin};
        budget_.spend(8);
        for (const Term& term : head.terms) {
            const Term* value = evaluator_.resolve(term);
            if (!value) throw Abort{Failure::unknown_variable};
            budget_.spend_on(*value);
            row.terms.push_back(*value);
        }
        if (derived_.contains(head.name, row) || fresh.contains(head.name, row) ||
            program_.facts().contains(head.name, row))
            return;
        if (++derived_count_ > derived_facts_max) throw Abort{Failure::limit};
        fresh.add(head.name, std::move(row));
    }

    bool passes(const Check& check, std::size_t block) {
        switch (check.kind) {
            case Check::Kind::one: return any_matches(check.queries, block);
            case Check::Kind::all:
                return std::ranges::any_of(check.queries,
                                           [&](const Query& query) { return all_match(query, block); });
            default:
                // As the specification says. The official library rejects only when every alternative
                // matches.
                return !check.queries.empty() && !any_matches(check.queries, block);
        }
    }

    bool all_match(const Query& query, std::size_t block) {
        bool matched = false;
        const bool has_exception = search(query, block, [&](Origin) {
            matched = true;
            return !satisfies(query);
        });
        return matched && !has_exception;
    }

    bool satisfies(const Query& query) {
        return std::ranges::all_of(
            query.expressions, [&](const Expression& expression) { return evaluator_.holds(expression); });
    }

    Origin trusted_by(const Query& query, std::size_t block) {
        const auto& blocks = program_.blocks();
        const bool in_token = block != authorizer_block;
        const auto& scopes = query.scopes.empty() && in_token ? blocks[block].scopes : query.scopes;
        Origin trusted = origin_of(authorizer_block) | origin_of(block);
        if (scopes.empty()) return trusted | origin_of(0);

        budget_.spend(scopes.size() * blocks.size());
        for (const Scope& scope : scopes) {
            if (scope.kind == Scope::Kind::authority) trusted |= origin_of(0);
            if (scope.kind == Scope::Kind::previous && in_token) trusted |= origin_of(block) - 1;
            if (scope.kind != Scope::Kind::signer) continue;
            for (std::size_t other = 0; other < blocks.size(); ++other) {
                if (blocks[other].signer == scope.signer) trusted |= origin_of(other);
            }
        }
        return trusted;
    }

    /// Calls `visit` with the origin of each match of the body, its variables bound, until one returns true.
    template <typename Visit>
    bool search(const Query& query, std::size_t block, const Visit& visit) {
        return join(query.body, trusted_by(query, block), 0, visit);
    }

    template <typename Visit>
    bool join(std::span<const Predicate> body, Origin trusted, Origin origin, const Visit& visit) {
        budget_.spend(2);
        if (body.empty()) return visit(origin);
        const Predicate& pattern = body.front();
        const auto try_fact = [&](const std::vector<Term>& terms, Origin fact_origin) {
            budget_.spend(1);
            if ((fact_origin & ~trusted) != 0) return false;
            const std::size_t bound = evaluator_.bound_count();
            const bool done =
                unify(pattern.terms, terms) && join(body.subspan(1), trusted, origin | fact_origin, visit);
            evaluator_.unbind_to(bound);
            return done;
        };
        for (const Predicate& fact : authorizer_.facts) {
            if (fact.name == pattern.name && try_fact(fact.terms, origin_of(authorizer_block))) return true;
        }
        return scan(program_.facts(), pattern, try_fact) || scan(derived_, pattern, try_fact);
    }

    template <typename TryFact>
    bool scan(const FactIndex& index, const Predicate& pattern, const TryFact& try_fact) {
        const FactIndex::Rows* rows = index.find(pattern.name);
        if (!rows) return false;
        const Term* first = pattern.terms.empty() ? nullptr : evaluator_.resolve(pattern.terms.front());
        if (first) budget_.spend_on(*first);
        for (auto row = first ? rows->lower_bound(*first) : rows->begin(); row != rows->end(); ++row) {
            if (first && !equal(*first, row->terms.front())) break;
            if (try_fact(row->terms, row->origin)) return true;
        }
        return false;
    }

    bool unify(const std::vector<Term>& pattern, const std::vector<Term>& terms) {
        if (pattern.size() != terms.size()) return false;
        for (std::size_t i = 0; i < terms.size(); ++i) {
            const Term* value = evaluator_.resolve(pattern[i]);
            if (!value) {
                evaluator_.bind(pattern[i].text, terms[i]);
            } else if (!equal(*value, terms[i])) {
                return false;
            }
        }
        return true;
    }

    bool equal(const Term& left, const Term& right) {
        budget_.spend_on(left);
        return left == right;
    }

    const Program& program_;
    const Authorizer& authorizer_;
    Budget budget_{steps_max};
    Evaluator evaluator_{budget_, authorizer_.host};
    FactIndex derived_;
    std::size_t derived_count_ = 0;
};

}  // namespace

bool FactIndex::RowOrder::operator()(const Row& left, const Row& right) const {
    for (std::size_t i = 0; i < std::min(left.terms.size(), right.terms.size()); ++i) {
        if (const int order = compare(left.terms[i], right.terms[i]); order != 0) return order < 0;
    }
    return std::pair(left.terms.size(), left.origin) < std::pair(right.terms.size(), right.origin);
}

bool FactIndex::contains(std::string_view name, const Row& row) const {
    const Rows* rows = find(name);
    return rows != nullptr && rows->contains(row);
}

const FactIndex::Rows* FactIndex::find(std::string_view name) const {
    const auto found = relations_.find(name);
    return found == relations_.end() ? nullptr : &found->second;
}

void FactIndex::absorb(FactIndex& other) {
    for (auto& [name, rows] : other.relations_) relations_[name].merge(rows);
}

Program::Program(std::vector<Block> blocks) : blocks_(std::move(blocks)) {
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
        for (Predicate& fact : std::exchange(blocks_[block].facts, {}))
            facts_.add(fact.name, {std::move(fact.terms), origin_of(block)});
    }
}

Verdict authorize(const Program& program, const Authorizer& authorizer) {
    try {
        World world(program, authorizer);
        world.derive();

        Verdict verdict;
        world.run_checks(authorizer.checks, authorizer_block, verdict.failed_checks);
        for (std::size_t block = 0; block < program.blocks().size(); ++block) {
            world.run_checks(program.blocks()[block].checks, block, verdict.failed_checks);
        }
        for (std::size_t i = 0; i < authorizer.policies.size() && !verdict.policy; ++i) {
            if (!world.any_matches(authorizer.policies[i].queries, authorizer_block)) continue;
            verdict.policy = i;
            verdict.allowed = authorizer.policies[i].allows && verdict.failed_checks.empty();
        }
        return verdict;
    } catch (const Abort& abort) {
        return {.failure = abort.failure};
    }
}

}  // namespace reality::biscuit
