#include "reality/bridge/ledger/tallies.hpp"

#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/codec/json/write.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t tallied_per_share = 1000;
constexpr std::int64_t tallied_players_per_share = 256;

}  // namespace

void tally_signals(Tables& tables, Player& player, std::int64_t through) {
    if (through <= player.tallied_through) return;
    std::map<std::string, Tally> by_name;
    for (std::int64_t after = player.tallied_through; after < through; after += tallied_per_share) {
        for (const StoredSignal& signal :
             tables.read_signals(player.key, after, std::min(after + tallied_per_share, through)))
            by_name[signal.name].add(
                {signal.name, 1, signal.received_at_ms, signal.received_at_ms, signal.sequence});
    }
    for (const auto& [name, tally] : by_name) tables.tallies().add(player.key, tally);
    player.tallied_through = through;
    tables.update_player(player);
}

void tally_report(const Ledger& ledger, const Player& player, std::string_view name,
                  const JsonObject& values) {
    Tally tally{std::string(report_tally_prefix).append(name), 1, ledger.now_ms, ledger.now_ms,
                player.last_sequence};
    if (!values.empty()) tally.values_json = compact_json(values);
    ledger.tables.tallies().add(player.key, tally);
}

bool has_had(const Ledger& ledger, PlayerKey key, std::string_view name) {
    Player player = ledger.tables.find_player(key).value();
    if (ledger.settings().manifest.reports.contains(name) &&
        ledger.tables.tallies().has_since(key, std::string(report_tally_prefix).append(name),
                                          player.reset_through))
        return true;
    const auto is_tallied = [&] {
        return ledger.tables.tallies().has_since(key, name, player.reset_through);
    };
    if (is_tallied()) return true;
    number_broadcasts(ledger, player);
    if (player.tallied_through == player.last_sequence) return false;
    tally_signals(ledger.tables, player, player.last_sequence);
    return is_tallied();
}

std::optional<std::vector<Player>> tallied_players_after(const Ledger& ledger, PlayerKey after) {
    std::vector<Player> players =
        ledger.tables.players_of(ledger.tenant_id(), after, tallied_players_per_share);
    if (players.empty()) return std::nullopt;
    const auto is_behind = [](const Player& player) { return player.tallied_through < player.last_sequence; };
    players.erase(std::ranges::find_if(players, is_behind), players.end());
    return players;
}

void tally_players_after(const Ledger& ledger, PlayerKey after) {
    std::int64_t budget = tallied_per_share;
    for (Player& player : ledger.tables.players_of(ledger.tenant_id(), after, tallied_players_per_share)) {
        const std::int64_t count = std::min(player.last_sequence - player.tallied_through, budget);
        budget -= count;
        tally_signals(ledger.tables, player, player.tallied_through + count);
    }
}

}  // namespace reality::bridge
