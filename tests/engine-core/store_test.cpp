#include "reality/engine-core/save/store.hpp"

#include <cstdio>

#include "reality/engine-core/save/save.hpp"
#include "reality/tests/support/temp_dir.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

using engine::FileSaveStore;

/// A disk that stops at a chosen call. A write that is stopped leaves half its bytes, and a change to the
/// folder is sure to outlast a power cut only once the folder is synced.
class FailingDisk final : public FileSystem {
public:
    using Files = std::map<std::string, std::string>;

    std::optional<std::string> read(const std::string& path, std::size_t) override {
        spend_call();
        return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
    }
    void write_synced(const std::string& path, std::string_view bytes, FileAccess) override {
        if (calls_left >= 0) files[path] = bytes.substr(0, bytes.size() / 2);
        spend_call();
        if (!loses_bytes) files[path] = bytes;
    }
    void rename(const std::string& from, const std::string& to) override {
        spend_call();
        files[to] = files.at(from);
        files.erase(from);
    }
    void sync_folder_of(const std::string&) override {
        spend_call();
        synced = files;
    }
    void remove(const std::string& path) override {
        spend_call();
        files.erase(path);
    }

    /// Of the changes since the last sync, only those to the files picked by the bits of `survivors` remain.
    void cut_power(unsigned survivors) {
        for (const std::string path : {"save", "save.previous", "save.tmp"}) {
            if ((survivors & 1U) != 0) {
                synced.erase(path);
                if (files.contains(path)) synced[path] = files[path];
            }
            survivors >>= 1;
        }
        files = synced;
        calls_left = 1000;
    }

    Files files;
    Files synced;
    int calls_left = 1000;
    bool loses_bytes = false;

private:
    void spend_call() {
        if (calls_left-- <= 0) throw Error("the disk stopped");
    }
};

std::string save_of(std::string_view name) {
    return R"({"name": ")" + std::string(name) + "\"}";
}

std::string name_in(FileSaveStore store) {
    const auto stored = store.read();
    return stored ? stored->document["name"].as_string() : "none";
}

}  // namespace

TEST_CASE("the file store keeps the save and the one before it") {
    const TempDir folder;
    FileSaveStore store(folder / "save");
    CHECK_FALSE(store.read());
    for (const char* name : {"one", "two", "three"}) store.write(save_of(name));
    CHECK(name_in(FileSaveStore(folder / "save")) == "three");
    CHECK(folder.read("save.previous") == save_of("two"));
    CHECK_FALSE(folder.exists("save.tmp"));

    REQUIRE(std::remove((folder / "save").c_str()) == 0);
    CHECK_FALSE(store.read());
    store.write(save_of("new game"));
    CHECK_FALSE(folder.exists("save.previous"));
}

TEST_CASE("a crash at any step of saving leaves the old save or the new one") {
    const std::string history = GENERATE("none", "saved twice", "damaged");
    const unsigned survivors = GENERATE(range(0U, 8U));
    bool finished = false;
    for (int calls = 0; !finished; ++calls) {
        CAPTURE(history, survivors, calls);
        REQUIRE(calls < 20);
        FailingDisk disk;
        if (history == "saved twice")
            disk.files = {{"save", save_of("old")}, {"save.previous", save_of("older")}};
        if (history == "damaged") disk.files = {{"save", "{\"na"}, {"save.previous", save_of("old")}};
        disk.synced = disk.files;
        disk.calls_left = calls;
        finished = error_of([&] { FileSaveStore("save", disk).write(save_of("new")); }) == "(no error)";
        disk.cut_power(survivors);

        const std::string found = name_in(FileSaveStore("save", disk));
        if (finished || found == "new") {
            CHECK(found == "new");
        } else {
            CHECK(found == (history == "none" ? "none" : "old"));
        }
        if (history == "damaged") CHECK(disk.files.at("save.damaged-1") == "{\"na");
        FileSaveStore("save", disk).write(save_of("next"));
        CHECK(name_in(FileSaveStore("save", disk)) == "next");
    }
}

TEST_CASE("a write that does not read back or is too large replaces nothing") {
    FailingDisk disk;
    FileSaveStore store("save", disk);
    store.write(save_of("old"));
    CHECK_CONTAINS(error_of([&] { store.write(std::string(engine::save_bytes_max + 1, ' ')); }),
                   "larger than the limit");
    disk.loses_bytes = true;
    CHECK_CONTAINS(error_of([&] { store.write(save_of("new")); }), "does not read back");
    CHECK(disk.files == FailingDisk::Files{{"save", save_of("old")}});
}

TEST_CASE("a cut or empty save is reported and kept") {
    const std::string damaged =
        GENERATE(std::string(), std::string("{\"name\": \"tw"), std::string(64, '\0'));
    const TempDir folder;
    FileSaveStore store(folder.write("save", damaged));
    CHECK_CONTAINS(error_of([&] { store.read(); }), folder / "save: ");
    CHECK(folder.read("save") == damaged);

    folder.write("save.previous", save_of("one"));
    folder.write("save.damaged-1", "from another day");
    const auto stored = store.read().value();
    CHECK(stored.document["name"] == "one");
    CHECK_CONTAINS(stored.warning.value(), "kept it as " + folder / "save.damaged-2");

    store.write(save_of("two"));
    CHECK(folder.read("save.damaged-1") == "from another day");
    CHECK(folder.read("save.damaged-2") == damaged);
    CHECK_FALSE(folder.exists("save.damaged-3"));
    CHECK(folder.read("save.previous") == save_of("one"));
    CHECK_FALSE(store.read().value().warning);
}

TEST_CASE("past 100 damaged copies the damaged save is left where it is") {
    const TempDir folder;
    for (int number = 1; number <= 100; ++number) folder.write("save.damaged-" + std::to_string(number), "{");
    folder.write("save.previous", save_of("one"));
    FileSaveStore store(folder.write("save", "{\"na"));
    CHECK_CONTAINS(error_of([&] { store.read(); }), "100 damaged copies are already kept");
    CHECK_CONTAINS(error_of([&] { store.write(save_of("two")); }), "100 damaged copies are already kept");
    CHECK(folder.read("save") == "{\"na");
}

TEST_CASE("a save that an editor wrote as UTF-16 is not taken for damaged") {
    std::string bytes = "\xFF\xFE";
    for (const char c : save_of("edited") + "\r\n") bytes.append({c, '\0'});
    const TempDir folder;
    CHECK(name_in(FileSaveStore(folder.write("save", bytes))) == "edited");
}

}  // namespace reality::test
