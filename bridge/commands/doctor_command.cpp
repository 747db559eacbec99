#include "reality/bridge/backup/inspect.hpp"
#include "reality/bridge/commands/commands.hpp"
#include "reality/bridge/commands/data_place.hpp"
#include "reality/bridge/store/postgres/schema.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::bridge {
namespace {

int run_doctor(const Arguments& arguments) {
    const DataPlace place(arguments);
    const StorePreview preview(place.store, place.directory);
    const auto store = sqlite::open_snapshot(place.existing(preview.path()));
    Diagnosis diagnosis = naming_source(place.store.name, [&] { return diagnose(*store); });
    if (place.store.is_postgres()) {
        diagnosis.report.as_object().set("kind", "postgres");
        diagnosis.report.as_object().set("schema", postgres::latest_schema());
    }
    print_line(compact_json(diagnosis.report));
    for (const std::string& note : preview.notes()) print_warning(note);
    for (const std::string& finding : diagnosis.findings) print_warning(finding);
    if (!diagnosis.is_sound) {
        print_line("✖  " + place.store.name + ": signals are missing");
        return exit_refused;
    }
    print_done(place.store.name + ": every sequence is accounted for");
    return exit_done;
}

}  // namespace

Command doctor_command() {
    return on_store({.name = "doctor",
                     .summary = "Check the store's integrity, rows and sequences",
                     .examples = {"reality-bridge doctor"},
                     .run = run_doctor});
}

}  // namespace reality::bridge
