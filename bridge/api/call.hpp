#pragma once

#include "reality/bridge/ledger/sequencing.hpp"
#include "reality/bridge/tenants/hosted_tenant.hpp"
#include "reality/net/message.hpp"

namespace reality::bridge {

using net::json_response;
using net::list_response;
using net::paged_response;
using net::Request;
using net::Response;
using net::Task;

class Service;

/// One request on its way through a route.
struct Call {
    Service& service;
    Runtime& runtime;
    HostedTenant& tenant;
    const Request& request;
    /// The variable part of the route's path.
    std::string_view argument;
    /// Whom rate limits count it against.
    std::string client;
    /// The configuration as the request found it.
    std::shared_ptr<Profile> profile = tenant.profile;
    Requester requester;

    // Set by `authenticate`, for the callers that have them.
    std::string capability_hash;
    /// Absent when it does not verify.
    std::optional<ConnectorToken> token;
    struct {
        const connectors::Connector* connector = nullptr;
        bool may_link = false;
    } source;
    PanelRights panel;

    const config::Settings& settings() const { return profile->settings; }
    const connectors::Connectors& connectors() const { return profile->connectors; }
    /// The one that the path names. Refuses a demo webhook, which has no rules.
    const connectors::Connector& named_connector() const;
    Metrics& metrics() const { return tenant.metrics; }
    std::int64_t now_ms() const { return runtime.loop.now_ms(); }

    template <typename Rule>
    auto read(Rule rule) const {
        return runtime.read(tenant, rule, requester);
    }

    template <typename Rule>
    auto write(Rule rule) const {
        return runtime.write(tenant, rule, requester);
    }

    /// Await it before reading a body that may hold many things to write. `cost` is that of a byte of it,
    /// against one of proposals.
    Lane::Entering enter_batch_lane(std::int64_t cost = 1) const {
        constexpr std::int64_t light_bytes_max = 4096;
        return runtime.batches.enter(
            std::ssize(request.body) > light_bytes_max ? cost * std::ssize(request.body) : 0);
    }

    /// These refuse a body that is too large, compressed or no JSON object. An empty one is `{}`.
    const std::string& raw_body() const;
    Json body(std::size_t depth_max = 32) const;
    /// A query parameter as a number from 0 to `most`. What is no number counts as 0.
    std::int64_t number(std::string_view parameter, std::int64_t most = safe_integer_max) const;
    /// `limit`, for one of the operator's lists.
    std::int64_t page_size() const;
    /// A query parameter without the spaces around it, unless that leaves nothing.
    std::optional<std::string> filter(std::string_view parameter) const;

    TokenContext token_context() const;
};

Refusal bad_cursor(std::string_view parameter);

/// What is no number, or is negative, counts as 0: a client with a garbled cursor starts again.
double lenient_number(std::string_view text, double most);

}  // namespace reality::bridge
