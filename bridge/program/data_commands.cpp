#include "reality/bridge/program/data_commands.hpp"

#include <cstdio>
#include <filesystem>

#include "reality/bridge/archive/inspect.hpp"
#include "reality/bridge/archive/restore.hpp"
#include "reality/bridge/archive/tenants.hpp"
#include "reality/bridge/ledger/upkeep.hpp"
#include "reality/bridge/program/commands.hpp"
#include "reality/bridge/program/postgres_store.hpp"
#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"

namespace reality {
namespace {

// The store that a command's options name.
struct DataPlace {
    explicit DataPlace(const Arguments& arguments)
        : directory(arguments.text("--dir")),
          settings(directory.read_settings()),
          store(chosen_store(arguments, directory, settings)),
          tenant_id(arguments.find("--tenant").value_or(std::string(settings.tenant()))) {}

    const std::string& existing(const std::string& path) const {
        if (!directory.has(path))
            throw Error(path + ": no such file; `reality-bridge start` creates the store");
        return path;
    }

    /// Calls `change` with a `sqlite::StoreFile` or a `postgres::SharedStore` that no bridge uses.
    template <typename Change>
    void change_alone(const Change& change) const {
        import_if_due(store, directory);
        const auto apply = [&](const auto& opened) { naming_source(store.name, [&] { change(*opened); }); };
        if (!store.is_postgres()) return apply(sqlite::open_database(existing(store.name)));
        require_postgres_store(store.url);
        apply(open_postgres_alone(store.url, 0));
    }

    // A slip in a path must not cost the store or a key.
    const std::string& output_path(const std::string& out) const {
        const std::filesystem::path resolved =
            std::filesystem::weakly_canonical(std::filesystem::absolute(out));
        const std::string& path = store.name;
        for (const std::string& own :
             {path, path + "-wal", path + "-shm", path + ".lock", directory.file(Directory::config_name),
              directory.file(Directory::root_key_name), directory.file(Directory::admin_token_name)}) {
            if (resolved == std::filesystem::weakly_canonical(own))
                throw Error(out + ": is one of the bridge's own files; name another");
        }
        return out;
    }

