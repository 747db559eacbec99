#pragma once

#include "reality/connectors/kit/contract/action.hpp"
#include "reality/connectors/sources/twitch/account.hpp"

namespace reality::connectors::twitch {

/// The plan's rewards on one channel. The account's secret remembers each by id, with the title and the
/// digest that the plan gave it. So what a streamer changes stays until the plan changes that reward.
class Rewards {
public:
    Rewards(const Context& context, Account& account) : context_(context), account_(account) {}

    /// Null for a reward that is not ours.
    const Json& planned_title(std::string_view reward_id) const { return known()[reward_id]["title"]; }
    bool concern_channel() const;
    /// Empty when there is none.
    const std::string& problem() const { return problem_; }

    /// Creates and updates them, and disables those that the plan no longer has.
    net::Task<void> sync(bool should_pause);
    bool has_pause(bool is_paused) const;
    /// False when one has been deleted.
    net::Task<bool> set_pause(bool is_paused);

    /// Gives each page of unfulfilled redemptions to `take`, as the payloads of notifications.
    net::Task<void> fetch_open(std::function<net::Task<void>(JsonArray)> take);
    net::Task<ActionResult> settle(const Json& receipt, bool is_fulfilled);
    /// Disables them all, and refunds what is open.
    net::Task<void> withdraw();

private:
    const Json& known() const;
    std::vector<std::string> known_ids() const;
    net::Task<void> sync_one(const Json& planned, const Reply& listed, bool should_pause, JsonObject& kept);
    net::Task<Reply> update(const std::string& id, JsonObject changes);
    net::Task<void> refund_all(JsonArray notifications);

    const Context& context_;
    Account& account_;
    /// Of those that are on offer, by id.
    std::map<std::string, bool> is_paused_;
    std::string problem_;
};

}  // namespace reality::connectors::twitch
