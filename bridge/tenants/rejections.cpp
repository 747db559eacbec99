#include "reality/bridge/tenants/rejections.hpp"

#include "reality/bridge/ledger/footprints.hpp"
#include "reality/bridge/ledger/history.hpp"
#include "reality/connectors/kit/contract/contract.hpp"

namespace reality::bridge {

net::Detached record_rejection(Runtime& runtime, HostedTenant& tenant, std::string connector,
                               std::string reason) {
    const std::int64_t now_ms = runtime.loop.now_ms();
    tenant.metrics.count_event(connector, outcome_code(EventOutcome::rejected), now_ms);
    if (!tenant.failures.take("rejected by " + connector, now_ms)) co_return;
    const std::string kind = connectors::printable(reason, event_kind_length_max);
    try {
        co_await runtime.write(tenant, touching_nothing([&](const Ledger& ledger) {
                                   const auto found = ledger.profile.connectors.find(connector);
                                   if (found != ledger.profile.connectors.end())
                                       record_outcome(ledger, found->first, kind, {EventOutcome::rejected});
                               }));
    } catch (const std::exception& error) {
        runtime.note_store_failure(error.what());
    }
}

}  // namespace reality::bridge
