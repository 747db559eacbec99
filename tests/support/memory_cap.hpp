#pragma once

// Every test runs under a cap on memory, so that each limit which it goes beyond is shown to bound memory
// too.
namespace reality::test {

enum class Program {
    ours,
    /// It has more room, since the stacks of its many clients' threads count.
    test,
    /// Such as a database server or a browser. It has no cap.
    foreign
};

/// For this process and those that it starts. Safe between `fork` and `exec`.
void cap_memory_as(Program program);

}  // namespace reality::test
