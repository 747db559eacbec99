#include "reality/tests/faults/disk.hpp"

#include <random>

namespace reality::test {

void Disk::Write::apply_to(std::string& content) const {
    if (bytes.empty() || content.size() < offset) content.resize(offset);
    content.replace(offset, bytes.size(), bytes);
}

void Disk::Move::apply_to(Names& names) const {
    names.erase(from);
    if (!to.empty()) names[to] = file;
}

void Disk::fail_after(std::int64_t calls, std::int64_t count) {
    first_failure_ = calls_ + calls;
    failures_ = count;
}

bool Disk::admits_call() {
    const std::int64_t call = calls_++;
    return call < first_failure_ || call - first_failure_ >= failures_;
}

bool Disk::admits_sync(File file) {
    if (admits_call()) return true;
    if (failures_ != for_good) files_[file].unsynced.clear();
    return false;
}

void Disk::mend() {
    if (!has_failed()) first_failure_ = INT64_MAX;
    failures_ = 0;
}

void Disk::cut_power(Survivors survivors, unsigned seed) {
    constexpr std::size_t sector_bytes = 512;
    std::mt19937 random(seed);
    // Losing one piece in many reaches states that losing every other one never would.
    const unsigned one_in = 2U << (random() % 5);
    const auto survives = [&] { return survivors == Survivors::some && random() % one_in != 0; };
    for (Content& file : files_) {
        for (const Write& write : file.unsynced) {
            std::size_t done = 0;
            do {
                const std::size_t offset = write.offset + done;
                const Write piece{offset, write.bytes.substr(done, sector_bytes - offset % sector_bytes)};
                if (survives()) piece.apply_to(file.synced);
                done += piece.bytes.size();
            } while (done < write.bytes.size());
        }
        file.unsynced.clear();
        file.seen = file.synced;
    }
    for (const Move& move : unsynced_moves_) {
        if (survives()) move.apply_to(synced_names_);
    }
    unsynced_moves_.clear();
    names_ = synced_names_;
    mend();
}

std::optional<Disk::File> Disk::find(const std::string& name) const {
    const auto found = names_.find(name);
    return found == names_.end() ? std::nullopt : std::optional(found->second);
}

Disk::File Disk::find_or_create(const std::string& name) {
    if (const auto file = find(name)) return *file;
    files_.push_back({.first_name = name});
    change({.to = name, .file = files_.size() - 1});
    return files_.size() - 1;
}

void Disk::rename(const std::string& from, const std::string& to) {
    change({.from = from, .to = to, .file = names_.at(from)});
}

void Disk::remove(const std::string& name) {
    if (find(name)) change({.from = name});
}

void Disk::sync_folder() {
    if (ignored_syncs == "/") return;
    synced_names_ = names_;
    unsynced_moves_.clear();
}

void Disk::write(File file, std::size_t offset, std::string_view bytes) {
    if (!bytes.empty()) change(file, {offset, std::string(bytes)});
}

void Disk::resize(File file, std::size_t size) {
    change(file, {size, ""});
}

void Disk::sync(File file) {
    Content& content = files_[file];
    if (ignored_syncs && content.first_name.ends_with(*ignored_syncs)) return;
    for (const Write& write : content.unsynced) write.apply_to(content.synced);
    content.unsynced.clear();
}

void Disk::change(File file, Write write) {
    write.apply_to(files_[file].seen);
    files_[file].unsynced.push_back(std::move(write));
}

void Disk::change(Move move) {
    move.apply_to(names_);
    unsynced_moves_.push_back(std::move(move));
}

}  // namespace reality::test
