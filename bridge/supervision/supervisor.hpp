#pragma once

#include <list>

#include "reality/bridge/core/log.hpp"
#include "reality/platform/confinement/hidden_path.hpp"

namespace reality::bridge {

/// In a bridge's directory. Each source has a folder in it, with its token.
inline constexpr std::string_view source_tokens_name = ".run";

/// A source that the daemon runs as its child.
struct SourceProgram {
    std::string tenant_id;
    /// The connector's name.
    std::string name;
    /// The program and its arguments. No shell reads them.
    std::vector<std::string> command;
    /// The bridge's directory, in which it runs.
    std::string directory;
    /// Its entry in config.json, without the rules.
    Json entry;
    /// Where it reaches the daemon, and the `Host` that chooses its tenant, if any.
    std::string bridge_url;
    std::string host;
    /// A token for this connector alone, valid until the given time. Called on the loop.
    std::function<std::string(std::int64_t expires_at_ms)> mint_token;
    /// What it inherits, as `NAME=value`.
    std::vector<std::string> environment;
    /// What it is kept from, where the kernel can.
    std::vector<process::HiddenPath> hidden;
    /// Gets the reason for each input that it made no event of. Called on the loop.
    std::function<void(std::string reason)> on_rejected;
};

struct SupervisionTimes {
    /// The pause before a restart doubles from the first to the last. A run as long as the last resets it.
    std::int64_t first_pause_ms = 500;
    std::int64_t last_pause_ms = 60'000;
    /// A token is renewed once a quarter of this has passed.
    std::int64_t token_life_ms = 3'600'000;
};

struct SourceHealth {
    /// `starting`, `running`, `failing` (it runs, and says that it cannot work), `restarting` or `stopped`.
    std::string_view state;
    std::int64_t restarts = 0;
    /// Inputs that it reported as unusable.
    std::int64_t rejected_inputs = 0;
    /// Why it last failed or ended, and when.
    std::string last_error;
    std::int64_t last_error_at_ms = 0;
};

class Supervised;

/// Keeps sources running, and folds their logs and health into the daemon's. They end with the daemon,
/// even when it is killed. For the loop's thread only.
class Supervisor {
public:
    Supervisor(net::Loop& loop, Log& log, SupervisionTimes times = {});
    /// Kills whatever still runs.
    ~Supervisor();

    void start(SourceProgram program);
    /// Makes these the tenant's sources. One that is unchanged runs on. One that has changed, or that
    /// holds what is now a secret, starts again.
    void run_only(std::string_view tenant_id, std::vector<SourceProgram> programs);
    /// Nothing for a source that was never started here.
    std::optional<SourceHealth> health(std::string_view tenant_id, std::string_view name) const;

    /// The health of each of the tenant's sources, by name, as the API gives it.
    JsonObject describe(std::string_view tenant_id) const;

    /// Asks every source to finish, and restarts none. Those that take more than 3 seconds are killed.
    void stop();
    /// True when no source is running.
    bool is_stopped() const;

private:
    net::Loop& loop_;
    Log& log_;
    SupervisionTimes times_;
    std::list<Supervised> sources_;
    bool stopping_ = false;
};

}  // namespace reality::bridge
