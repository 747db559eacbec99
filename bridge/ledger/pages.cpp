#include "reality/bridge/ledger/pages.hpp"

#include <algorithm>

#include "reality/bridge/ledger/broadcasts.hpp"
#include "reality/bridge/ledger/restored.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality::bridge {
namespace {

using wire::Filler;

// One for each sequence above `after`, up to and including `through`.
std::vector<StoredSignal> signals_and_fillers(const Ledger& ledger, const Player& player, std::int64_t after,
                                              std::int64_t through) {
    std::vector<StoredSignal> signals;
    while (after < std::min(player.reset_through, through)) {
        ++after;
        signals.push_back(
            filler_for(player, after, after < player.reset_through ? Filler::cleared : Filler::reset));
    }
    if (after == through) return signals;

    auto stored = ledger.tables.read_signals(player.key, after, through);
    for (const std::int64_t sequence : lost_sequences(ledger.tables, player.key, stored, after, through)) {
        const JsonObject members{{"playerId", player.id}, {"sequence", sequence}, {"reason", "damaged"}};
        ledger.effects.log.push_back({"signal.quarantined", members, LogLevel::warning});
    }
    auto next = stored.begin();
    for (std::int64_t sequence = after + 1; sequence <= through; ++sequence) {
        if (next == stored.end() || next->sequence != sequence) {
            signals.push_back(filler_for(player, sequence));
            continue;
        }
        signals.push_back(ledger.has_expired(*next) ? filler_for(player, sequence, Filler::expired)
                                                    : std::move(*next));
        ++next;
    }
    return signals;
}

}  // namespace

StoredSignal filler_for(const Player& player, std::int64_t sequence, Filler kind) {
    return {{.id = "s-" + sha256_hex(player.id + ":" + wire::filler_key(Filler::gap, sequence)).substr(0, 16),
             .name = std::string(wire::filler_signal),
             .source = "bridge",
             .dedupe_key = wire::filler_key(kind, sequence),
             .received_at_ms = player.created_at_ms},
            sequence};
}

std::vector<std::int64_t> lost_sequences(Tables& tables, PlayerKey player,
                                         const std::vector<StoredSignal>& stored, std::int64_t after,
                                         std::int64_t through) {
    std::vector<std::int64_t> lost;
    if (std::ssize(stored) == through - after) return lost;
    const auto gaps = tables.gaps_of(player, after, through);
    for (std::int64_t sequence = after + 1; sequence <= through; ++sequence) {
        const auto gap = std::ranges::lower_bound(gaps, sequence, {}, &Gap::last);
        if ((gap == gaps.end() || gap->first > sequence) &&
            !std::ranges::binary_search(stored, sequence, {}, &StoredSignal::sequence))
            lost.push_back(sequence);
    }
    return lost;
}

Page read_page(const Ledger& ledger, PlayerLink link, std::int64_t after, std::int64_t limit) {
    Page page{.link = std::move(link)};
    const Player& player = page.link.player;
    if (after > player.last_sequence) throw Refusal(problems::cursor, {{"last", player.last_sequence}});
    page.stored = signals_and_fillers(ledger, player, after, std::min(player.last_sequence, after + limit));
    return page;
}

std::optional<Page> ReadPage::operator()(const Ledger& ledger) const {
    PlayerLink link = find_link(ledger, capability_hash);
    const Player& player = link.player;
    if (is_ahead_of_restore(player, after) || (player.awaits_cursor && after <= player.last_sequence))
        return std::nullopt;
    if (!makes_do && after <= player.last_sequence &&
        (lacks_broadcasts(ledger, player) || is_due_for_renewal(ledger, link.capability)))
        return std::nullopt;
    const bool is_too_long = std::min(limit, player.last_sequence - after) > length_max;
    return read_page(ledger, std::move(link), after, is_too_long ? 0 : limit);
}

bool ReadPage::add_footprint(std::string_view /*tenant_id*/, Footprint& footprint) const {
    footprint.capability_hashes.push_back(capability_hash);
    return true;
}

void ReadPage::prepare(const Ledger& ledger) const {
    PlayerLink link = find_link(ledger, capability_hash);
    follow_cursor(ledger, link.player, after);
    if (is_due_for_renewal(ledger, link.capability))
        ledger.tables.put_capability(renewed(ledger, link.capability));
    number_share_of_broadcasts(ledger, {&link.player.key, 1});
}

}  // namespace reality::bridge
