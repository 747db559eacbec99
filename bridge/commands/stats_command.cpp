#include "reality/bridge/commands/columns.hpp"
#include "reality/bridge/commands/commands.hpp"
#include "reality/bridge/commands/daemon.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/csv.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::bridge {
namespace {

Cells stats_row(const std::string& type, const Json& tally) {
    const auto time = [&](std::string_view key) {
        const auto time_ms = tally[key].integer();
        return time_ms ? to_rfc3339(*time_ms) : "";
    };
    return {type,
            tally["name"].as_string(),
            compact_json(tally["count"]),
            compact_json(tally["players"]),
            time("firstAt"),
            time("lastAt")};
}

void print_csv(std::vector<Cells> rows) {
    for (Cells& row : rows) {
        row[1] = csv_text_cell(row[1]);
        print_line(join(row, ","));
    }
}

int run_stats(const Arguments& arguments) {
    const Json stats = call_bridge(config::Directory(arguments.text("--dir")), "GET", "/v1/admin/stats");
    std::vector<Cells> rows{{"type", "name", "count", "players", "first", "last"}};
    for (const Json& tally : stats["signals"].as_array()) rows.push_back(stats_row("signal", tally));
    for (const Json& tally : stats["reports"].as_array()) rows.push_back(stats_row("report", tally));
    arguments.has("--csv") ? print_csv(rows) : print_columns(rows);
    return exit_done;
}

}  // namespace

Command stats_command() {
    return {.name = "stats",
            .summary = "Show how often each signal and report has come, for how many players, and when",
            .examples = {"reality-bridge stats", "reality-bridge stats --csv > season.csv"},
            .options = {directory_option(), {"--csv", "", "Print CSV"}},
            .run = run_stats};
}

}  // namespace reality::bridge
