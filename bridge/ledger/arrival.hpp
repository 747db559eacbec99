#pragma once

#include "reality/connectors/settings/connector.hpp"

namespace reality::bridge {

/// An event and the rules that it fits, which takes no store and so is worked out on the loop.
struct Arrival {
    Arrival(const connectors::Connector& from, Event happened, bool may_link = true)
        : connector(&from),
          event(std::move(happened)),
          link(may_link ? from.link_request(event) : connectors::LinkRequest()),
          rules(from.index.fitting(from.rules, event)) {}

    /// The id, unless the provider may report the same thing under another.
    const std::string& occurrence() const { return event.occurrence.empty() ? event.id : event.occurrence; }
    bool is_on_account() const { return connector->connects_accounts() && !event.account.empty(); }
    bool has_receipt() const { return is_on_account() && !event.receipt.is_null(); }

    const connectors::Connector* connector;
    Event event;
    connectors::LinkRequest link;
    /// Whether a value has `changed` is still to be seen.
    std::vector<const connectors::Rule*> rules;
};

}  // namespace reality::bridge
