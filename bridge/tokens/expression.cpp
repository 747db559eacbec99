#include "reality/bridge/tokens/expression.hpp"

#include "reality/bridge/tokens/operators.hpp"

namespace reality::biscuit {
namespace {

/// Unwinding takes as long as this many steps.
constexpr std::size_t caught_failure_steps = 500;

const Term& shared_boolean(bool value) {
    static const Term yes = Term::boolean(true);
    static const Term no = Term::boolean(false);
    return value ? yes : no;
}

const Term& as_value(const Term* term) {
    if (!term) throw Abort{Failure::invalid_type};
    return *term;
}

const Op& as_closure(const Op* closure, std::size_t parameter_count) {
    if (!closure || closure->term.items.size() != parameter_count) throw Abort{Failure::invalid_type};
    return *closure;
}

}  // namespace

Evaluator::Evaluator(Budget& budget, HostFunction host) : budget_(budget), host_(host) {
    bindings_.reserve(8);
    stack_.reserve(8);
}

const Term* Evaluator::resolve(const Term& term) {
    if (term.type != Type::variable) return &term;
    budget_.spend(1 + bindings_.size() / 4);
    for (const Binding& binding : bindings_) {
        if (binding.name == term.text) return binding.value;
    }
    return nullptr;
}

bool Evaluator::holds(const Expression& expression) {
    results_.clear();
    return truth_of(run(expression));
}

const Term& Evaluator::run(const Expression& expression) {
    const std::size_t floor = stack_.size();
    for (const Op& op : expression) {
        budget_.spend(1);
        if (op.is_external_call()) {
            stack_.push_back({&call_host(op, floor)});
            continue;
        }
        Operand result;
        switch (op.kind) {
            case Op::Kind::value:
                result.term = resolve(op.term);
                if (!result.term) throw Abort{Failure::unknown_variable};
                break;
            case Op::Kind::closure: result.closure = &op; break;
            case Op::Kind::unary:
                result.term = &keep(apply_unary(op.unary, as_value(pop(floor).term), budget_));
                break;
            case Op::Kind::binary: {
                const Operand right = pop(floor);
                result.term = &apply(op.binary, pop(floor), right);
            }
        }
        stack_.push_back(result);
    }
    const Operand result = pop(floor);
    if (!result.term || stack_.size() != floor) throw Abort{Failure::invalid_stack};
    return *result.term;
}

Evaluator::Operand Evaluator::pop(std::size_t floor) {
    if (stack_.size() == floor) throw Abort{Failure::invalid_stack};
    const Operand top = stack_.back();
    stack_.pop_back();
    return top;
}

const Term& Evaluator::apply(Binary op, Operand left, Operand right) {
    switch (op) {
        case Binary::lazy_and:
        case Binary::lazy_or: {
            const Op& rest = as_closure(right.closure, 0);
            const Term& first = as_value(left.term);
            return truth_of(first) == (op == Binary::lazy_or) ? first : run(rest.body);
        }
        case Binary::all:
        case Binary::any:
            return quantify(op == Binary::all, as_value(left.term), as_closure(right.closure, 1));
        case Binary::try_or: return try_or(as_closure(left.closure, 0), as_value(right.term));
        default: return keep(apply_binary(op, as_value(left.term), as_value(right.term), budget_));
    }
}

const Term& Evaluator::call_host(const Op& call, std::size_t floor) {
    const Term* right = call.kind == Op::Kind::binary ? &as_value(pop(floor).term) : nullptr;
    const Term& left = as_value(pop(floor).term);
    auto result = host_ ? host_(call.term.text, left, right) : std::nullopt;
    if (!result) throw Abort{Failure::unknown_function};
    return keep(std::move(*result));
}

const Term& Evaluator::quantify(bool every, const Term& collection, const Op& closure) {
    const Term& parameter = closure.term.items.front();
    if (resolve(parameter)) throw Abort{Failure::shadowed_variable};
    if (!is_collection(collection)) throw Abort{Failure::invalid_type};
    for (const Term& item : collection.items) {
        bind(parameter.text, item);
        const bool passes = truth_of(run(closure.body));
        bindings_.pop_back();
        if (passes != every) return shared_boolean(passes);
    }
    return shared_boolean(every);
}

const Term& Evaluator::try_or(const Op& closure, const Term& fallback) {
    const std::size_t stacked = stack_.size();
    const std::size_t bound = bound_count();
    if (const Term* result = attempt(closure.body)) return *result;
    budget_.spend(caught_failure_steps);
    stack_.resize(stacked);
    unbind_to(bound);
    return fallback;
}

const Term* Evaluator::attempt(const Expression& expression) {
    try {
        return &run(expression);
    } catch (const Abort& abort) {
        // Another verifier might have had an answer to these two, so no fallback can stand for it.
        if (abort.failure == Failure::limit || abort.failure == Failure::unsupported_pattern) throw;
        return nullptr;
    }
}

const Term& Evaluator::keep(Term result) {
    if (result.type == Type::boolean) return shared_boolean(result.number != 0);
    return results_.emplace_front(std::move(result));
}

}  // namespace reality::biscuit
