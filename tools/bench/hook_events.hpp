#pragma once

#include "reality/tools/bench/servers.hpp"
#include "reality/tools/bench/workloads.hpp"

namespace reality::bench {

/// Signed Standard Webhooks, each with a new id, an amount and a line of chat from one of 100,000 viewers.
class HookEvents : public SignalWorkload {
public:
    HookEvents(std::string connector, std::vector<Player>& players)
        : SignalWorkload(players), connector_(std::move(connector)) {}

    /// The rule that takes each of them.
    static JsonObject fitting_rule();
    /// The same with a value, and a cooldown for each viewer, which is over before their next turn.
    static JsonObject metered_rule();
    /// An entry of `connectors` that can check their signatures.
    static Json connector_entry(const BridgeSetup& setup, JsonArray rules);
    /// A hook answers 200 to an event that no rule takes. So this throws `Error` unless each gave a signal.
    void check_accepted(const Server& bridge, const BridgeSetup& setup) const;

    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    std::string connector_;
};

/// A source's requests of 500 events each, which `HookEvents::fitting_rule` takes.
class SourceEvents : public SignalWorkload {
public:
    static constexpr std::size_t per_request = 500;
    static constexpr const char* connector = "source";
    static Json connector_entry();

    SourceEvents(const BridgeSetup& setup, std::vector<Player>& players)
        : SignalWorkload(players), token_(setup.grant({std::string("--connector=") + connector})) {}

    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    std::string token_;
};

}  // namespace reality::bench
