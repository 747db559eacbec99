#pragma once

#include <memory>

#include "reality/tests/faults/disk.hpp"

namespace reality::test {

/// While it lives, SQLite keeps the content of every database on `disk`. Locks and the WAL's shared index,
/// which no power cut spares, stay with the real file of that name.
class DiskVfs {
public:
    explicit DiskVfs(Disk& disk);
    DiskVfs(const DiskVfs&) = delete;
    DiskVfs& operator=(const DiskVfs&) = delete;
    ~DiskVfs();

    struct State;

private:
    std::unique_ptr<State> state_;
};

}  // namespace reality::test
