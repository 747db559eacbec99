#pragma once

#include "reality/config/settings/directory.hpp"
#include "reality/connectors/rules/placeholders.hpp"

// `actions` in config.json: what the bridge has done outside when something happens in a game.
namespace reality::connectors {

struct Connector;

/// The type of the connector that is made for the actions that share a `webhook`.
inline constexpr std::string_view webhook_target_type = "webhook";

/// The member of config.json that holds the options of a connector of that type and name.
inline std::string entry_place(std::string_view type, const std::string& name) {
    return type == webhook_target_type ? "actions." + name + ".webhook" : "connectors." + name;
}

enum class Cause { report, accepted, saved, declined, expired };

std::string_view cause_name(Cause cause);

/// What becomes of what a sender paid for an event, as `do.redemption` spells it.
namespace verdicts {
inline constexpr std::string_view fulfil = "fulfil";
inline constexpr std::string_view refund = "refund";
}  // namespace verdicts

/// Also that of a reply. A lock that opens late, or a late word in chat, is worse than none.
std::int64_t default_action_ttl_ms(std::string_view connector_type);

struct ActionRule {
    std::string name;
    Cause cause = Cause::report;
    /// The report or signal.
    std::string subject;
    /// The connector that carries it out.
    std::string target;
    /// Its `do`, or null.
    Json deed;
    std::int64_t ttl_ms = 0;
};

/// Gives each action to its connector, and adds one for each webhook. Throws `Error` naming the member.
void add_actions(std::map<std::string, Connector, std::less<>>& connectors, const config::Settings& settings);

/// The `do` with its placeholders filled in, so that no value changes the structure around it.
Json fill_in_deed(const Json& deed, std::string_view connector_type, const Placeholders& known);

}  // namespace reality::connectors
