#pragma once

#include "reality/bridge/core/log.hpp"
#include "reality/bridge/core/task.hpp"
#include "reality/bridge/delivery/hub.hpp"
#include "reality/bridge/store/store.hpp"
#include "reality/bridge/supervision/supervisor.hpp"

namespace reality {

/// What the tenants of one daemon share.
struct Runtime {
    Loop& loop;
    Store& store;
    Log& log;
    Supervisor& supervisor;
    Entropy entropy = random_bytes;
    Hub hub;

    /// Awaiting these runs a rule on the tenant's ledger, and gives its result. See `Store`.
    template <typename Rule>
    auto read(Tenant& tenant, Rule rule) {
        return store.read(on_ledger(tenant, rule));
    }

    template <typename Rule>
    auto write(Tenant& tenant, Rule rule) {
        return store.write(on_ledger(tenant, rule));
    }

    /// Checks the capability and reads what follows `after`.
    Task<Page> fetch_page(Tenant& tenant, std::string capability_hash, std::int64_t after,
                          std::int64_t limit);

private:
    template <typename Rule>
    auto on_ledger(Tenant& tenant, Rule rule) {
        return [this, &tenant, rule, now_ms = loop.now_ms()](Tables& tables) {
            return rule(Ledger{tables, tenant, now_ms, entropy});
        };
    }
};

}  // namespace reality
