#include "reality/tests/faults/disk_vfs.hpp"

#include <cstring>
#include <mutex>
#include <utility>

#include <sqlite3.h>

namespace reality::test {

struct DiskVfs::State {
    State(sqlite3_vfs& its_native, Disk& its_disk) : vfs(its_native), native(&its_native), disk(its_disk) {}

    sqlite3_vfs vfs;
    sqlite3_vfs* native;
    Disk& disk;
    std::mutex mutex;
};

namespace {

// SQLite allocates it, with room for the native file behind it.
struct OpenFile {
    sqlite3_file base;
    DiskVfs::State* state;
    Disk::File file;
    /// Null for a journal or a WAL.
    sqlite3_file* native;
    /// As in SQLite's own VFS, the first sync of a journal or a WAL syncs its folder too.
    bool syncs_folder;
};

OpenFile& opened(sqlite3_file* file) {
    return *reinterpret_cast<OpenFile*>(file);
}

DiskVfs::State& state_of(sqlite3_vfs* vfs) {
    return *reinterpret_cast<DiskVfs::State*>(vfs);
}

template <auto Method, typename... Arguments>
auto on_native_file(sqlite3_file* file, Arguments... arguments) {
    sqlite3_file* native = opened(file).native;
    return (native->pMethods->*Method)(native, arguments...);
}

template <auto Function, typename... Arguments>
int on_disk(sqlite3_file* file, Arguments... arguments) {
    const std::lock_guard lock(opened(file).state->mutex);
    return Function(opened(file).state->disk, opened(file), arguments...);
}

int vfs_read(Disk& disk, OpenFile& open, void* buffer, int count, sqlite3_int64 offset) {
    if (!disk.admits_read()) return SQLITE_IOERR_READ;
    const std::string& bytes = disk.bytes(open.file);
    std::memset(buffer, 0, count);
    if (offset < std::ssize(bytes)) bytes.copy(static_cast<char*>(buffer), count, offset);
    return offset + count <= std::ssize(bytes) ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

int vfs_write(Disk& disk, OpenFile& open, const void* buffer, int count, sqlite3_int64 offset) {
    const bool had_failed = disk.has_failed();
    const std::string_view bytes(static_cast<const char*>(buffer), count);
    if (disk.admits_call()) {
        disk.write(open.file, offset, bytes);
        return SQLITE_OK;
    }
    if (had_failed) return SQLITE_IOERR_WRITE;
    disk.write(open.file, offset, bytes.substr(0, bytes.size() / 2));
    return SQLITE_FULL;
}

int vfs_truncate(Disk& disk, OpenFile& open, sqlite3_int64 size) {
    if (!disk.admits_call()) return SQLITE_IOERR_TRUNCATE;
    disk.resize(open.file, size);
    return SQLITE_OK;
}

int vfs_sync(Disk& disk, OpenFile& open, int /*flags*/) {
    if (!disk.admits_sync(open.file)) return SQLITE_IOERR_FSYNC;
    disk.sync(open.file);
    if (std::exchange(open.syncs_folder, false)) disk.sync_folder();
    return SQLITE_OK;
}

int vfs_size(Disk& disk, OpenFile& open, sqlite3_int64* size) {
    if (!disk.admits_read()) return SQLITE_IOERR_FSTAT;
    *size = std::ssize(disk.bytes(open.file));
    return SQLITE_OK;
}

int vfs_close(sqlite3_file* file) {
    return opened(file).native ? on_native_file<&sqlite3_io_methods::xClose>(file) : SQLITE_OK;
}

const sqlite3_io_methods vfs_methods{
    .iVersion = 2,
    .xClose = vfs_close,
    .xRead = on_disk<vfs_read>,
    .xWrite = on_disk<vfs_write>,
    .xTruncate = on_disk<vfs_truncate>,
    .xSync = on_disk<vfs_sync>,
    .xFileSize = on_disk<vfs_size>,
    .xLock = on_native_file<&sqlite3_io_methods::xLock>,
    .xUnlock = on_native_file<&sqlite3_io_methods::xUnlock>,
    .xCheckReservedLock = on_native_file<&sqlite3_io_methods::xCheckReservedLock>,
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 4096; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = on_native_file<&sqlite3_io_methods::xShmMap>,
    .xShmLock = on_native_file<&sqlite3_io_methods::xShmLock>,
    .xShmBarrier = on_native_file<&sqlite3_io_methods::xShmBarrier>,
    .xShmUnmap = on_native_file<&sqlite3_io_methods::xShmUnmap>};

int vfs_open(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* granted) {
    DiskVfs::State& state = state_of(vfs);
    const std::lock_guard lock(state.mutex);
    OpenFile& open = opened(file);
    open = {.state = &state, .syncs_folder = (flags & SQLITE_OPEN_MAIN_DB) == 0};
    if (!name || !state.disk.admits_call()) return SQLITE_CANTOPEN;
    if (!open.syncs_folder) {
        open.native = reinterpret_cast<sqlite3_file*>(&open + 1);
        const int result = state.native->xOpen(state.native, name, open.native, flags, nullptr);
        if (result != SQLITE_OK) return result;
    }
    open.file = state.disk.find_or_create(name);
    open.base.pMethods = &vfs_methods;
    if (granted) *granted = flags;
    return SQLITE_OK;
}

int vfs_delete(sqlite3_vfs* vfs, const char* name, int syncs_folder) {
    DiskVfs::State& state = state_of(vfs);
    const std::lock_guard lock(state.mutex);
    if (!state.disk.admits_call()) return SQLITE_IOERR_DELETE;
    state.disk.remove(name);
    if (syncs_folder != 0) state.disk.sync_folder();
    return SQLITE_OK;
}

int vfs_access(sqlite3_vfs* vfs, const char* name, int /*flags*/, int* exists) {
    DiskVfs::State& state = state_of(vfs);
    const std::lock_guard lock(state.mutex);
    const auto file = state.disk.find(name);
    *exists = file && !state.disk.bytes(*file).empty() ? 1 : 0;
    return SQLITE_OK;
}

}  // namespace

DiskVfs::DiskVfs(Disk& disk) {
    sqlite3_vfs* native = sqlite3_vfs_find(nullptr);
    state_ = std::make_unique<State>(*native, disk);
    sqlite3_vfs& vfs = state_->vfs;
    vfs.zName = "faulty";
    vfs.szOsFile += sizeof(OpenFile);
    vfs.xOpen = vfs_open;
    vfs.xDelete = vfs_delete;
    vfs.xAccess = vfs_access;
    sqlite3_vfs_register(&vfs, 1);
}

DiskVfs::~DiskVfs() {
    sqlite3_vfs_unregister(&state_->vfs);
    sqlite3_vfs_register(state_->native, 1);
}

}  // namespace reality::test
