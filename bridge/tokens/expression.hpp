#pragma once

#include <forward_list>

#include "reality/bridge/tokens/datalog.hpp"

namespace reality::biscuit {

/// Why an evaluation stopped without an answer. `try_or` replaces all but the last two.
enum class Failure {
    invalid_type,
    invalid_stack,
    overflow,
    division_by_zero,
    unknown_variable,
    shadowed_variable,
    unknown_function,
    unsupported_pattern,
    limit,
};

/// Thrown inside an evaluation, and caught by `authorize`.
struct Abort {
    Failure failure;
};

/// Counts the work of one authorization. A step is about one comparison of small terms.
class Budget {
public:
    explicit Budget(std::size_t steps) : steps_left_(steps) {}

    void spend(std::size_t steps) {
        if (steps > steps_left_) throw Abort{Failure::limit};
        steps_left_ -= steps;
    }

    /// Pays for comparing or copying the term.
    void spend_on(const Term& term) {
        spend(1 + term.text.size() / 32);
        for (const Term& item : term.items) spend_on(item);
    }

private:
    std::size_t steps_left_;
};

/// Runs expressions under the variables that are bound at the time.
class Evaluator {
public:
    Evaluator(Budget& budget, HostFunction host);

    /// The name and the value must last until they are unbound.
    void bind(std::string_view name, const Term& value) { bindings_.push_back({name, &value}); }
    std::size_t bound_count() const { return bindings_.size(); }
    void unbind_to(std::size_t count) { bindings_.resize(count); }
    /// A constant as it is, a variable's value, or nullptr for a variable that is not bound.
    const Term* resolve(const Term& term);

    bool holds(const Expression& expression);

private:
    struct Binding {
        std::string_view name;
        const Term* value = nullptr;
    };
    /// One of the two.
    struct Operand {
        const Term* term = nullptr;
        const Op* closure = nullptr;
    };

    const Term& run(const Expression& expression);
    Operand pop(std::size_t floor);
    const Term& apply(Binary op, Operand left, Operand right);
    const Term& call_host(const Op& call, std::size_t floor);
    const Term& quantify(bool every, const Term& collection, const Op& closure);
    const Term& try_or(const Op& closure, const Term& fallback);
    const Term* attempt(const Expression& expression);
    const Term& keep(Term result);

    Budget& budget_;
    HostFunction host_;
    std::vector<Binding> bindings_;
    std::vector<Operand> stack_;
    std::forward_list<Term> results_;
};

}  // namespace reality::biscuit
