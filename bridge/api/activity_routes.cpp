#include "reality/bridge/api/routes.hpp"
#include "reality/bridge/ledger/history.hpp"
#include "reality/codec/text/ascii.hpp"

// What became of events, proposals, reports and actions, in one list.
namespace reality::bridge {
namespace {

std::string_view advice_on(EventOutcome outcome) {
    using enum EventOutcome;
    switch (outcome) {
        case accepted: return "Stored for the player. Their timeline shows whether the game has saved it.";
        case broadcast: return "Queued for every player with a live link.";
        case scheduled: return "Put in the schedule. A later row says when it went out, or was cancelled.";
        case duplicate: return "This had been received before, so nothing was sent again.";
        case linked: return "The sender gave a valid code, and is now linked to this player.";
        case unlinked: return "The sender asked to be unlinked from this player.";
        case replied: return "A rule answered the sender, and sends no signal.";
        case link_code: return "The sender asked for a link code, and was given one.";
        case counted: return "The event counts toward a goal or a vote, which has not fired yet.";
        case too_early: return "The player has not yet had all that the rule's after names.";
        case exhausted: return "The rule's limit has been reached.";
        case cooling: return "The rule's cooldown has not passed.";
        case not_connected: return "The rule acts only while the player's game is listening.";
        case no_rule:
            return "No rule fits this event. Try a sample against the connector's rules to see why.";
        case not_linked:
            return "The sender is linked to no player. They must first send the code that their game shows.";
        case unknown_player: return "The player is unknown or revoked. Check the id or name that was given.";
        case backlog_full:
            return "Too many signals are waiting. The game must connect and save, or the schedule must "
                   "drain.";
        case claimed: return "Another player has already used this, and only one may.";
        case wrong_code: return "The code is unknown, used or expired. The game can show a new one.";
        case throttled: return "The sender gave too many wrong codes, and must wait a few minutes.";
        case unverified:
            return "Ending or moving a link, and rejoin, need a mail that passed the mail server's checks.";
        case bad_signature: return "The signature does not match. Check that both ends have the same secret.";
        case stale: return "The timestamp is too far from the bridge's clock. Check both clocks.";
        case too_large:
            return "The body is over limits.hookBytes or mailBytes. Raise that, or have less sent.";
        case unreadable:
            return "The body is not in the expected form. The answer to its sender names the fault.";
        case ignored:
            return "The request arrived, but holds no event. The kind says what it was, such as a ping.";
        case rejected: return "The source got this input and made no event of it. The kind says why.";
    }
    return {};
}

std::string_view advice_on_other(std::string_view outcome) {
    using namespace history_outcomes;
    if (outcome == released) return "Its time came, and it went out.";
    if (outcome == cancelled)
        return "It was taken off the schedule, and will not be sent. The kind says why.";
    if (outcome == reported) return "The game has saved this, and told the bridge.";
    if (outcome == report_refused) return "The game sent a report that was not taken. The kind says why.";
    if (outcome == action_done) return "The connector has carried out this action.";
    if (outcome == action_delayed) return "This try failed, and another will follow. The kind says why.";
    if (outcome == action_failed) return "The action was given up. The actions command can retry it.";
    return outcome == no_recipient ? "The player has no sender whose address this connector knows." : "";
}

Json activity_json(char origin, const HistoryEntry& event, std::string_view reason = {}) {
    if (const auto outcome = outcome_from_code(event.outcome)) reason = advice_on(*outcome);
    if (reason.empty()) reason = advice_on_other(event.outcome);
    JsonObject json{{"key", origin + std::to_string(event.number) + "-" + std::to_string(event.at_ms)},
                    {"at", event.at_ms},
                    {"connector", event.connector},
                    {"kind", event.kind},
                    {"outcome", event.outcome},
                    {"reason", reason}};
    json.set_present("signal", event.signal);
    json.set_present("playerId", event.player_id);
    return json;
}

/// Where a page begins in the store's history, and in memory.
struct ActivityCursor {
    std::int64_t stored = safe_integer_max;
    std::int64_t recent = safe_integer_max;

    std::string text() const { return std::to_string(stored) + "-" + std::to_string(recent); }
};

ActivityCursor read_activity_cursor(const std::string& text) {
    if (text.empty()) return {};
    const auto parts = split(text, '-');
    const ActivityCursor cursor{static_cast<std::int64_t>(lenient_number(parts.front(), safe_integer_max)),
                                static_cast<std::int64_t>(lenient_number(parts.back(), safe_integer_max))};
    if (cursor.text() != text) throw bad_cursor("before");
    return cursor;
}

struct ActivityPage {
    JsonArray events;
    std::optional<std::string> next;
};

ActivityPage merged_activity(const std::vector<HistoryEntry>& stored,
                             const std::vector<RecentProposals::Entry>& recent, ActivityCursor cursor,
                             std::int64_t limit) {
    JsonArray events;
    auto old = stored.begin();
    auto fresh = recent.begin();
    while (old != stored.end() || fresh != recent.end()) {
        if (std::ssize(events) == limit) return {std::move(events), cursor.text()};
        if (fresh == recent.end() || (old != stored.end() && old->at_ms > fresh->event.at_ms)) {
            events.push_back(activity_json('h', *old));
            cursor.stored = (old++)->number;
        } else {
            events.push_back(activity_json('m', fresh->event, fresh->reason));
            cursor.recent = (fresh++)->event.number;
        }
    }
    return {std::move(events)};
}

void add_names(const Ledger& ledger, JsonArray& events) {
    std::map<std::string, std::optional<Player>> players;
    for (Json& event : events) {
        if (!event.find("playerId")) continue;
        const auto [known, is_new] = players.try_emplace(event["playerId"].as_string());
        if (is_new) known->second = ledger.tables.find_player(ledger.tenant_id(), known->first);
        if (known->second) event.as_object().set_present("name", known->second->name);
    }
}

Task<Response> get_activity(const Call& call) {
    const std::int64_t limit = call.page_size();
    const ActivityCursor cursor = read_activity_cursor(call.request.parameter("before"));
    HistoryQuery query{.connector = call.filter("connector"),
                       .before = cursor.stored,
                       .limit = limit + 1,
                       .signal = call.filter("signal"),
                       .outcome = call.filter("outcome"),
                       .player_id = call.filter("player")};
    if (const auto prefix = call.filter("q")) query.player_prefix = to_lower(*prefix);
    std::vector<std::string> named;
    const auto stored = co_await call.read([&](const Ledger& ledger) {
        if (const auto player = query.player_id ? ledger.player_called(*query.player_id) : std::nullopt)
            query.player_id = player->id;
        if (query.player_prefix)
            named = ledger.tables.listings().ids_by_name(
                ledger.tenant_id(), {*query.player_prefix, "", RecentProposals::entries_max});
        return ledger.tables.history(ledger.tenant_id()).read(query);
    });
    query.before = cursor.recent;
    ActivityPage page = merged_activity(stored, call.tenant.recent.read(query, named), cursor, limit);
    co_await call.read([&](const Ledger& ledger) { add_names(ledger, page.events); });
    co_return paged_response("events", std::move(page.events), page.next);
}

}  // namespace

Routes activity_routes() {
    return {{"GET", "/v1/admin/activity", Caller::the_operator, get_activity}};
}

}  // namespace reality::bridge
