#include <set>

#include "reality/codec/json/write.hpp"
#include "reality/engine-core/save/store.hpp"
#include "reality/tests/faults/sweep.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

/// Takes each step of the native file system as a call of its own.
class DiskFileSystem final : public FileSystem {
public:
    explicit DiskFileSystem(Disk& disk) : disk_(disk) {}

    std::optional<std::string> read(const std::string& path, std::size_t) override {
        step(disk_.admits_call());
        const auto file = disk_.find(path);
        return file ? std::optional(disk_.bytes(*file)) : std::nullopt;
    }
    void write_synced(const std::string& path, std::string_view bytes, FileAccess) override {
        step(disk_.admits_call());
        const Disk::File file = disk_.find_or_create(path);
        disk_.resize(file, 0);
        const std::size_t half = bytes.size() / 2;
        disk_.write(file, 0, bytes.substr(0, half));
        step(disk_.admits_call());
        disk_.write(file, half, bytes.substr(half));
        step(disk_.admits_sync(file));
        disk_.sync(file);
    }
    void rename(const std::string& from, const std::string& to) override {
        step(disk_.admits_call());
        disk_.rename(from, to);
    }
    void sync_folder_of(const std::string&) override {
        step(disk_.admits_call());
        disk_.sync_folder();
    }
    void remove(const std::string& path) override {
        step(disk_.admits_call());
        disk_.remove(path);
    }

private:
    static void step(bool is_admitted) {
        if (!is_admitted) throw Error("input/output error");
    }

    Disk& disk_;
};

// Saves go by number. Each spans several sectors and has a length of its own.
constexpr int no_save = 0;
const std::vector<int> save_history{1, 2, 3, no_save, 4, 5};

Json numbered_save(int number) {
    return JsonObject{{"number", number}, {"notes", std::string(900 + 700 * (number % 3), "abcdef"[number])}};
}

int number_in_save(Disk& disk) {
    DiskFileSystem files(disk);
    std::optional<engine::StoredSave> stored;
    const std::string error = error_of([&] { stored = engine::FileSaveStore("save", files).read(); });
    promise(error == "(no error)", error);
    if (!stored) return no_save;
    const auto number = static_cast<int>(stored->document["number"].integer().value());
    promise(!stored->warning && stored->document == numbered_save(number), "the save is damaged");
    return number;
}

/// A game that remembers which saves it may find: the last that was called durable, and any tried since.
struct SavingGame {
    explicit SavingGame(Disk& its_disk) : disk(its_disk) {}

    bool saves(int number) {
        possible.insert(number);
        try {
            number == no_save ? store.remove() : store.write(compact_json(numbered_save(number)));
        } catch (const Error&) {
            return false;
        }
        possible = {number};
        return true;
    }

    void check_power_cuts(unsigned seed) const {
        for (unsigned cut = 0; cut < 8; ++cut) {
            Disk after = disk;
            after.cut_power(cut == 0 ? Survivors::none : Survivors::some, seed * 8 + cut);
            promise(possible.contains(number_in_save(after)), "a durable save is lost");
        }
    }

    Disk& disk;
    DiskFileSystem files{disk};
    engine::FileSaveStore store{"save", files};
    std::set<int> possible{no_save};
};

void save_until_power_cut(Disk& disk, unsigned seed) {
    SavingGame game(disk);
    for (const int number : save_history) {
        if (!game.saves(number)) break;
    }
    game.check_power_cuts(seed);
}

void save_through_errors(Disk& disk, unsigned seed) {
    SavingGame game(disk);
    for (const int number : save_history) {
        for (int attempt = 0; !game.saves(number); ++attempt) {
            promise(attempt < 3, "saving does not recover");
            game.check_power_cuts(seed);
        }
        game.check_power_cuts(seed);
    }
}

// A game acknowledges the cursor of the save that it loads, so that save has to be durable too.
void load_after_kill(Disk& disk, unsigned seed) {
    SavingGame game(disk);
    for (const int number : save_history) {
        if (!game.saves(number)) break;
    }
    disk.mend();
    if (const int loaded = number_in_save(disk); loaded != no_save) game.possible = {loaded};
    game.check_power_cuts(seed);
}

TEST_CASE("a durable save outlasts a power cut at any call") {
    CHECK(sweep({}, Disk::for_good, save_until_power_cut) == "kept");
}

TEST_CASE("the save store carries on after an error at any call") {
    CHECK(sweep({}, GENERATE(1, 3), save_through_errors) == "kept");
}

TEST_CASE("a save that was loaded after a kill outlasts a power cut") {
    CHECK(sweep({}, Disk::for_good, load_after_kill) == "kept");
}

TEST_CASE("each sweep of the save store catches a missing sync") {
    Disk disk;
    disk.ignored_syncs = GENERATE("save.tmp", "/");
    CHECK_CONTAINS(sweep(disk, Disk::for_good, save_until_power_cut), "broken");
    CHECK_CONTAINS(sweep(disk, 1, save_through_errors), "broken");
    CHECK_CONTAINS(sweep(disk, Disk::for_good, load_after_kill), "broken");
}

}  // namespace
}  // namespace reality::test
