#include "reality/bridge/store/sqlite/wal_gathering.hpp"

#include <memory>
#include <string>

#include <sqlite3.h>

namespace reality::bridge::sqlite {
namespace {

// SQLite's own layer takes less than 128 KiB in one write.
constexpr std::size_t gathered_bytes_max = 120 << 10;

/// Stands in for the file's methods, from `gather_writes` until the file is closed.
struct Gathering : sqlite3_io_methods {
    static Gathering& of(sqlite3_file* file) {
        return *static_cast<Gathering*>(const_cast<sqlite3_io_methods*>(file->pMethods));
    }

    int write_gathered(sqlite3_file* file) {
        const int result =
            bytes.empty() ? SQLITE_OK : own.xWrite(file, bytes.data(), static_cast<int>(bytes.size()), start);
        bytes.clear();
        return result;
    }

    const sqlite3_io_methods& own;
    std::string bytes;
    sqlite3_int64 start = 0;
};

template <auto method, typename... Arguments>
int after_gathered(sqlite3_file* file, Arguments... arguments) {
    Gathering& gathering = Gathering::of(file);
    const int result = gathering.write_gathered(file);
    return result == SQLITE_OK ? (gathering.own.*method)(file, arguments...) : result;
}

int gather(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) noexcept {
    Gathering& gathering = Gathering::of(file);
    if (offset != gathering.start + std::ssize(gathering.bytes) ||
        gathering.bytes.size() + count > gathered_bytes_max) {
        if (const int result = gathering.write_gathered(file); result != SQLITE_OK) return result;
        gathering.start = offset;
    }
    gathering.bytes.append(static_cast<const char*>(bytes), count);
    return SQLITE_OK;
}

// What is still gathered was never synced, and so belongs to no commit.
int close_gathering(sqlite3_file* file) {
    const std::unique_ptr<Gathering> gathering(&Gathering::of(file));
    file->pMethods = &gathering->own;
    return file->pMethods->xClose(file);
}

}  // namespace

void gather_writes(sqlite3_file& wal) {
    auto gathering = std::make_unique<Gathering>(Gathering{*wal.pMethods, *wal.pMethods});
    gathering->bytes.reserve(gathered_bytes_max);
    gathering->xWrite = gather;
    gathering->xClose = close_gathering;
    gathering->xRead = after_gathered<&sqlite3_io_methods::xRead>;
    gathering->xSync = after_gathered<&sqlite3_io_methods::xSync>;
    gathering->xTruncate = after_gathered<&sqlite3_io_methods::xTruncate>;
    gathering->xFileSize = after_gathered<&sqlite3_io_methods::xFileSize>;
    wal.pMethods = gathering.release();
}

}  // namespace reality::bridge::sqlite
