#pragma once

#include "reality/config/settings/directory.hpp"
#include "reality/connectors/providers/hook.hpp"
#include "reality/connectors/rules/matching.hpp"
#include "reality/connectors/settings/actions.hpp"
#include "reality/connectors/settings/twitch.hpp"

namespace reality::connectors {

/// Who may connect an outside account. Each includes those before it, and `anyone` pairs by doing so.
enum class WhoConnects { the_operator, players, anyone };

/// One entry of `connectors` in config.json, or the `webhook` of an action.
struct Connector {
    std::string name;
    std::string type;
    std::vector<Rule> rules;
    /// How many of them stand in the entry. The rest come from the manifest.
    std::size_t written_rules = 0;
    RuleIndex index;
    /// The pointers that its rules give as `changed`.
    std::set<std::string> watched_pointers;
    /// By outcome, what its senders are told in place of the usual. An empty text is silence.
    std::map<EventOutcome, std::string> replies;
    /// Only events for which these hold may link a sender.
    std::vector<Comparison> link_if;
    /// How long a sender's link lasts, when not for good.
    std::optional<std::int64_t> link_ms;

    /// Those that it carries out.
    std::vector<ActionRule> actions;

    /// For a source with connected accounts: what it is to do on each. It asks for this as it runs.
    Json plan;
    WhoConnects who_connects = WhoConnects::the_operator;

    /// Set for a hook, which runs in the daemon. Otherwise this is a source.
    const Provider* provider = nullptr;
    HookSettings hook;

    /// What an `exec` or `program` source runs.
    std::vector<std::string> command;
    /// The source runs elsewhere, so the daemon does not start it.
    bool remote = false;
    /// The entry without its rules and replies, for the source to read. `"actions": true` says that it has
    /// some.
    Json entry;
    /// What keeps it or one of its rules from ever working, naming the key. `check` fails for these, but the
    /// daemon only warns, so that the other connectors run.
    std::vector<std::string> mistakes;
    /// What is probably not meant.
    std::vector<std::string> warnings;

    /// Nothing that would link the sender, unless `linkIf` allows it.
    LinkRequest link_request(const Event& event) const;
    /// It may be asked to send a reply, as an action.
    bool takes_replies() const {
        return type == "email" || type == "exec" || type == "program" || connects_accounts();
    }
    /// Its events happen on accounts that someone has connected, and it answers in their chat.
    bool connects_accounts() const { return type == twitch_live_type; }
    /// Its actions go to a player's senders, whose addresses are therefore kept.
    bool writes_to_senders() const { return type == "email" && !actions.empty(); }
    /// The member of config.json that holds `entry`.
    std::string place() const { return entry_place(type, name); }
};

using Connectors = std::map<std::string, Connector, std::less<>>;

/// `rules_only` leaves secrets unread and programs unlooked for: a shell need not have the daemon's
/// environment.
enum class Needs { everything, rules_only };

/// Checks every entry. Throws `Error` naming config.json, the key and the cause.
Connectors read_connectors(const config::Directory& directory, const config::Settings& settings,
                           Needs needs = Needs::everything);

/// Every `type`: the providers, then the sources.
std::vector<std::string_view> connector_types();

/// The path at which the daemon takes a connector's events, from the root of its URL.
std::string connector_path(const Connector& connector);

}  // namespace reality::connectors
