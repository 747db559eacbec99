#include "reality/bridge/delivery/runtime.hpp"

#include "reality/bridge/ledger/upkeep.hpp"

namespace reality {

Task<Page> Runtime::fetch_page(Tenant& tenant, std::string capability_hash, std::int64_t after,
                               std::int64_t limit) {
    const auto read_unless_behind = [&](const Ledger& ledger) {
        PlayerLink link = find_link(ledger, capability_hash);
        if (needs_padding(link.player, after)) return Page{.link = std::move(link)};
        return read_page(ledger, std::move(link), after, limit);
    };
    Page page = co_await read(tenant, read_unless_behind, link_forecast(capability_hash));
    // The game is ahead of a restored store, which must catch up with it.
    if (after > page.link.player.last_sequence) {
        page = co_await write(tenant, [&](const Ledger& ledger) {
            PlayerLink link = find_link(ledger, capability_hash);
            link.player = pad_restored(ledger, link.player, after);
            return read_page(ledger, std::move(link), after, limit);
        });
        hub.publish(page.link.player.key, {.sequence = page.link.player.last_sequence});
    }
    for (const std::int64_t sequence : page.lost) {
        log.warning("signal.quarantined",
                    {{"playerId", page.link.player.id}, {"sequence", sequence}, {"reason", "damaged"}});
    }
    co_return page;
}

}  // namespace reality
