#pragma once

#include "reality/bridge/api/site.hpp"

namespace reality {

class Service;

/// Keeps this instance in step with the others on a shared store: passes their commits on to its streams,
/// counts what they have used, agrees on settings, and leads the tenants that nobody else does.
class FellowInstances {
public:
    /// The longest that anything takes to cross, when its notice is lost.
    static constexpr std::int64_t reading_interval_ms = 500;

    FellowInstances(Service& service, Runtime& runtime);

    /// Looks at the lead and the settings now.
    void review();
    void stop() { timer_.reset(); }

private:
    struct Standing {
        Site* site = nullptr;
        std::shared_ptr<Profile> profile;
        bool leads = false;
        std::optional<SharedSettings> stored;
    };

    Detached keep_up();
    Task<bool> read_once(bool is_review);
    void pass_on(const News& news);
    /// True when the store lacks this site's settings.
    bool settle_settings(const Standing& standing);

    Service& service_;
    Runtime& runtime_;
    std::unique_ptr<Timer> timer_;
    bool is_reading_ = false;
    bool should_read_ = false;
    bool should_review_ = false;
    std::map<const Site*, std::string> last_complaints_;
};

}  // namespace reality
