#include "reality/bridge/delivery/runtime.hpp"

namespace reality {

Task<Page> Runtime::fetch_page(Tenant& tenant, std::string capability_hash, std::int64_t after,
                               std::int64_t limit) {
    Page page = co_await read(tenant, [&](const Ledger& ledger) {
        return read_page(ledger, find_link(ledger, capability_hash), after, limit);
    });
    for (const std::int64_t sequence : page.lost) {
        log.warning("signal.quarantined",
                    {{"playerId", page.link.player.id}, {"sequence", sequence}, {"reason", "damaged"}});
    }
    co_return page;
}

}  // namespace reality
