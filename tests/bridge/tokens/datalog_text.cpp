#include "reality/tests/bridge/tokens/datalog_text.hpp"

#include <array>
#include <ctime>

#include "reality/codec/error.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/encoding.hpp"

namespace reality::test {
namespace {

using namespace biscuit;

struct Infix {
    std::string_view sign;
    Binary op;
    int precedence;
};

// A sign comes before any that it begins with.
constexpr std::array<Infix, 17> infixes{{
    {"||", Binary::lazy_or, 1},
    {"&&", Binary::lazy_and, 2},
    {"===", Binary::strictly_equal, 3},
    {"!==", Binary::strictly_unequal, 3},
    {"==", Binary::equal, 3},
    {"!=", Binary::unequal, 3},
    {"<=", Binary::less_or_equal, 3},
    {">=", Binary::greater_or_equal, 3},
    {"<", Binary::less, 3},
    {">", Binary::greater, 3},
    {"^", Binary::bit_xor, 4},
    {"|", Binary::bit_or, 5},
    {"&", Binary::bit_and, 6},
    {"+", Binary::add, 7},
    {"-", Binary::subtract, 7},
    {"*", Binary::multiply, 8},
    {"/", Binary::divide, 8},
}};

Binary method_named(std::string_view name) {
    static const std::map<std::string_view, Binary> methods{{"contains", Binary::contains},
                                                            {"starts_with", Binary::starts_with},
                                                            {"ends_with", Binary::ends_with},
                                                            {"matches", Binary::matches},
                                                            {"intersection", Binary::set_intersection},
                                                            {"union", Binary::set_union},
                                                            {"all", Binary::all},
                                                            {"any", Binary::any},
                                                            {"get", Binary::get},
                                                            {"try_or", Binary::try_or}};
    return methods.at(name);
}

class Parser {
public:
    explicit Parser(std::string_view text) : rest_(text) {}

    Datalog statements() {
        Datalog parsed;
        for (; !trim(rest_).empty(); expect(";")) statement(parsed);
        return parsed;
    }

private:
    bool sees(std::string_view text) {
        rest_ = trim(rest_);
        return rest_.starts_with(text);
    }

    bool takes(std::string_view text) {
        if (!sees(text)) return false;
        rest_.remove_prefix(text.size());
        return true;
    }

    [[noreturn]] void fail() const {
        throw Error("cannot read Datalog at: " + std::string(rest_.substr(0, 40)));
    }

    void expect(std::string_view text) {
        if (!takes(text)) fail();
    }

    std::string_view word(std::string_view others = "_:") {
        rest_ = trim(rest_);
        std::size_t length = 0;
        while (length < rest_.size() && is_made_of(rest_.substr(length, 1), others)) ++length;
        const std::string_view taken = rest_.substr(0, length);
        rest_.remove_prefix(length);
        return taken;
    }

    bool sees_predicate() const {
        Parser ahead = *this;
        return !ahead.word().empty() && ahead.sees("(");
    }

    void statement(Datalog& parsed) {
        Block& block = parsed.block;
        if (takes("trusting ")) {
            block.scopes = scopes();
        } else if (takes("check if")) {
            block.checks.push_back({Check::Kind::one, queries()});
        } else if (takes("check all")) {
            block.checks.push_back({Check::Kind::all, queries()});
        } else if (takes("reject if")) {
            block.checks.push_back({Check::Kind::reject, queries()});
        } else if (takes("allow if")) {
            parsed.policies.push_back({true, queries()});
        } else if (takes("deny if")) {
            parsed.policies.push_back({false, queries()});
        } else if (const Predicate head = predicate(); takes("<-")) {
            block.rules.push_back({head, query()});
        } else {
            block.facts.push_back(head);
        }
    }

    std::vector<Query> queries() {
        std::vector<Query> alternatives{query()};
        while (takes("or ")) alternatives.push_back(query());
        return alternatives;
    }

    Query query() {
        Query parsed;
        do {
            if (sees_predicate()) {
                parsed.body.push_back(predicate());
            } else {
                parsed.expressions.push_back(expression());
            }
        } while (takes(","));
        if (takes("trusting ")) parsed.scopes = scopes();
        return parsed;
    }

    std::vector<Scope> scopes() {
        std::vector<Scope> parsed;
        do {
            const std::string_view name = word();
            if (takes("/")) {
                parsed.push_back(
                    {Scope::Kind::signer,
                     {name == "ed25519" ? Algorithm::ed25519 : Algorithm::p256, from_hex(word()).value()}});
            } else {
                parsed.push_back({name == "previous" ? Scope::Kind::previous : Scope::Kind::authority});
            }
        } while (takes(","));
        return parsed;
    }

