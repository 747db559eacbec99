#pragma once

#include "reality/codec/json/field.hpp"

namespace reality {

inline constexpr std::size_t event_id_length_max = 1024;
inline constexpr std::size_t event_kind_length_max = 128;
inline constexpr std::size_t event_sender_length_max = 512;
inline constexpr std::size_t event_parts_max = 2;
inline constexpr std::size_t reply_to_bytes_max = 8192;
inline constexpr std::size_t receipt_bytes_max = 1024;
inline constexpr std::size_t claim_aliases_max = 8;
inline constexpr std::size_t event_depth_max = 64;
inline constexpr std::size_t events_per_request_max = 500;
inline constexpr std::int64_t link_days_max = 36'500;

/// Something that happened outside. Rules read it; only a keyed hash of `sender` and a hash of `id` are kept.
struct Event {
    /// The same each time the source delivers this event, and unique within its connector.
    std::string id;
    std::string kind;
    /// Who did it, as a stable id compared exactly. Empty when nobody did.
    std::string sender;
    /// The sender's own words.
    std::string text;
    Json data;

    /// Read in place of `text` for a code or `unlink`: a mail's subject. Empty when the event is no such
    /// request.
    std::optional<std::string> link;
    /// `link` was written for an earlier message, so the rules get the event if its code does not work.
    bool is_link_inherited = false;
    /// How long a link that this event makes lasts, in place of what its connector says.
    std::optional<std::int64_t> link_ms;
    /// The id of the player whom the source itself has identified. It stands in for the sender's link.
    std::string player;
    /// Something that only one player may use, such as a badge. The first one to get a signal keeps it.
    std::string claim;
    /// Other names of what `claim` names. With any, it gives one signal in all, even to its holder.
    std::vector<std::string> claim_aliases;
    /// Anyone could have named this sender, as in a mail that no server checked. Such an event cannot end or
    /// move the sender's link, nor add a device to their player.
    bool is_unverified = false;
    /// Only the sender sees the answer, so it may hold a link code.
    bool is_private = false;
    /// Pieces of `text` that `equals` also takes as the whole: a mail's subject, and its own words.
    std::vector<std::string> parts;
    /// What the source needs to answer later, such as an address and a thread. With it, the reply comes back
    /// as an action, and the bridge may keep `sender` to write to. Null when the sender must not be written
    /// to.
    Json reply_to;
    /// The connected account to which it happened, such as a channel. Its player is the default recipient.
    std::string account;
    /// What the source needs to fulfil or refund what the sender paid. It comes back in an action.
    Json receipt;

    /// For a provider that leaves part of its request unsigned: something that is signed and used once.
    /// An event that differs from the first one seen with it is a replay.
    std::string nonce;
    /// For a provider that may report one thing under several ids: what those events have in common. Each
    /// meets the rules, but together they give a recipient one signal, and change a link once.
    std::string occurrence;
};

/// Reads the members that docs/connectors.md lists. Only `id` is required. An `id` or `sender` may be an
/// integer, and null stands for absent. Throws `Error` naming the member.
Event read_event(const Field& field);
Json event_json(const Event& event);

/// What became of an event, or of a request that never gave one.
enum class EventOutcome {
    accepted,
    broadcast,
    scheduled,
    duplicate,
    linked,
    unlinked,
    replied,
    link_code,
    counted,
    no_rule,
    too_early,
    exhausted,
    cooling,
    not_connected,
    not_linked,
    unknown_player,
    backlog_full,
    claimed,
    wrong_code,
    throttled,
    unverified,
    bad_signature,
    stale,
    too_large,
    unreadable,
    /// An authentic request that holds no event, such as a provider's ping.
    ignored,
    /// Input that a source could make no event of.
    rejected,
};

/// The API's spelling, such as `no-rule`.
std::string_view outcome_code(EventOutcome outcome);
std::optional<EventOutcome> outcome_from_code(std::string_view code);
/// A short sentence that the sender may be shown. It repeats nothing that they wrote.
std::string_view outcome_sentence(EventOutcome outcome);

/// What the bridge has to say to the sender of an event.
struct Answer {
    EventOutcome outcome = EventOutcome::no_rule;
    /// The operator's own text, or a link code. An empty one is silence.
    std::optional<std::string> reply;

    std::string message() const { return reply.value_or(std::string(outcome_sentence(outcome))); }
};

}  // namespace reality
