#include "reality/bridge/tokens/datalog.hpp"

#include <algorithm>
#include <set>

#include "reality/codec/error.hpp"

namespace reality::biscuit {
namespace {

// Arrays, maps and `get` belong to 3.3, but the official library writes them in blocks of any version.
std::uint64_t version_of(const Term& term) {
    const Term& sample = term.type == Type::set && !term.items.empty() ? term.items.front() : term;
    return sample.type == Type::null ? datalog_3_3 : datalog_3_0;
}

std::uint64_t version_of(const Op& op) {
    if (op.kind == Op::Kind::value) return version_of(op.term);
    if (op.kind == Op::Kind::closure) return datalog_3_3;
    if (op.kind == Op::Kind::unary) return op.unary >= Unary::type ? datalog_3_3 : datalog_3_0;
    if (op.binary == Binary::get || op.binary < Binary::bit_and) return datalog_3_0;
    return op.binary < Binary::equal ? datalog_3_1 : datalog_3_3;
}

std::uint64_t version_of(const Predicate& predicate);
std::uint64_t version_of(const Query& query);
std::uint64_t version_of(const Rule& rule);
std::uint64_t version_of(const Check& check);

template <typename Part>
std::uint64_t version_of(const std::vector<Part>& parts) {
    std::uint64_t version = datalog_3_0;
    for (const Part& part : parts) version = std::max(version, version_of(part));
    return version;
}

std::uint64_t version_of(const Predicate& predicate) {
    return version_of(predicate.terms);
}

std::uint64_t version_of(const Query& query) {
    return std::max({version_of(query.body), version_of(query.expressions),
                     query.scopes.empty() ? datalog_3_0 : datalog_3_1});
}

std::uint64_t version_of(const Rule& rule) {
    return std::max(version_of(rule.head), version_of(rule.query));
}

std::uint64_t version_of(const Check& check) {
    if (check.kind == Check::Kind::reject) return datalog_3_3;
    return std::max(version_of(check.queries), check.kind == Check::Kind::all ? datalog_3_1 : datalog_3_0);
}

void require_bound(const Predicate& head, const std::vector<Predicate>& body) {
    std::set<std::string_view> bound;
    for (const Predicate& predicate : body) {
        for (const Term& term : predicate.terms) {
            if (term.type == Type::variable) bound.insert(term.text);
        }
    }
    for (const Term& term : head.terms) {
        if (term.type == Type::variable && !bound.contains(term.text))
            throw Error("a fact or a rule's head has an unbound variable");
    }
}

}  // namespace

Term Term::set(std::vector<Term> members) {
    for (const Term& member : members) {
        if (member.type != members.front().type) throw Error("a set mixes types");
        if (member.type == Type::set) throw Error("a set holds a set");
    }
    std::sort(members.begin(), members.end());
    members.erase(std::unique(members.begin(), members.end()), members.end());
    return {Type::set, 0, {}, std::move(members)};
}

Term Term::map(std::vector<Term> entries) {
    std::sort(entries.begin(), entries.end());
    const Term* previous = nullptr;
    for (const Term& entry : entries) {
        const Term& key = entry.items.at(0);
        if (key.type != Type::integer && key.type != Type::string)
            throw Error("a map's key is neither an integer nor a string");
        if (previous && *previous == key) throw Error("a map repeats a key");
        previous = &key;
    }
    return {Type::map, 0, {}, std::move(entries)};
}

int compare(const Term& left, const Term& right) {
    if (left.type != right.type) return left.type < right.type ? -1 : 1;
    if (left.number != right.number) return left.number < right.number ? -1 : 1;
    if (const int order = left.text.compare(right.text); order != 0) return order;
    if (left.items.size() != right.items.size()) return left.items.size() < right.items.size() ? -1 : 1;
    for (std::size_t i = 0; i < left.items.size(); ++i) {
        if (const int order = compare(left.items[i], right.items[i]); order != 0) return order;
    }
    return 0;
}

std::uint64_t version_needed(const Block& block) {
    return std::max({version_of(block.facts), version_of(block.rules), version_of(block.checks),
                     block.scopes.empty() ? datalog_3_0 : datalog_3_1,
                     block.signer ? datalog_3_2 : datalog_3_0});
}

void require_bound_variables(const Block& block) {
    for (const Predicate& fact : block.facts) require_bound(fact, {});
    for (const Rule& rule : block.rules) require_bound(rule.head, rule.query.body);
}

}  // namespace reality::biscuit