    Predicate predicate() {
        const std::string name(word());
        expect("(");
        return {name, terms_until(")")};
    }

    std::vector<Term> terms_until(std::string_view end) {
        std::vector<Term> terms;
        for (; !takes(end); takes(",")) terms.push_back(term());
        return terms;
    }

    Term term() {
        if (takes("$")) return Term::variable(word());
        if (takes("\"")) return string();
        if (takes("[")) return Term::array(terms_until("]"));
        if (takes("{,}")) return Term::set({});
        if (takes("{")) return set_or_map();
        if (takes("hex:")) return {Type::bytes, 0, from_hex(word()).value()};
        if (takes("true")) return Term::boolean(true);
        if (takes("false")) return Term::boolean(false);
        if (takes("null")) return {};
        if (rest_.size() > 10 && rest_[4] == '-' && rest_[10] == 'T') return date();
        const auto number = parse_integer(word("-"));
        if (!number) fail();
        return Term::integer(*number);
    }

    Term string() {
        std::string text;
        for (; rest_.at(0) != '"'; rest_.remove_prefix(1)) {
            if (rest_.starts_with("\\\"")) rest_.remove_prefix(1);
            text += rest_[0];
        }
        expect("\"");
        return Term::string(text);
    }

    Term date() {
        std::tm parts{};
        if (strptime(std::string(word("-:")).c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr) fail();
        return Term::date(timegm(&parts));
    }

    Term set_or_map() {
        std::vector<Term> items;
        bool is_map = true;
        for (; !takes("}"); takes(",")) {
            const Term first = term();
            is_map = takes(":");
            items.push_back(is_map ? Term::array({first, term()}) : first);
        }
        return is_map ? Term::map(items) : Term::set(items);
    }

    static void append(Expression& ops, const Expression& more) {
        ops.insert(ops.end(), more.begin(), more.end());
    }

    Expression expression(int least_precedence = 1) {
        Expression ops = operand();
        for (const Infix* infix = next_infix(); infix && infix->precedence >= least_precedence;
             infix = next_infix()) {
            expect(infix->sign);
            const Expression right = expression(infix->precedence + 1);
            const bool is_lazy = infix->op == Binary::lazy_and || infix->op == Binary::lazy_or;
            append(ops, is_lazy ? Expression{Op::closure({}, right)} : right);
            ops.push_back(Op::of(infix->op));
        }
        return ops;
    }

    const Infix* next_infix() {
        for (const Infix& infix : infixes) {
            if (sees(infix.sign)) return &infix;
        }
        return nullptr;
    }

    Expression operand() {
        Expression ops;
        if (takes("!")) {
            ops = operand();
            ops.push_back(Op::of(Unary::negate));
        } else if (takes("(")) {
            ops = expression();
            expect(")");
            ops.push_back(Op::of(Unary::parentheses));
        } else {
            ops.push_back(Op::of(term()));
        }
        for (; takes("."); expect(")")) method(ops);
        return ops;
    }

    void method(Expression& ops) {
        const bool is_external = takes("extern::");
        const std::string_view name = word();
        expect("(");
        if (sees(")")) {
            const Unary built_in = name == "length" ? Unary::length : Unary::type;
            ops.push_back(Op::of(is_external ? Unary::external : built_in));
        } else {
            const Binary op = is_external ? Binary::external : method_named(name);
            if (op == Binary::try_or) ops = {Op::closure({}, ops)};
            append(ops, op == Binary::all || op == Binary::any ? lambda() : expression());
            ops.push_back(Op::of(op));
        }
        if (is_external) ops.back().term = Term::string(name);
    }

    Expression lambda() {
        const Term parameter = term();
        expect("->");
        return {Op::closure({parameter}, expression())};
    }

    std::string_view rest_;
};

}  // namespace

Datalog parse_datalog(std::string_view text) {
    return Parser(text).statements();
}

biscuit::Verdict authorize_with(std::string_view text, std::vector<biscuit::Block> blocks,
                                biscuit::HostFunction host) {
    const Datalog parsed = parse_datalog(text);
    return authorize(Program(std::move(blocks)),
                     {parsed.block.facts, parsed.block.checks, parsed.policies, host});
}

}  // namespace reality::test
