#pragma once

#include "reality/engine-core/proof/verify.hpp"
#include "reality/tests/engine-core/manor.hpp"

namespace reality::test {

inline std::string outcome_of(const Judgement& judgement) {
    return std::string(to_string(judgement.verdict)) + " " + judgement.code;
}

}  // namespace reality::test
