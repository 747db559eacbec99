#pragma once

#include "reality/bridge/tokens/expression.hpp"

// The operators that take values; those that take closures are the evaluator's. Each throws `Abort`.
namespace reality::biscuit {

bool truth_of(const Term& term);
bool is_collection(const Term& term);

Term apply_unary(Unary op, const Term& operand, Budget& budget);
Term apply_binary(Binary op, const Term& left, const Term& right, Budget& budget);

}  // namespace reality::biscuit
