#include "reality/bridge/ledger/links.hpp"

#include <algorithm>

#include "reality/bridge/ledger/causes.hpp"
#include "reality/bridge/ledger/players.hpp"
#include "reality/bridge/ledger/restored.hpp"
#include "reality/codec/text/time.hpp"

namespace reality::bridge {
namespace {

// The store holds no more of a link's life than this, and the rest is added when it is read. So a longer
// `capabilityMs` reaches every link at once, imported ones included.
constexpr std::int64_t stored_life_ms_max = 30 * day_ms;

Refusal link_refusal(std::string_view reason, std::string_view message) {
    return Refusal(problems::capability, {{"message", message}, {"reason", reason}});
}

Refusal ended_link_refusal() {
    return link_refusal("ended", "The link has been ended. Pair again.");
}

std::int64_t exempt_left_after(const Ledger& ledger, const Player& player, std::int64_t through) {
    constexpr std::int64_t page = 1000;
    const std::int64_t left = player.unacknowledged_exempt;
    const bool are_all_exempt = left == player.last_sequence - player.settled();
    if (through == player.last_sequence || are_all_exempt)
        return std::min(left, player.last_sequence - through);

    // Whichever side of the cursor is shorter is counted.
    const auto count_exempt = [&](std::int64_t after, std::int64_t last) {
        std::int64_t count = 0;
        for (; count < left && after < last; after += page)
            count += std::ranges::count(
                ledger.tables.read_signals(player.key, after, std::min(after + page, last)), true,
                &StoredSignal::is_exempt);
        return count;
    };
    return player.last_sequence - through < through - player.settled()
               ? count_exempt(through, player.last_sequence)
               : left - count_exempt(player.settled(), through);
}

}  // namespace

PlayerLink find_link(const Ledger& ledger, std::string_view capability_hash) {
    auto capability = ledger.tables.find_capability(capability_hash);
    if (!capability && ledger.tables.endings().has(ledger.tenant_id(), capability_hash))
        throw ended_link_refusal();
    auto player = capability ? ledger.tables.find_player(capability->player) : std::nullopt;
    if (player && player->revoked && player->tenant_id == ledger.tenant_id()) throw ended_link_refusal();
    if (!player || !ledger.is_active(*player)) throw Refusal(problems::capability, {{"reason", "unknown"}});

    const std::int64_t ends_at_ms = link_end_ms(ledger.limits(), *capability);
    if (ledger.now_ms > ends_at_ms) {
        Refusal refusal = link_refusal("expired", "The link has expired, by the bridge's clock. Pair again.");
        refusal.details.set("expiredAt", ends_at_ms);
        throw Refusal(refusal);
    }
    return {std::move(*player), std::move(*capability), ends_at_ms};
}

std::int64_t link_end_ms(const config::Limits& limits, const Capability& capability) {
    const std::int64_t unused_end_ms = std::min(
        capability.expires_at_ms + std::max<std::int64_t>(0, limits.capability_ms - stored_life_ms_max),
        safe_integer_max);
    if (!capability.issued_at_ms) return unused_end_ms;
    return std::min(unused_end_ms, *capability.issued_at_ms + limits.capability_max_ms);
}

Capability renewed(const Ledger& ledger, Capability capability) {
    const std::int64_t life_ms = std::min(ledger.limits().capability_ms, stored_life_ms_max);
    capability.expires_at_ms = std::max(capability.expires_at_ms, ledger.now_ms + life_ms);
    return capability;
}

bool is_due_for_renewal(const Ledger& ledger, const Capability& capability) {
    return capability.expires_at_ms < ledger.now_ms;
}

bool has_live_link(const Ledger& ledger, const Player& player) {
    const auto is_live = [&](const Capability& capability) {
        return link_end_ms(ledger.limits(), capability) >= ledger.now_ms;
    };
    return ledger.is_active(player) &&
           std::ranges::any_of(ledger.tables.capabilities_of(player.key), is_live);
}

void acknowledge(const Ledger& ledger, PlayerLink link, std::optional<std::int64_t> through,
                 const std::set<std::int64_t>& declined) {
    Player& player = link.player;
    if (through) follow_acknowledgement(ledger, player, *through);
    if (!through || *through < 0 || *through > player.last_sequence) {
        throw Refusal(problems::shape, {{"message", "through: expected an integer from 0 to " +
                                                        std::to_string(player.last_sequence)}});
    }
    if (*through > player.acknowledged) {
        player.unacknowledged_exempt = exempt_left_after(ledger, player, *through);
        ledger.effects.acknowledged_signals += *through - player.acknowledged;
        player.acknowledged = *through;
        close_acknowledged(ledger, player, *through, declined);
    }
    ledger.tables.record_acknowledgement(player, renewed(ledger, std::move(link.capability)));
    ++ledger.effects.acknowledgements;
}

bool Acknowledge::add_footprint(std::string_view /*tenant_id*/, Footprint& footprint) const {
    footprint.capability_hashes.push_back(capability_hash);
    return true;
}

void end_link(const Ledger& ledger, const Capability& capability) {
    ledger.tables.erase_capability(capability.hash);
    ledger.tables.endings().add(ledger.tenant_id(), EndingTable::hash_of(capability));
    ledger.effects.ended_links.push_back({capability.player, capability.hash});
}

void unlink(const Ledger& ledger, const PlayerLink& link) {
    if (ledger.tables.capabilities_of(link.player.key).size() > 1) {
        end_link(ledger, link.capability);
    } else {
        revoke_player(ledger, link.player);
    }
    ledger.log("player.unlinked", {{"playerId", link.player.id}});
}

}  // namespace reality::bridge
