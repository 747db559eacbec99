#pragma once

#include "reality/bridge/ledger/footprints.hpp"
#include "reality/bridge/ledger/senders.hpp"

// What every connector shares: deduplication, then a request about linking or the rules, then the reply.
namespace reality::bridge {

/// Never refuses: whatever becomes of the event enters the history. Of several rules' rulings it gives the
/// one that did most, with the replies of all. Only an event that was handled is remembered, so another may
/// be sent again once its rule or link is there. After `backlog_full` the caller must have it sent again.
Ruling take_event(const Ledger& ledger, const Arrival& arrival);
/// `take_event`, with its footprint.
struct TakeEvent {
    const Arrival& arrival;

    Ruling operator()(const Ledger& ledger) const { return take_event(ledger, arrival); }
    bool add_footprint(std::string_view tenant_id, Footprint& footprint) const {
        return add_event(footprint, tenant_id, arrival);
    }
    void look_ahead(const Ledger& ledger, Lookups& lookups) const {
        add_lookups_of_event(ledger, arrival, lookups);
    }
};

/// Says that the event has been handled.
std::string mark_of_event(const Ledger& ledger, const Arrival& arrival);

Ruling take_unreadable_event(const Ledger& ledger, const connectors::Connector& connector,
                             std::string_view why);

}  // namespace reality::bridge
