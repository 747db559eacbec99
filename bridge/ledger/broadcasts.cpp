#include "reality/bridge/ledger/broadcasts.hpp"

#include <algorithm>

#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/sequencing.hpp"

namespace reality::bridge {
namespace {

constexpr std::int64_t signals_per_share = 1000;
constexpr std::size_t listeners_per_share = 128;

// Takes the players, who have all got equally far, through the next `limit` broadcasts.
void advance(const Ledger& ledger, std::span<Player> players, std::int64_t limit) {
    Tables& tables = ledger.tables;
    auto broadcasts =
        tables.broadcasts().after(ledger.tenant_id(), players.front().broadcasts_through, limit);
    const std::int64_t through =
        broadcasts.empty() ? tables.last_broadcast(ledger.tenant_id()) : broadcasts.back().number;
    std::erase_if(broadcasts,
                  [&](const Broadcast& broadcast) { return ledger.has_expired(broadcast.signal); });

    DedupeKeys keys;
    for (const Player& player : players) {
        for (const Broadcast& broadcast : broadcasts)
            keys.emplace_back(player.key, broadcast.signal.dedupe_key);
    }
    tables.expect_keys(keys);
    for (Player& player : players) {
        for (const Broadcast& broadcast : broadcasts) {
            if (tables.find_signal(player.key, broadcast.signal.dedupe_key)) continue;
            append_next(ledger, player, broadcast.signal, true);
            note_numbered(ledger, player, broadcast.signal, true);
        }
        player.broadcasts_through = through;
        tables.update_player(player);
    }
}

}  // namespace

void publish_broadcast(const Ledger& ledger, const SignalContent& signal, bool is_retained) {
    ledger.tables.add_broadcast(ledger.tenant_id(), signal, is_retained);
    ledger.tables.broadcasts().erase_expired(ledger.tenant_id(), ledger.now_ms);
    ledger.effects.has_broadcast = true;
    cause_actions(ledger, {connectors::Cause::accepted, signal.name, signal.id, nullptr, 0, signal.values});
    ledger.log("broadcast.finished", {{"signal", signal.name}});
}

void number_retained_broadcasts(const Ledger& ledger, Player& player) {
    std::vector<Broadcast> retained = ledger.tables.broadcasts().retained(ledger.tenant_id());
    for (Broadcast& broadcast : retained) {
        SignalContent& signal = broadcast.signal;
        if (ledger.has_expired(signal)) continue;
        if (player.reset_through > 0) {
            // The last group may have had it, and their signal keeps its id and its key.
            signal.id = ledger.new_id("s-");
            signal.dedupe_key = sha256_hex(std::to_string(player.reset_through) + " " + signal.dedupe_key);
        }
        append_next(ledger, player, signal, true);
        note_numbered(ledger, player, signal, true);
    }
    if (!retained.empty()) ledger.tables.update_player(player);
}

bool lacks_broadcasts(const Ledger& ledger, const Player& player) {
    return player.broadcasts_through < ledger.tables.last_broadcast(ledger.tenant_id());
}

void number_broadcasts(const Ledger& ledger, Player& player) {
    while (lacks_broadcasts(ledger, player)) advance(ledger, {&player, 1}, signals_per_share);
}

bool NumberShare::add_footprint(std::string_view /*tenant_id*/, Footprint& footprint) const {
    std::ranges::copy(players.first(std::min(players.size(), listeners_per_share)),
                      std::back_inserter(footprint.player_keys));
    return true;
}

std::size_t number_share_of_broadcasts(const Ledger& ledger, std::span<const PlayerKey> players) {
    const auto keys = players.first(std::min(players.size(), listeners_per_share));
    std::map<std::int64_t, std::vector<Player>> by_progress;
    std::int64_t lacking = 0;
    for (const PlayerKey key : keys) {
        auto player = ledger.tables.find_player(key);
        if (!player || !ledger.is_active(*player) || !lacks_broadcasts(ledger, *player)) continue;
        by_progress[player->broadcasts_through].push_back(std::move(*player));
        ++lacking;
    }
    const std::int64_t each = signals_per_share / std::max<std::int64_t>(1, lacking);
    bool are_done = true;
    for (auto& [through, group] : by_progress) {
        advance(ledger, group, each);
        are_done &= !lacks_broadcasts(ledger, group.front());
    }
    return are_done ? keys.size() : 0;
}

}  // namespace reality::bridge
