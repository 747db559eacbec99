#include <algorithm>

#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/ledger/standings.hpp"
#include "reality/bridge/ledger/tallies.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/codec/text/csv.hpp"
#include "reality/codec/text/time.hpp"

// How far the players have got: each signal and report, the goals and the votes.
namespace reality::bridge {
namespace {

using TakePlayers = std::function<void(const Ledger&, PlayerKey after, const std::vector<Player>&)>;

/// Gives `take` all players, a share at a time, with their tallies up to date. It writes only where they are
/// not.
Task<bool> walk_tallied_players(const Call& call, const TakePlayers& take) {
    PlayerKey after = 0;
    bool is_finished = false;
    const auto step = [&](const Ledger& ledger) {
        const auto players = tallied_players_after(ledger, after);
        is_finished = !players;
        if (!players || players->empty()) return is_finished;
        take(ledger, std::exchange(after, players->back().key), *players);
        return true;
    };
    const auto tally_and_step = [&](const Ledger& ledger) {
        tally_players_after(ledger, after);
        step(ledger);
    };
    while (!is_finished) {
        const bool has_stepped = co_await call.read(step);
        if (!has_stepped) co_await call.write(tally_and_step);
    }
    co_return true;
}

/// What a rule waits for, or sends once it has waited.
std::set<std::string> stages_of(const connectors::Connectors& connectors) {
    std::set<std::string> stages;
    for (const auto& [name, connector] : connectors) {
        for (const connectors::Rule& rule : connector.rules) {
            stages.insert(rule.after.begin(), rule.after.end());
            if (!rule.after.empty()) stages.insert(rule.signal);
        }
    }
    return stages;
}

Json tally_json(const std::string& name, const Tally& tally, const std::set<std::string>& stages) {
    JsonObject json{{"name", name},
                    {"count", tally.count},
                    {"players", tally.players},
                    {"currentPlayers", tally.current_players}};
    if (stages.contains(name)) json.set("stage", true);
    if (tally.count == 0) return json;
    json.set("firstAt", tally.first_at_ms);
    json.set("lastAt", tally.last_at_ms);
    return json;
}

// In the manifest's order, which is often that of the game; then those that it no longer declares.
JsonArray tallies_json(const Field& declarations, std::map<std::string, Tally> by_name,
                       const std::set<std::string>& stages) {
    JsonArray list;
    for (const Field& declared : declarations.items()) {
        const std::string& name = declared["id"].string();
        list.push_back(tally_json(name, by_name[name], stages));
        by_name.erase(name);
    }
    for (const auto& [name, tally] : by_name) list.push_back(tally_json(name, tally, stages));
    return list;
}

bool is_report(const Tally& tally) {
    return tally.name.starts_with(report_tally_prefix);
}

std::string declared_name(const Tally& tally) {
    return tally.name.substr(is_report(tally) ? report_tally_prefix.size() : 0);
}

Task<Response> get_stats(const Call& call) {
    std::map<std::string, Tally> signals;
    std::map<std::string, Tally> reports;
    std::int64_t active = 0;
    const TakePlayers add_up = [&](const Ledger& ledger, PlayerKey after,
                                   const std::vector<Player>& players) {
        active +=
            std::ranges::count_if(players, [&](const Player& player) { return ledger.is_active(player); });
        for (const Tally& tally : ledger.tables.tallies().sum(ledger.tenant_id(), after, players.back().key))
            (is_report(tally) ? reports : signals)[declared_name(tally)].add(tally);
    };
    co_await walk_tallied_players(call, add_up);

    const Field manifest(call.settings().manifest.document);
    const std::set<std::string> stages = stages_of(call.connectors());
    JsonObject body;
    body.set("players", active);
    body.set("signals", tallies_json(manifest["signals"], std::move(signals), stages));
    body.set("reports", tallies_json(manifest["reports"], std::move(reports), stages));
    co_return json_response(200, body);
}

std::string progress_line(const Player& player, const Tally& tally) {
    const Json values = try_parse_json(tally.values_json.value_or("")).value_or(JsonObject());
    std::vector<std::string> said;
    for (const Field& value : Field(values).members())
        said.push_back(std::string(value.key()) + ": " +
                       (value.json().is_string() ? value.string() : compact_json(value.json())));
    const bool is_current = !player.revoked && tally.last_sequence >= player.reset_through;
    return join(std::array<std::string, 9>{csv_text_cell(player.id), csv_text_cell(player.name.value_or("")),
                                           is_report(tally) ? "report" : "signal",
                                           csv_text_cell(declared_name(tally)), std::to_string(tally.count),
                                           to_rfc3339(tally.first_at_ms), to_rfc3339(tally.last_at_ms),
                                           is_current ? "yes" : "no", csv_text_cell(join(said, ", "))},
                ",") +
           "\r\n";
}

Task<Response> get_progress_csv(const Call& call) {
    Response response{.status = 200, .content_type = "text/csv; charset=utf-8"};
    // Without the byte order mark, Excel reads it in the system's own code page.
    response.body = "\xEF\xBB\xBFplayerId,player,type,name,count,first,last,current,values\r\n";
    const TakePlayers write_lines = [&](const Ledger& ledger, PlayerKey, const std::vector<Player>& players) {
        for (const Player& player : players) {
            for (const Tally& tally : ledger.tables.tallies().of_player(player.key))
                response.body += progress_line(player, tally);
        }
    };
    co_await walk_tallied_players(call, write_lines);
    co_return response;
}

Task<Response> get_standings(const Call& call) {
    JsonObject body;
    co_await call.read([&](const Ledger& ledger) {
        body.set("goals", describe_goals(ledger));
        body.set("votes", describe_votes(ledger));
    });
    body.set("now", call.now_ms());
    co_return json_response(200, body);
}

}  // namespace

Routes stats_routes() {
    return {{"GET", "/v1/admin/stats", Caller::the_operator, get_stats},
            {"GET", "/v1/admin/progress.csv", Caller::the_operator, get_progress_csv},
            {"GET", "/v1/admin/standings", Caller::the_operator, get_standings}};
}

}  // namespace reality::bridge
