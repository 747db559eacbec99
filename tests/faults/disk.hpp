#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace reality::test {

/// Which unsynced changes outlast a power cut. `some` picks among sectors and among changes of name.
enum class Survivors { none, some };

/// One folder in memory that tells what a program sees from what is sure to outlast a power cut.
/// A copy is a second disk in the same state.
class Disk {
public:
    using File = std::size_t;

    // Faults.
    /// No call works again: the program was killed, or the power went.
    static constexpr std::int64_t for_good = INT64_MAX;
    /// After `calls` more calls, the next `count` fail.
    void fail_after(std::int64_t calls, std::int64_t count = for_good);
    /// Counts a call. False when it must fail.
    bool admits_call();
    /// The same for a sync. When one fails and the program lives on, Linux keeps the changes readable, but no
    /// later sync writes them.
    bool admits_sync(File file);
    /// The same for a read. Stopping for good there is no different from stopping at the next change.
    bool admits_read() { return failures_ == for_good ? !has_failed() : admits_call(); }
    bool has_failed() const { return calls_ > first_failure_; }
    /// Ends the failures and keeps unsynced changes, as when a killed program is started again.
    void mend();
    void cut_power(Survivors survivors, unsigned seed);
    /// Syncs of files whose names end so report success and do nothing. "/" stands for the folder.
    /// With this a test shows that it would notice a missing sync.
    std::optional<std::string> ignored_syncs;

    // Names.
    std::optional<File> find(const std::string& name) const;
    File find_or_create(const std::string& name);
    void rename(const std::string& from, const std::string& to);
    void remove(const std::string& name);
    void sync_folder();

    // Content.
    const std::string& bytes(File file) const { return files_[file].seen; }
    void write(File file, std::size_t offset, std::string_view bytes);
    void resize(File file, std::size_t size);
    void sync(File file);

private:
    /// With no bytes, it sets the size to `offset`.
    struct Write {
        std::size_t offset;
        std::string bytes;

        void apply_to(std::string& content) const;
    };
    struct Content {
        std::string first_name;
        std::string seen;
        std::string synced;
        std::vector<Write> unsynced;
    };
    using Names = std::map<std::string, File>;
    /// Happens whole or not at all. A creation has no `from`, and a removal no `to`.
    struct Move {
        std::string from;
        std::string to;
        File file;

        void apply_to(Names& names) const;
    };

    void change(File file, Write write);
    void change(Move move);

    std::vector<Content> files_;
    Names names_;
    Names synced_names_;
    std::vector<Move> unsynced_moves_;
    std::int64_t calls_ = 0;
    std::int64_t first_failure_ = INT64_MAX;
    std::int64_t failures_ = 0;
};

}  // namespace reality::test
