#include "reality/bridge/api/conditions.hpp"

#include <algorithm>

#include "reality/codec/json/parse.hpp"

namespace reality::bridge {
namespace {

// Twice the longest pause between restarts, so a crash loop shows between its crashes too.
constexpr std::int64_t unstable_ms = 120'000;
constexpr std::int64_t refusals_in_a_row = 5;
// Rows about actions and the schedule lie between the events.
constexpr std::int64_t rows_looked_at = 200;

std::string_view trouble_of_source(const Json& health, std::int64_t now_ms) {
    if (health["state"] == "restarting" || health["state"] == "failing") return health["state"].text();
    const bool keeps_ending =
        health["restarts"].integer() >= 2 && health["lastErrorAt"].integer() > now_ms - unstable_ms;
    return keeps_ending ? "unstable" : "";
}

bool is_refused_input(const HistoryEntry& entry) {
    using enum EventOutcome;
    const auto outcome = outcome_from_code(entry.outcome);
    return outcome == rejected || outcome == unreadable || outcome == bad_signature || outcome == stale ||
           outcome == too_large;
}

/// Newest first.
std::vector<HistoryEntry> latest_events(const Ledger& ledger, const std::string& connector) {
    std::vector<HistoryEntry> events;
    for (const std::int64_t limit : {refusals_in_a_row, rows_looked_at}) {
        events = ledger.tables.history(ledger.tenant_id()).read({connector, safe_integer_max, limit});
        if (std::erase_if(events,
                          [](const HistoryEntry& entry) { return !outcome_from_code(entry.outcome); }) == 0)
            break;
    }
    events.resize(std::min<std::size_t>(events.size(), refusals_in_a_row));
    return events;
}

Json worst_health(const std::vector<Json>& instances, const std::string& name, std::int64_t now_ms) {
    const auto rank = [&](const Json& sources) {
        const Json& health = sources[name];
        return std::tuple(!trouble_of_source(health, now_ms).empty(), health.is_object(),
                          health["state"] != "stopped");
    };
    const Json& worst = (*std::ranges::max_element(instances, {}, rank))[name];
    return worst.is_object() ? worst : JsonObject();
}

}  // namespace

Task<JsonObject> connector_conditions(const Call& call) {
    std::map<std::string, std::vector<HistoryEntry>> events;
    for (const auto& [name, connector] : call.connectors()) events[name];
    for (const auto& [name, hook] : call.settings().webhooks) events[name];
    std::vector<Json> instances(1, call.runtime.supervisor.describe(call.settings().tenant()));
    try {
        co_await call.read([&](const Ledger& ledger) {
            for (auto& [name, latest] : events) latest = latest_events(ledger, name);
            if (ClusterTables* cluster = ledger.tables.cluster()) {
                for (const std::string& text : cluster->sources_elsewhere(ledger.tenant_id()))
                    instances.push_back(parse_json(text));
            }
        });
    } catch (const StorageError& error) {
        // What this instance knows is still worth showing.
        call.runtime.note_store_failure(error.what());
    }

    JsonObject conditions;
    for (const auto& [name, latest] : events) {
        Json condition = worst_health(instances, name, call.now_ms());
        std::string trouble(trouble_of_source(condition, call.now_ms()));
        if (trouble.empty() && !latest.empty() && std::ranges::all_of(latest, is_refused_input))
            trouble = "rejecting";
        if (!trouble.empty()) condition.as_object().set("trouble", trouble);

        const auto counted = call.metrics().last_event_at_ms.find(name);
        const std::int64_t last_at_ms =
            std::max(counted == call.metrics().last_event_at_ms.end() ? 0 : counted->second,
                     latest.empty() ? 0 : latest.front().at_ms);
        if (last_at_ms > 0) condition.as_object().set("lastEventAt", last_at_ms);
        conditions.set(name, std::move(condition));
    }
    co_return conditions;
}

}  // namespace reality::bridge
