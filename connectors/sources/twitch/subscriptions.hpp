#pragma once

#include <map>

#include "reality/connectors/sources/twitch/account.hpp"

namespace reality::connectors::twitch {

/// Keeps a session's subscriptions in line with the plan, as far as the token allows.
class Subscriptions {
public:
    Subscriptions(const Context& context, Account& account) : context_(context), account_(account) {}

    bool wants_any() const { return !wanted().empty(); }
    bool is_settled() const;
    /// Adds or removes one, and gives the type that it added.
    net::Task<std::string> settle_one(std::string session_id);

    void forget_session() {
        ids_.clear();
        ++sessions_;
    }
    /// Asking for it again shows why it was revoked.
    void take_revocation(const Json& subscription) { ids_.erase(std::string(subscription["type"].text())); }
    /// Those that Twitch has refused are asked for again.
    void forget_refusals() { refusals_.clear(); }
    /// Empty when there is none.
    std::string problem() const { return refusals_.empty() ? "" : refusals_.begin()->second; }

private:
    std::vector<std::string> wanted() const;
    net::Task<bool> subscribe(const std::string& type, const std::string& session_id);

    const Context& context_;
    Account& account_;
    int sessions_ = 0;
    /// Both by type.
    std::map<std::string, std::string, std::less<>> ids_;
    std::map<std::string, std::string, std::less<>> refusals_;
};

}  // namespace reality::connectors::twitch
