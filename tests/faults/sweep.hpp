#pragma once

#include <functional>

#include "reality/tests/faults/disk.hpp"

namespace reality::test {

/// Not an `Error`, so that nothing takes it for a failure of the disk.
struct BrokenPromise {
    std::string what;
};

inline void promise(bool is_kept, std::string_view otherwise) {
    if (!is_kept) throw BrokenPromise{std::string(otherwise)};
}

/// Runs `trial` on a copy of `start` whose first call fails, then on one whose second does, and so on until a
/// trial ends before its failure. Returns the first promise that broke, or "kept".
inline std::string sweep(const Disk& start, std::int64_t failures,
                         const std::function<void(Disk&, unsigned seed)>& trial) {
    for (unsigned call = 0;; ++call) {
        Disk disk = start;
        disk.fail_after(call, failures);
        try {
            trial(disk, call);
        } catch (const BrokenPromise& broken) {
            return "broken at call " + std::to_string(call) + ": " + broken.what;
        }
        if (!disk.has_failed()) return call == 0 ? "the disk was never used" : "kept";
    }
}

}  // namespace reality::test
