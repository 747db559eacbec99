#pragma once

#include <list>

#include "reality/bridge/api/call.hpp"
#include "reality/bridge/core/address.hpp"

namespace reality {

struct ServiceOptions {
    TrustedProxies proxies;
    /// Lets `X-Web-Scumm-Tenant` choose the tenant.
    bool tenant_header = false;
};

/// The bridge's HTTP API: what every request goes through, and the health routes.
class Service final : public Handler {
public:
    Service(Runtime& runtime, const std::vector<TenantSetup>& tenants, ServiceOptions options);

    /// Has the supervisor run every source that is not remote. `runner` is the path of `reality-connector`.
    void start_sources(const std::string& bridge_url, const std::string& runner);
    /// Ends the streams, and leaves what is scheduled for the next start.
    void close();

    std::size_t body_bytes_max(const Request& head) override;
    Task<Response> handle(const Request& request) override;

private:
    Site* site_for(const Request& request);
    Task<Response> dispatch(const Request& request);
    Task<Response> health(bool detailed);
    Json health_details() const;
    void add_cors_headers(const Request& request, Response& response) const;
    void note_store_failure(const StorageError& error);

    Runtime& runtime_;
    ServiceOptions options_;
    std::list<Site> sites_;
    /// Set by a failure of the store, until a write is seen to work again.
    std::optional<std::int64_t> store_failure_logged_at_ms_;
};

}  // namespace reality
