#pragma once

#include <array>
#include <list>

#include "reality/connectors/kit/actions.hpp"
#include "reality/connectors/sources/twitch/chat.hpp"
#include "reality/connectors/sources/twitch/rewards.hpp"
#include "reality/connectors/sources/twitch/session.hpp"
#include "reality/connectors/sources/twitch/subscriptions.hpp"

namespace reality::connectors::twitch {

/// One connection, from its code to its end. It does one chore at a time: the first that is needed and is not
/// waiting after a failure. So nothing that fails holds up the rest, here or on another channel.
class Channel {
public:
    struct Listener {
        std::function<void(Channel&)> on_connected;
        /// It may be destroyed on a later turn of the loop.
        std::function<void(Channel&)> on_finished;
    };

    static constexpr const char* not_connected = "the channel is not connected";

    Channel(Context& context, const Json& stored, Listener listener);

    const Account& account() const { return account_; }
    bool is_idle() const { return !is_working_; }
    /// Why it has no socket although it wants one, or else nothing.
    std::string why_unreachable() const;

    void set_listening(bool is_listening);
    void take_new_plan();
    void carry_out(Action action, std::function<void(ActionResult)> on_done);
    /// Takes the rewards off the channel, and revokes the token.
    void end();
    /// The same account has been connected again, and its rewards stay.
    void give_way_to(Channel& successor);
    /// As the source stops: it pauses the rewards, and begins nothing else.
    void wind_down();

private:
    /// In their order of precedence.
    enum class Chore { leave, log_in, validate, sync_rewards, listen, catch_up, pause, act, report };
    static constexpr std::size_t chore_count = static_cast<std::size_t>(Chore::report) + 1;

    struct Standing {
        /// On the steady clock.
        std::int64_t not_before_ms = 0;
        int failures = 0;
        std::string problem;
    };

    struct Errand {
        Action action;
        std::function<void(ActionResult)> on_done;
    };

    void wake() { timer_->start(0); }
    net::Detached work();
    std::optional<Chore> next_chore();
    bool is_needed(Chore chore) const;
    net::Task<void> attempt(Chore chore);
    net::Task<void> perform(Chore chore);
    void note_failure(Chore chore, const std::string& problem, std::int64_t least_pause_ms);
    Standing& standing_of(Chore chore) { return standings_.at(static_cast<std::size_t>(chore)); }

    net::Task<void> leave();
    net::Task<void> log_in();
    net::Task<void> validate();
    net::Task<void> sync_rewards();
    net::Task<void> listen();
    net::Task<void> catch_up();
    net::Task<void> pause();
    net::Task<void> act();
    net::Task<void> report();

    void take_notification(std::string_view message_id, Json payload);
    net::Task<void> take_fetched(JsonArray notifications);
    void note_lost_session(const std::string& reason);
    void close_session();
    std::string problem() const;
    bool should_pause() const { return !is_listening_ || is_winding_down_; }

    Context& context_;
    Listener listener_;
    Account account_;
    Session session_;
    Subscriptions subscriptions_{context_, account_};
    Rewards rewards_{context_, account_};
    Chat chat_{account_};
    std::unique_ptr<net::Timer> timer_;
    std::array<Standing, chore_count> standings_;
    std::list<Errand> errands_;
    /// Why the connection is over, once it is.
    std::string sign_out_reason_;
    /// On the wall clock, which goes on while a machine sleeps. 0 until the first.
    std::int64_t validated_at_ms_ = 0;
    std::int64_t opened_at_ms_ = 0;
    int brief_sessions_ = 0;
    bool is_working_ = false;
    bool is_listening_ = false;
    bool is_winding_down_ = false;
    bool must_validate_ = true;
    bool must_sync_rewards_ = true;
    bool must_catch_up_ = false;
};

}  // namespace reality::connectors::twitch
