#include "reality/bridge/api/timeline.hpp"

#include <algorithm>

#include "reality/bridge/ledger/schedule.hpp"
#include "reality/bridge/ledger/tallies.hpp"
#include "reality/codec/json/parse.hpp"

namespace reality::bridge {

Timeline read_timeline(const Ledger& ledger, const Player& player, std::int64_t before, std::int64_t limit) {
    Timeline timeline{status_of(ledger, player)};
    // Pruning and restores leave gaps of any length, which are not worth a page each.
    const auto skip_gaps = [&](std::int64_t sequence) {
        const auto gaps = ledger.tables.gaps_of(player.key, 0, sequence);
        for (auto gap = gaps.rbegin(); gap != gaps.rend() && gap->last == sequence; ++gap)
            sequence = gap->first - 1;
        return sequence;
    };
    const std::int64_t through =
        skip_gaps(before == 0 ? player.last_sequence : std::min(before - 1, player.last_sequence));
    const std::int64_t after = std::max<std::int64_t>(0, through - limit);
    for (const StoredSignal& signal : ledger.tables.read_signals(player.key, after, through))
        timeline.entries.push_back({signal, release_time(ledger, signal)});
    std::ranges::reverse(timeline.entries);
    if (skip_gaps(after) > 0) timeline.next = std::to_string(after + 1);
    return timeline;
}

JsonArray timeline_json(const Call& call, const Timeline& timeline) {
    const Player& player = timeline.status.player;
    const std::int64_t last_sent = call.runtime.hub.last_sent(player.key);
    const auto state_of = [&](std::int64_t sequence) -> std::string_view {
        if (sequence <= player.reset_through) return "cleared";
        if (sequence <= player.acknowledged) return "saved";
        return sequence <= last_sent ? "sent" : "accepted";
    };
    JsonArray signals;
    for (const auto& [signal, released_at_ms] : timeline.entries) {
        JsonObject json{{"sequence", signal.sequence},
                        {"signal", signal.name},
                        {"source", signal.source},
                        {"receivedAt", signal.received_at_ms},
                        {"state", state_of(signal.sequence)}};
        json.set_present("releasedAt", released_at_ms);
        if (!signal.values.empty()) json.set("values", signal.values);
        signals.emplace_back(std::move(json));
    }
    return signals;
}

JsonArray latest_reports(const Ledger& ledger, const Player& player) {
    std::vector<Tally> tallies = ledger.tables.tallies().of_player(player.key);
    std::ranges::stable_sort(tallies, std::greater(), &Tally::last_at_ms);
    JsonArray reports;
    for (const Tally& tally : tallies) {
        if (!tally.name.starts_with(report_tally_prefix) || tally.last_sequence < player.reset_through)
            continue;
        JsonObject json{{"name", tally.name.substr(report_tally_prefix.size())}, {"at", tally.last_at_ms}};
        json.set_present("values", try_parse_json(tally.values_json.value_or("")));
        reports.emplace_back(std::move(json));
    }
    return reports;
}

}  // namespace reality::bridge
