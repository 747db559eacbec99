#include "reality/bridge/ledger/reports.hpp"

#include <algorithm>

#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/tallies.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/connectors/kit/contract/contract.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

// No connector can have this name.
constexpr const char* reporter_in_history = "(game)";

void take_report(const Ledger& ledger, const Player& player, Report& report, std::set<std::string>& flooded) {
    const std::string mark = ledger.private_hash({"report", player.id, report.key});
    report.is_repeat = ledger.tables.connectors().find_mark(mark).has_value();
    if (report.is_repeat) return;

    // Counted by name, so that a flood of one report holds up no other.
    net::TokenBuckets& allowance = ledger.tenant.reports;
    allowance.set_size(ledger.limits().reports_per_minute);
    if (flooded.contains(report.name) || !allowance.take(player.id + " " + report.name, ledger.now_ms)) {
        flooded.insert(report.name);
        report.refusal.emplace(problems::rate,
                               JsonObject{{"message", "The game reports " + in_quotes(report.name) +
                                                          " more often than reportsPerMinute allows."}});
        return;
    }
    ledger.tables.connectors().add_mark(ledger.tenant_id(), mark, "", ledger.now_ms);
    tally_report(ledger, player, report.name, report.values);
    add_to_history(ledger, {.connector = reporter_in_history,
                            .kind = "report",
                            .outcome = std::string(history_outcomes::reported),
                            .signal = report.name,
                            .player_id = player.id});
    ledger.log("report.taken", {{"playerId", player.id}, {"name", report.name}});
    ++ledger.effects.reports;
    cause_actions(ledger, {connectors::Cause::report, report.name, report.key, &player, 0, report.values});
}

}  // namespace

Report read_report(const Json& item, const Manifest& manifest) {
    Report report;
    const Field field(item);
    const Problem* problem = &problems::report;
    try {
        report.key = field["key"].string(1, wire::report_key_length_max);
        report.name = wire::read_ident(field["name"]);
        const auto declared = manifest.reports.find(report.name);
        if (declared == manifest.reports.end())
            throw Error("The manifest does not declare the report " + in_quotes(report.name) + ".");
        problem = &problems::values;
        report.values = naming_source(report.name, [&] {
            return item["values"].is_null() ? nearest_values({}, declared->second)
                                            : read_values(field["values"], declared->second);
        });
    } catch (const Error& error) {
        report.refusal.emplace(*problem, JsonObject{{"message", error.what()}});
    }
    return report;
}

void take_reports(const Ledger& ledger, const Player& player, std::span<Report> reports) {
    std::set<std::string> flooded;
    for (Report& report : reports) {
        if (!report.refusal) take_report(ledger, player, report, flooded);
    }
    // One entry tells the operator enough, and a flood writes no more.
    const auto refused =
        std::ranges::find_if(reports, [](const Report& report) { return report.refusal.has_value(); });
    if (refused == reports.end()) return;
    add_to_history(ledger, {.connector = reporter_in_history,
                            .kind = connectors::printable(refused->refusal->details.find("message")->text(),
                                                          event_kind_length_max),
                            .outcome = std::string(history_outcomes::report_refused),
                            .player_id = player.id});
}

}  // namespace reality::bridge
