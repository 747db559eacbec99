#pragma once

#include "reality/connectors/rules/link_request.hpp"
#include "reality/connectors/rules/where.hpp"
#include "reality/transport/wire/manifest.hpp"

// What a rule says. matching.hpp holds it against an event, and decision.hpp against its state.
namespace reality::connectors {

/// Who shares a rule's state.
enum class Per { player, sender, everyone };

struct RuleLimit {
    std::int64_t count = 1;
    Per per = Per::player;
    bool is_once_for_each_sender = false;
};

struct Cooldown {
    std::int64_t ms = 0;
    Per per = Per::player;
};

struct Goal {
    double reach = 1;
    Per per = Per::player;
    /// A pointer. Without it each event adds 1.
    std::optional<std::string> sum;
    /// `sender`, or a pointer.
    std::optional<std::string> distinct;
    std::optional<std::int64_t> within_ms;
};

struct Vote {
    std::string name;
    std::int64_t ms = 0;
    Per per = Per::player;

    bool operator==(const Vote&) const = default;
};

/// Where one of a signal's values comes from.
struct ValueSource {
    ValueDeclaration declared;
    /// Without it, the value is `literal`, or else its default.
    std::optional<std::string> pointer;
    double divisor = 1;
    Json literal;
};

/// Turns the events that fit it into one declared signal, a reply, or both.
struct Rule {
    enum class Recipient { sender, everyone, player, pointer, linked };

    // The conditions. Each that is given must hold.
    std::optional<std::string> kind;
    /// Folded; see `fold_words`. An entry of several words is a phrase.
    std::vector<std::string> words;
    /// Folded.
    std::vector<std::string> equals;
    /// As `command_word` gives it.
    std::optional<std::string> command;
    std::vector<Comparison> where;
    /// A pointer.
    std::optional<std::string> changed;

    // The state, which is kept under the id.
    std::string id;
    std::vector<std::string> after;
    std::optional<RuleLimit> limit;
    std::optional<Cooldown> cooldown;
    std::optional<Goal> goal;
    std::optional<Vote> vote;

    /// The player's name or id, or the pointer to it or to a sender of theirs.
    std::string player;
    Recipient recipient = Recipient::sender;
    /// It has no `to`, so an event on a connected account goes to that account's player.
    bool has_default_recipient = true;
    bool needs_connection = false;

    /// Empty when the rule only replies.
    std::string signal;
    std::string source;
    std::vector<ValueSource> values;
    std::int64_t delay_ms = 0;
    std::optional<std::int64_t> ttl_ms;
    bool retains = false;
    /// See `fill_in`.
    std::string reply;
    /// Later rules act on the event too.
    bool continues = false;

    bool keeps_state() const { return limit || cooldown || goal || vote; }
    /// False for one that only replies, and so can answer a stranger.
    bool needs_player() const;
    bool reads_text() const { return !words.empty() || !equals.empty() || command; }
    bool only_replies_to_any_text() const { return signal.empty() && !reads_text(); }
};

/// Throws `Error` naming the rule and the member.
std::vector<Rule> read_rules(const Field& field, const Manifest& manifest);

/// Parts of a rule, for those that are written in another form.
void read_rule_signal(const Field& signal, const Manifest& manifest, Rule& rule);
std::vector<std::string> read_rule_words(const Field& words);

/// A connector's `replies`.
std::map<EventOutcome, std::string> read_replies(const Field& field);

/// What a `player`, `pointer` or `linked` rule names; empty when the event has nothing there.
std::string named_recipient(const Rule& rule, const Event& event);

/// The values of the rule's signal, each as near to what the event says as its declaration allows.
JsonObject values_for(const Rule& rule, const Event& event);

}  // namespace reality::connectors
