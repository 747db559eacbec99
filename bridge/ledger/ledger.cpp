#include "reality/bridge/ledger/ledger.hpp"

#include <algorithm>

#include "reality/codec/text/encoding.hpp"

namespace reality {

std::string Ledger::new_id(std::string_view prefix) const {
    return std::string(prefix) + to_hex(entropy(8));
}

Player Ledger::known_player(std::string_view id) const {
    auto player = tables.find_player(tenant_id(), id);
    if (!player) throw Refusal(problems::unknown_player);
    return std::move(*player);
}

Player Ledger::active_player(std::string_view id) const {
    Player player = known_player(id);
    if (!is_active(player)) throw Refusal(problems::unknown_player);
    return player;
}

bool Ledger::is_active(const Player& player) const {
    return !player.revoked && player.tenant_id == tenant_id() &&
           player.game_id == tenant.settings.manifest.game_id;
}

bool Ledger::is_revoked(const std::vector<std::string>& revocation_ids) const {
    return std::ranges::any_of(
        revocation_ids, [&](const std::string& id) { return tables.is_token_revoked(tenant_id(), id); });
}

}  // namespace reality
