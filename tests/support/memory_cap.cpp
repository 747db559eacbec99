#include "reality/tests/support/memory_cap.hpp"

#include <algorithm>

#include <sys/resource.h>

namespace reality::test {

void cap_memory_as(Program program) {
    if constexpr (REALITY_CAPS_MEMORY == 0) return;
    constexpr rlim_t mib = 1 << 20;
    rlimit data{};
    ::getrlimit(RLIMIT_DATA, &data);
    data.rlim_cur = data.rlim_max;
    if (program != Program::foreign)
        data.rlim_cur = std::min(data.rlim_max, program == Program::ours ? 256 * mib : 1024 * mib);
    ::setrlimit(RLIMIT_DATA, &data);
}

}  // namespace reality::test
