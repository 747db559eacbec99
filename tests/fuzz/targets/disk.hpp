#pragma once

#include "reality/bridge/backup/backup.hpp"
#include "reality/config/settings/settings.hpp"
#include "reality/tests/fuzz/targets/target.hpp"

// What the targets that work on a store share.
namespace reality::fuzz {

/// The input as a file, in a folder of its own.
class InputOnDisk {
public:
    explicit InputOnDisk(std::string_view bytes);
    InputOnDisk(const InputOnDisk&) = delete;
    InputOnDisk& operator=(const InputOnDisk&) = delete;
    ~InputOnDisk();

    const std::string& folder() const { return folder_; }
    std::string path() const { return folder_ + "/input"; }
    std::string store_path() const { return folder_ + "/store"; }
    std::unique_ptr<bridge::sqlite::StoreFile> empty_store() const {
        return bridge::sqlite::open_database(store_path());
    }

private:
    std::string folder_;
};

inline void unwatched(std::string_view, std::int64_t, std::int64_t) {}

/// What stands between a backup's snapshot and its digest.
std::string backup_label();

/// Of tenant `one`, whose player `p-1` has signal 2 in the reference's backup.
config::Settings seed_settings();
Inputs reference_backup_seeds();

}  // namespace reality::fuzz
