#pragma once

#include "reality/connectors/kit/contract/action.hpp"
#include "reality/connectors/sources/twitch/account.hpp"

namespace reality::connectors::twitch {

/// Speaks in a channel's chat, as its broadcaster.
class Chat {
public:
    explicit Chat(Account& account) : account_(account) {}

    /// With a message's id, as a reply to it.
    net::Task<ActionResult> say(std::string_view text, std::string_view parent_id);
    /// A rule that answered our own words would never stop.
    bool is_echo(const Event& event);

private:
    struct Said {
        std::string text;
        std::int64_t at_ms = 0;
    };

    void forget_old();

    Account& account_;
    std::vector<Said> said_;
};

}  // namespace reality::connectors::twitch
