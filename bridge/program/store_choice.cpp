#include "reality/bridge/program/store_choice.hpp"

#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/codec/system/files.hpp"

namespace reality {
namespace {

constexpr std::string_view sqlite_prefix = "sqlite:";
// The default database of the quest'n'click Bridge. Its schema is not ours, so we never open it for writing.
constexpr std::string_view foreign_database = "bridge.sqlite";

std::string store_name(const Arguments& arguments, const Settings& settings) {
    if (const auto flag = arguments.find("--store")) return *flag;
    if (const auto variable = environment_variable("BRIDGE_STORE")) return *variable;
    if (const auto file = environment_variable("BRIDGE_STORE_FILE")) return read_secret_file(*file);
    return settings.store.value_or("sqlite");
}

}  // namespace

Option store_option() {
    return {"--store", "STORE",
            "sqlite, or sqlite:FILE; wins over BRIDGE_STORE, BRIDGE_STORE_FILE and config.json"};
}

void check_store_name(std::string_view name) {
    if (name == "sqlite" || name == "jsonl" || (name.starts_with(sqlite_prefix) && name != sqlite_prefix))
        return;
    throw Error("store: expected sqlite or sqlite:<file>");
}

std::string store_path(const Arguments& arguments, const Directory& directory, const Settings& settings) {
    const std::string name = store_name(arguments, settings);
    check_store_name(name);
    std::string file = name.starts_with(sqlite_prefix) ? name.substr(sqlite_prefix.size()) : "";
    if (!file.empty() && file != foreign_database) return directory.file(file);

    file = "reality.sqlite";
    for (const std::string_view foreign : {foreign_database, std::string_view(settings.journal)}) {
        // Starting empty beside it would silently drop every player's link.
        if (directory.has(foreign) && !directory.has(file)) {
            throw Error(directory.file(foreign) +
                        ": holds a quest'n'click Bridge's players and signals, which this release cannot "
                        "import; move it away to start without them");
        }
    }
    return directory.file(file);
}

OpenedStore open_store(const Arguments& arguments, const Directory& directory, const Settings& settings) {
    return {.database = sqlite::open_database(store_path(arguments, directory, settings))};
}

std::vector<Command> store_commands() {
    return {};
}

}  // namespace reality