    Directory directory;
    Settings settings;
    StoreChoice store;
    std::string tenant_id;
};

std::optional<std::int64_t> number_if_given(const Arguments& arguments, std::string_view name,
                                            std::int64_t least, std::int64_t most) {
    return arguments.has(name) ? std::optional(arguments.integer(name, least, most)) : std::nullopt;
}

std::optional<std::int64_t> skip_of(const Arguments& arguments) {
    return number_if_given(arguments, "--skip", 0, 1'000'000);
}

BackupBounds bounds_of(const Arguments& arguments) {
    return {number_if_given(arguments, "--max-bytes", 1, safe_integer_max),
            number_if_given(arguments, "--max-rows", 1, safe_integer_max)};
}

std::string counts_of(const BackupSummary& summary) {
    return std::to_string(summary.players) + " players and " + std::to_string(summary.signals) + " signals";
}

int run_backup(const Arguments& arguments) {
    const BackupBounds bounds = bounds_of(arguments);
    const DataPlace place(arguments);
    const std::string& out = place.output_path(arguments.text("--out"));
    const StorePreview preview(place.store, place.directory);
    const BackupSummary summary =
        write_backup(place.existing(preview.path()), out, bounds, wall_clock_ms(), progress_on_stderr());
    print_done("backed up " + counts_of(summary) + " to " + out + " (sha256 " + summary.digest.substr(0, 12) +
               ")");
    return exit_done;
}

std::optional<std::string> safety_path_of(const Arguments& arguments) {
    const std::string& mode = arguments.text("--mode");
    if (mode == "merge") {
        if (arguments.has("--yes-replace-store") || arguments.has("--safety-out"))
            throw UsageError("--yes-replace-store and --safety-out go with --mode=replace-store");
        return std::nullopt;
    }
    if (mode != "replace-store") throw UsageError("--mode: expected merge or replace-store");
    if (arguments.has("--force")) throw UsageError("--force goes with --mode=merge");
    if (!arguments.has("--yes-replace-store") || !arguments.has("--safety-out"))
        throw UsageError("--mode=replace-store needs --yes-replace-store and --safety-out=NEW-FILE");
    return arguments.text("--safety-out");
}

Restored restore_to_postgres(RestorePlan plan, const DataPlace& place, std::int64_t timeout_ms) {
    const auto store = open_postgres_alone(place.store.url, timeout_ms);
    postgres::Connection& connection = store->connection();
    const ScratchStore scratch(place.store, place.directory);
    const Progress progress = progress_on_stderr();
    plan.store_path = scratch.path();
    if (!tenants_in(connection).empty())
        transfer::copy(*transfer::from_postgres(connection), *transfer::into_sqlite(scratch.path()),
                       progress);
    Restored restored;
    try {
        restored = restore_backup(plan, progress);
    } catch (const RestoreInDoubt& doubt) {
        throw Error(doubt.what());  // Only the scratch copy is in doubt.
    }
    transfer::copy(*transfer::from_sqlite(scratch.path()), *transfer::into_postgres(connection), progress);
    return restored;
}

Restored restore_to_sqlite(const RestorePlan& plan, std::int64_t timeout_ms) {
    const FileLock lock = wait_for_store(plan.store_path, timeout_ms);
    return restore_backup(plan, progress_on_stderr());
}

int run_restore(const Arguments& arguments) {
    RestorePlan plan{.backup_path = arguments.text("--from"),
                     .safety_path = safety_path_of(arguments),
                     .force = arguments.has("--force"),
                     .skip = skip_of(arguments),
                     .from_now = arguments.has("--from-now"),
                     .bounds = bounds_of(arguments),
                     .now_ms = wall_clock_ms()};
    const std::int64_t timeout_ms = arguments.integer("--lock-timeout", 0, 3'600'000);
    const DataPlace place(arguments);
    plan.store_path = plan.store_name = place.store.name;
    const std::string safety_path = plan.safety_path ? place.output_path(*plan.safety_path) : "";
    // A merge keeps what is there, so a quest'n'click Bridge's store must come in first.
    if (!plan.safety_path) import_if_due(place.store, place.directory);
    try {
        const Restored restored = place.store.is_postgres() ? restore_to_postgres(plan, place, timeout_ms)
                                                            : restore_to_sqlite(plan, timeout_ms);
        for (const std::string& note : restored.notes) print_warning(note);
        print_warning(
            "whatever came after the backup is forgotten: a sender's retry counts as new, and revocations "
            "and deletions must be made again");
        print_done("restored " + counts_of(restored.backup) + " from the backup of " +
                   restored.backup.taken_at + " (schema " + std::to_string(restored.backup.schema) + ", " +
                   arguments.text("--mode") + ")" +
                   (restored.has_safety_file ? "; the replaced store is in " + safety_path : ""));
        return exit_done;
    } catch (const RestoreInDoubt& doubt) {
        print_refusal(std::string(doubt.what()) +
                      "; the store is replaced, but a power cut could bring the old one back");
        return exit_in_doubt;
    } catch (const CommitInDoubt& doubt) {
        print_refusal(doubt.what());
        return exit_in_doubt;
    }
}

int run_doctor(const Arguments& arguments) {
    const DataPlace place(arguments);
    const StorePreview preview(place.store, place.directory);
    const auto store = sqlite::open_snapshot(place.existing(preview.path()));
    Diagnosis diagnosis = naming_source(place.store.name, [&] { return diagnose(*store, place.settings); });
    if (place.store.is_postgres()) {
        diagnosis.report.as_object().set("kind", "postgres");
        diagnosis.report.as_object().set("schema", postgres::latest_schema());
    }
    print_line(compact_json(diagnosis.report));
    for (const std::string& note : preview.notes()) print_warning(note);
    for (const std::string& finding : diagnosis.findings) print_warning(finding);
    if (!diagnosis.is_sound) {
        print_line("✖  " + place.store.name + ": signals are missing or wrongly signed");
        return exit_refused;
    }
    print_done(place.store.name + ": every sequence is accounted for; " +
               std::to_string(diagnosis.signatures_checked) + " signatures checked");
    return exit_done;
}

int run_compact(const Arguments& arguments) {
    const std::int64_t days = arguments.integer("--retention-days", 0, 1'000'000);
    const DataPlace place(arguments);
    const Retention retention(place.tenant_id, wall_clock_ms(), days, place.settings.limits.dedupe_days);
    place.change_alone([&](auto& store) {
        if (!place.store.is_postgres()) examine_store(place.store.name, {});
        const std::int64_t before = store.connection().integer("SELECT count(*) FROM signals");
        const Progress progress = progress_on_stderr();
        RetentionPass pass;
        while (!pass.finished) {
            store.begin();
            for (int shares = 0; shares < 64 && !pass.finished; ++shares)
                pass = prune_share(store, retention, pass);
            store.commit();
            progress("pruning", pass.players_through, store.schedule().last_player_key());
        }
        store.connection().run_script(place.store.is_postgres()
                                          ? "VACUUM FULL signals, pruned_keys, gaps, marks"
                                          : "PRAGMA temp_store = FILE; VACUUM");
        print_done("compacted " + place.store.name + ": " + std::to_string(before) + " signals before, " +
                   std::to_string(before - pass.pruned) + " after");
    });
    return exit_done;
}

int run_tenant_export(const Arguments& arguments) {
    const DataPlace place(arguments);
    const StorePreview preview(place.store, place.directory);
    const auto store = sqlite::open_snapshot(place.existing(preview.path()));
    const auto out = arguments.find("--out");
    std::optional<Draft> draft;
    if (out) draft.emplace(place.output_path(*out));
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
        draft ? std::fopen(draft->path().c_str(), "we") : stdout, draft ? std::fclose : std::fflush);
    const auto check = [&](bool written) {
        if (!written)
            throw Error(out.value_or("stdout") + ": cannot write: " + std::generic_category().message(errno));
    };
    check(file != nullptr);
    export_tenant(*store, place.settings, place.tenant_id, [&](std::string_view text) {
        check(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
    });
    check(std::fflush(file.get()) == 0);
    if (!draft || !out) return exit_done;
    draft->publish();
    native_file_system().sync_folder_of(*out);
    print_done("exported tenant " + in_quotes(place.tenant_id) + " to " + *out);
    return exit_done;
}

int run_tenant_delete(const Arguments& arguments) {
    const DataPlace place(arguments);
    if (!arguments.has("--yes"))
        throw Error("this erases every player and signal of tenant " + in_quotes(place.tenant_id) +
                    "; add --yes to go ahead");
    std::int64_t players = 0;
    place.change_alone([&](auto& store) { players = erase_tenant(store, place.tenant_id); });
    print_done("deleted tenant " + in_quotes(place.tenant_id) + " and its " + std::to_string(players) +
               " players");
    return exit_done;
}

Option skip_option() {
    return {"--skip", "N", "Sequences to pass over for each player (100 where the last one is unknown)"};
}

Command on_store(Command command) {
    command.options.insert(command.options.end(), {directory_option(), store_option()});
    return command;
}

}  // namespace

std::vector<Command> data_commands() {
    const Option tenant{"--tenant", "ID", "The tenant, if not the directory's"};
    const Option bytes_max{"--max-bytes", "N", "Refuse a larger backup"};
    const Option rows_max{"--max-rows", "N", "Refuse a backup with more players and signals"};
    return {
        on_store({.name = "backup",
                  .summary = "Write the whole store to one file, even while the daemon runs",
                  .examples = {"reality-bridge backup --out=monday.backup"},
                  .options = {{.name = "--out", .value_name = "FILE", .help = "The backup", .required = true},
                              bytes_max,
                              rows_max},
                  .run = run_backup}),
        on_store(
            {.name = "restore",
             .summary = "Bring a backup back, whole or not at all",
             .examples = {"reality-bridge restore --from=monday.backup --mode=merge",
                          "reality-bridge restore --from=monday.backup --mode=replace-store "
                          "--yes-replace-store --safety-out=before.backup"},
             .options = {{.name = "--from",
                          .value_name = "FILE",
                          .help = "The backup, ours or a quest'n'click Bridge's",
                          .required = true},
                         {.name = "--mode",
                          .value_name = "MODE",
                          .help = "merge adds its tenants; replace-store keeps nothing else",
                          .required = true},
                         {"--force", "", "Let a merge replace tenants that the store holds"},
                         {"--yes-replace-store", "", "Confirm replace-store"},
                         {"--safety-out", "FILE", "A new file, for a backup of the store that is replaced"},
                         skip_option(),
                         {"--from-now", "", "Drop sources' checkpoints, and delayed signals that are due"},
                         {"--lock-timeout", "MS", "How long to wait for the daemon to stop", "0"},
                         bytes_max,
                         rows_max},
             .run = run_restore}),
        on_store({.name = "doctor",
                  .summary = "Check the store's integrity, sequences and signatures",
                  .examples = {"reality-bridge doctor"},
                  .run = run_doctor}),
        on_store({.name = "compact",
                  .summary = "Prune old acknowledged signals and shrink the store, with the daemon stopped",
                  .examples = {"reality-bridge compact --retention-days=30"},
                  .options = {{"--retention-days", "DAYS", "Keep signals younger than this", "90"}, tenant},
                  .run = run_compact}),
        {.name = "tenant",
         .summary = "Export or delete a tenant's data",
         .examples = {"reality-bridge tenant export --out=tenant.json"},
         .subcommands = {
             on_store({.name = "export",
                       .summary = "Write a tenant's players and signals as JSON",
                       .examples = {"reality-bridge tenant export --out=tenant.json"},
                       .options = {tenant, {"--out", "FILE", "Write here and not to stdout"}},
                       .run = run_tenant_export}),
             on_store({.name = "delete",
                       .summary = "Erase all that the store holds of a tenant, with the daemon stopped",
                       .examples = {"reality-bridge tenant delete --tenant=demo --yes"},
                       .options = {tenant, {"--yes", "", "Confirm"}},
                       .run = run_tenant_delete})}}};
}

std::vector<Option> data_start_options() {
    return {
        {"--after-restore", "", "The store came back from a disk snapshot: move every player's numbering on"},
        skip_option()};
}

std::vector<std::string> prepare_data(const Arguments& arguments, Database& database) {
    if (!arguments.has("--after-restore")) {
        if (arguments.has("--skip")) throw UsageError("--skip goes with --after-restore");
        return {};
    }
    const std::int64_t skip = skip_of(arguments).value_or(skip_default);
    const std::int64_t players = skip_all_players(database, skip);
    return {"the numbering of " + std::to_string(players) + " players has moved on by " +
            std::to_string(skip) +
            "; sources and delayed signals may repeat. Leave --after-restore out from now on"};
}

}  // namespace reality
