#include "reality/bridge/ledger/recent_proposals.hpp"

#include <algorithm>

#include "reality/bridge/core/problem.hpp"
#include "reality/connectors/rules/event.hpp"

namespace reality::bridge {
namespace {

// Reuses the slot's memory, so that a proposal allocates nothing here.
void assign_unless_empty(std::optional<std::string>& slot, std::string_view text) {
    if (text.empty()) {
        slot.reset();
    } else {
        slot = text;
    }
}

std::optional<EventOutcome> outcome_like(const Problem& problem) {
    const auto is = [&](const Problem& other) { return problem.message == other.message; };
    if (is(problems::unknown_player)) return EventOutcome::unknown_player;
    if (is(problems::signature)) return EventOutcome::bad_signature;
    if (is(problems::pending)) return EventOutcome::backlog_full;
    if (is(problems::shape)) return EventOutcome::unreadable;
    return std::nullopt;
}

bool passes_filters(const HistoryEntry& event, const HistoryQuery& query,
                    std::span<const std::string> named) {
    const std::string id = event.player_id.value_or("");
    return (!query.player_prefix || id.starts_with(*query.player_prefix) ||
            std::ranges::binary_search(named, id)) &&
           (!query.connector || event.connector == query.connector) &&
           (!query.signal || event.signal == query.signal) &&
           (!query.outcome || event.outcome == query.outcome) &&
           (!query.player_id || event.player_id == query.player_id);
}

}  // namespace

void RecentProposals::add(std::int64_t now_ms, const Proposer& proposer, std::string_view outcome,
                          std::string_view signal, std::string_view player_id) {
    if (++last_number_ <= entries_max) ring_.emplace_back();
    Entry& entry = ring_[slot(last_number_)];
    entry.reason = {};
    entry.event.number = last_number_;
    entry.event.at_ms = now_ms;
    entry.event.connector = proposer.connector;
    entry.event.kind = proposer.kind;
    entry.event.outcome = outcome;
    assign_unless_empty(entry.event.signal, signal);
    assign_unless_empty(entry.event.player_id, player_id);
}

void RecentProposals::add_refusal(std::int64_t now_ms, const Proposer& proposer, const Problem& problem,
                                  bool is_stranger, std::string_view signal, std::string_view player_id) {
    if (is_stranger) {
        const std::int64_t minute = now_ms / 60'000;
        if (minute != strangers_minute_) strangers_ = 0;
        strangers_minute_ = minute;
        if (++strangers_ > strangers_per_minute_max) return;
    }
    const auto outcome = outcome_like(problem);
    add(now_ms, proposer, outcome ? outcome_code(*outcome) : "refused", signal, player_id);
    if (!outcome) ring_[slot(last_number_)].reason = problem.message;
}

void RecentProposals::forget_player(std::string_view player_id) {
    for (Entry& entry : ring_) {
        if (entry.event.player_id == player_id) entry = {};
    }
}

std::vector<RecentProposals::Entry> RecentProposals::read(
    const HistoryQuery& query, std::span<const std::string> ids_with_prefixed_name) const {
    std::vector<Entry> found;
    const std::int64_t oldest = last_number_ - std::ssize(ring_) + 1;
    for (std::int64_t number = std::min(last_number_, query.before - 1);
         number >= oldest && std::ssize(found) < query.limit; --number) {
        const Entry& entry = ring_[slot(number)];
        if (entry.event.number == number && passes_filters(entry.event, query, ids_with_prefixed_name))
            found.push_back(entry);
    }
    return found;
}

}  // namespace reality::bridge
