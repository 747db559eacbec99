#pragma once

#include <functional>

#include "reality/tools/bench/hook_events.hpp"
#include "reality/tools/bench/report.hpp"

namespace reality::bench {

/// How long a webhook and `/readyz` wait while something heavy runs. Each is sent on a fixed schedule.
class Bystanders {
public:
    /// The hook's connector must have `HookEvents::fitting_rule`.
    Bystanders(const std::string& connector, std::vector<Player>& players) : hooks_(connector, players) {}

    /// Adds a round to the load of that name. Returns how many seconds the load took.
    double watch(const std::string& name, const Server& bridge, const std::function<void()>& load);
    void report(bool is_full_size) const;

private:
    struct Watched {
        std::string name;
        std::vector<double> load_s;
        std::vector<double> hook_p99_ms;
        std::vector<double> ready_p99_ms;
        double longest_ms = 0;
    };

    HookEvents hooks_;
    std::vector<Watched> watched_;
};

}  // namespace reality::bench
