#include "reality/bridge/program/store_choice.hpp"

#include <algorithm>
#include <filesystem>

#include <unistd.h>

#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/store/postgres/database.hpp"
#include "reality/bridge/store/sqlite/database.hpp"
#include "reality/bridge/takeover/takeover.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/files.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality {
namespace {

constexpr std::string_view sqlite_prefix = "sqlite:";
// The default database of the quest'n'click Bridge. Its schema is not ours, so we never open it for writing.
constexpr std::string_view foreign_database = "bridge.sqlite";

std::string store_name(const Arguments& arguments, const Settings& settings) {
    if (const auto flag = arguments.find("--store")) return *flag;
    if (const auto variable = environment_variable("BRIDGE_STORE")) return *variable;
    if (const auto file = environment_variable("BRIDGE_STORE_FILE")) return read_secret_file(*file);
    return settings.store.value_or("jsonl");
}

struct StoreFiles {
    std::string path;
    /// The stores of a quest'n'click Bridge that exist, the one that it would use first.
    std::vector<ReferenceStore> foreign;
};

StoreFiles store_files(const std::string& name, const Directory& directory, const Settings& settings) {
    check_store_name(name);
    const std::string file(name.starts_with(sqlite_prefix) ? name.substr(sqlite_prefix.size())
                                                           : foreign_database);
    if (file != foreign_database) {
        const std::string imported = file + ".reality";
        // Only our stores have a .lock. Looking into one could drop the locks that this process holds on it.
        const bool is_foreign =
            directory.has(file) && (directory.has(imported) || (!directory.has(file + ".lock") &&
                                                                is_reference_database(directory.file(file))));
        if (is_foreign) return {directory.file(imported), {{directory.file(file)}}};
        return {directory.file(directory.has(imported) ? imported : file)};
    }
    StoreFiles files{directory.file("reality.sqlite")};
    if (directory.has(foreign_database)) files.foreign.push_back({directory.file(foreign_database)});
    if (directory.has(settings.journal))
        files.foreign.push_back({directory.file(settings.journal), std::string(settings.tenant())});
    if (name == "jsonl") std::ranges::reverse(files.foreign);
    return files;
}

std::string import_summary(const Imported& imported, const ReferenceStore& source, const std::string& path) {
    return "imported " + std::to_string(imported.players) + " player(s), " +
           std::to_string(imported.signals) + " signal(s) and " + std::to_string(imported.fillers) +
           " filler(s) of tenant(s) " + in_quotes(join(imported.tenant_ids, ",")) + " from " + source.path +
           ", which is unchanged, into " + path;
}

OpenedStore open_importing(const StoreFiles& files, const Directory& directory) {
    const auto& [path, foreign] = files;
    std::vector<std::string> notes;
    if (!foreign.empty() && !directory.has(path)) {
        const Imported imported = take_over(foreign.front(), path);
        notes = imported.notes;
        notes.insert(notes.begin(), import_summary(imported, foreign.front(), path));
        if (foreign.size() > 1) {
            notes.push_back(foreign.back().path + ": was not imported, since the store's name chooses " +
                            foreign.front().path);
        }
    } else if (!foreign.empty() && std::ranges::none_of(foreign, [&](const ReferenceStore& source) {
                   return is_taken_over(source, files.path);
               })) {
        notes.push_back(foreign.front().path + ": may hold what " + path +
                        " lacks, since it is not the file that was imported; an import happens only while " +
                        path + " does not exist");
    }
    return {sqlite::open_database(path), std::move(notes)};
}

template <typename Action>
auto waiting_for_reference(std::int64_t timeout_ms, const Action& action) {
    const std::int64_t deadline_ms = steady_clock_ms() + timeout_ms;
    for (;; ::usleep(100'000)) {
        try {
            return action();
        } catch (const ReferenceInUse&) {
            if (steady_clock_ms() >= deadline_ms) throw;
        }
    }
}

void migrate_journal(const Arguments& arguments, std::int64_t timeout_ms) {
    if (arguments.find("--from") != "jsonl" || !arguments.has("--to") || arguments.text("--to") == "jsonl" ||
        arguments.has("--schema"))
        throw UsageError(
            "to import a journal, give --from=jsonl and --to=sqlite or --to=sqlite:FILE, and no --schema");
    const Directory directory(arguments.text("--dir"));
    const Settings settings = directory.read_settings();
    const std::string& name = arguments.text("--to");
    const std::string tenant_id = arguments.find("--tenant").value_or(std::string(settings.tenant()));
    if (!is_ident(tenant_id)) throw UsageError("--tenant: expected 1 to 128 letters, digits and _ . : -");
    const ReferenceStore journal{directory.file(settings.journal), tenant_id};
    if (!directory.has(settings.journal)) throw Error(journal.path + ": no such file");

    StoreFiles files = store_files(name, directory, settings);
    std::erase_if(files.foreign,
                  [](const ReferenceStore& source) { return source.journal_tenant_id.has_value(); });
    const Imported imported = waiting_for_reference(timeout_ms, [&] {
        if (files.foreign.empty() && !directory.has(files.path)) return take_over(journal, files.path);
        const OpenedStore opened = open_importing(files, directory);
        for (const std::string& note : opened.notes) print_warning(note);
        return add_journal(journal, *opened.database);
    });
    if (!arguments.has("--no-config")) {
        Json document = directory.read_document();
        document.as_object().set("store", name == "sqlite" ? "sqlite:bridge.sqlite" : name);
        directory.write_document(document);
    }
    for (const std::string& note : imported.notes) print_warning(note);
    if (tenant_id != settings.tenant())
        print_warning("these players are served only from a directory whose tenantId is " +
                      in_quotes(tenant_id));
    print_done(import_summary(imported, journal, files.path));
}

void migrate_schema(const Arguments& arguments, std::int64_t timeout_ms) {
    if (arguments.has("--tenant") || arguments.has("--no-config"))
        throw UsageError("--tenant and --no-config go with --from=jsonl");
    const std::int64_t schema =
        arguments.has("--schema") ? arguments.integer("--schema", 0, INT32_MAX) : reference_schema_latest;
    if (schema != reference_schema_latest) {
        throw Error(
            std::string(schema < reference_schema_latest ? "a store cannot go down to schema "
                                                         : "there is no schema ") +
            std::to_string(schema) +
            "; leave out --schema for the latest. The files of a quest'n'click Bridge keep the schema "
            "that they had");
    }
    const Directory directory(arguments.text("--dir"));
    const Settings settings = directory.read_settings();
    const OpenedStore opened =
        waiting_for_reference(timeout_ms, [&] { return open_store(arguments, directory, settings); });
    for (const std::string& note : opened.notes) print_warning(note);
    print_done(store_path(arguments, directory, settings) + " has the latest schema");
}

int run_migrate(const Arguments& arguments) {
    const bool is_import = arguments.has("--from") || arguments.has("--to");
    const std::int64_t usual_timeout_ms = is_import ? 0 : 30'000;
    const std::int64_t timeout_ms = arguments.has("--lock-timeout")
                                        ? arguments.integer("--lock-timeout", 0, INT32_MAX)
                                        : usual_timeout_ms;
    (is_import ? migrate_journal : migrate_schema)(arguments, timeout_ms);
    return exit_done;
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
    return store_files(store_name(arguments, settings), directory, settings).path;
}

OpenedStore open_store(const Arguments& arguments, const Directory& directory, const Settings& settings) {
    const std::string name = store_name(arguments, settings);
    if (postgres::is_url(name)) return {postgres::open_database(name, postgres::Role::instance), {}};
    return open_importing(store_files(name, directory, settings), directory);
}

StorePreview::StorePreview(const Arguments& arguments, const Directory& directory, const Settings& settings) {
    const StoreFiles files = store_files(store_name(arguments, settings), directory, settings);
    path_ = files.path;
    if (files.foreign.empty() || directory.has(path_)) return;

    // Beside the store, since /tmp may be memory.
    std::string folder = path_ + ".XXXXXX";
    if (!::mkdtemp(folder.data())) throw Error(folder + ": cannot create");
    scratch_folder_ = folder;
    path_ = folder + "/preview.sqlite";
    try {
        notes_ = take_over(files.foreign.front(), path_).notes;
    } catch (const Error&) {
        discard();
        throw;
    }
    notes_.push_back(files.foreign.front().path + ": is not imported yet; this is what an import would give");
}

StorePreview::~StorePreview() {
    discard();
}

void StorePreview::discard() const {
    std::error_code ignored;
    if (!scratch_folder_.empty()) std::filesystem::remove_all(scratch_folder_, ignored);
}

void import_if_due(const Arguments& arguments, const Directory& directory, const Settings& settings) {
    const StoreFiles files = store_files(store_name(arguments, settings), directory, settings);
    if (files.foreign.empty() || directory.has(files.path)) return;
    const OpenedStore opened = open_importing(files, directory);
    for (const std::string& note : opened.notes) print_warning(note);
}

std::vector<Command> store_commands() {
    return {
        {.name = "migrate",
         .summary = "Import a quest'n'click Bridge's store and update the schema, as start would",
         .examples = {"reality-bridge migrate --dir=/var/lib/bridge",
                      "reality-bridge migrate --from=jsonl --to=sqlite:/srv/all.sqlite --tenant=north"},
         .options = {directory_option(),
                     store_option(),
                     {"--from", "jsonl", "Import the directory's journal"},
                     {"--to", "STORE", "Into sqlite or sqlite:FILE, which may hold other tenants"},
                     {"--tenant", "ID", "As this tenant; otherwise as the directory's"},
                     {"--no-config", "", "Do not set store in config.json"},
                     {"--schema", "N", "Only 5, the quest'n'click Bridge's latest: a store never goes down"},
                     {"--lock-timeout", "MS",
                      "How long to wait for a quest'n'click Bridge to stop: 30000, or 0 with --from"}},
         .run = run_migrate}};
}

}  // namespace reality
