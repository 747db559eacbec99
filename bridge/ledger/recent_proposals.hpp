#pragma once

#include "reality/bridge/core/problem.hpp"
#include "reality/bridge/store/history_table.hpp"

namespace reality::bridge {

/// Who made a proposal, as the operator's list of activity names them.
struct Proposer {
    std::string_view connector;
    /// `proposal`, `webhook` or `send`.
    std::string_view kind;
    /// What it gets accepted enters the store's history, and so outlasts a restart.
    bool is_recorded = true;
};

/// What became of the latest proposals that the history lacks. It is kept in memory, because a row for each
/// would double what a signal writes. For the loop's thread only.
class RecentProposals {
public:
    static constexpr std::int64_t entries_max = 2000;
    static constexpr std::int64_t strangers_per_minute_max = 30;

    struct Entry {
        HistoryEntry event;
        /// Set for a refusal that no outcome describes.
        std::string_view reason;
    };

    /// An empty signal or player is left out.
    void add(std::int64_t now_ms, const Proposer& proposer, std::string_view outcome, std::string_view signal,
             std::string_view player_id);
    /// Few refusals of those without a credential are kept, so that they cannot push out the rest.
    void add_refusal(std::int64_t now_ms, const Proposer& proposer, const Problem& problem, bool is_stranger,
                     std::string_view signal = {}, std::string_view player_id = {});
    void forget_player(std::string_view player_id);

    /// Newest first. The ids are sorted.
    std::vector<Entry> read(const HistoryQuery& query,
                            std::span<const std::string> ids_with_prefixed_name) const;

private:
    static std::size_t slot(std::int64_t number) {
        return static_cast<std::size_t>((number - 1) % entries_max);
    }

    std::vector<Entry> ring_;
    std::int64_t last_number_ = 0;
    std::int64_t strangers_minute_ = 0;
    std::int64_t strangers_ = 0;
};

}  // namespace reality::bridge
