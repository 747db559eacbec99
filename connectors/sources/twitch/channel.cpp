#include "reality/connectors/sources/twitch/channel.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/connectors/settings/actions.hpp"
#include "reality/connectors/settings/twitch.hpp"

namespace reality::connectors::twitch {
namespace {

namespace states = connection_states;

constexpr std::int64_t first_pause_ms = 500;
constexpr std::int64_t last_pause_ms = 30'000;
/// Timers do not notice that the wall clock has moved.
constexpr std::int64_t sleep_ms_max = 10'000;
constexpr std::int64_t brief_session_ms = 60'000;
/// A problem that is gone by the next try is not worth a streamer's notice.
constexpr int failures_before_report = 2;
constexpr int withdrawal_tries = 5;

std::int64_t pause_after(int failures) {
    return scattered(std::min(first_pause_ms << std::clamp(failures - 1, 0, 10), last_pause_ms));
}

}  // namespace

Channel::Channel(Context& context, const Json& stored, Listener listener)
    : context_(context),
      listener_(std::move(listener)),
      account_(context, stored),
      session_(context, {.on_open =
                             [this] {
                                 opened_at_ms_ = steady_clock_ms();
                                 wake();
                             },
                         .on_notification = std::bind_front(&Channel::take_notification, this),
                         .on_revocation =
                             [this](const Json& payload) {
                                 subscriptions_.take_revocation(payload["subscription"]);
                                 must_validate_ = true;
                                 wake();
                             },
                         .on_lost = std::bind_front(&Channel::note_lost_session, this)}),
      timer_(context.network.make_timer([this] { work(); })) {
    wake();
}

std::string Channel::why_unreachable() const {
    const auto lasting = [&](Chore chore) {
        const Standing& standing = standings_.at(static_cast<std::size_t>(chore));
        return standing.failures >= failures_before_report ? standing.problem : "";
    };
    if (!session_.id().empty()) return "";
    return must_validate_ ? lasting(Chore::validate) : lasting(Chore::listen);
}

void Channel::set_listening(bool is_listening) {
    if (std::exchange(is_listening_, is_listening) != is_listening) wake();
}

void Channel::take_new_plan() {
    subscriptions_.forget_refusals();
    must_sync_rewards_ = true;
    wake();
}

void Channel::carry_out(Action action, std::function<void(ActionResult)> on_done) {
    errands_.push_back({std::move(action), std::move(on_done)});
    wake();
}

void Channel::end() {
    if (account_.is(states::ending) || account_.is(states::ended)) return;
    account_.note_ending();
    close_session();
    wake();
}

void Channel::give_way_to(Channel& successor) {
    if (const Json* rewards = account_.secret.find("rewards"))
        successor.account_.secret.set("rewards", *rewards);
    account_.secret.erase("rewards");
    successor.errands_.splice(successor.errands_.end(), errands_);
    end();
}

void Channel::wind_down() {
    is_winding_down_ = true;
    work();
}

net::Detached Channel::work() {
    if (std::exchange(is_working_, true)) co_return;
    while (const auto chore = next_chore()) co_await attempt(*chore);
    is_working_ = false;
    if (!account_.is(states::ended) && !account_.is(states::failed)) co_return;
    close_session();
    for (const Errand& errand : std::exchange(errands_, {}))
        errand.on_done({.error = not_connected, .is_final = true});
    listener_.on_finished(*this);
}

// With none due, it sets the timer for the next.
std::optional<Channel::Chore> Channel::next_chore() {
    if (std::abs(wall_clock_ms() - validated_at_ms_) >= hour_ms) must_validate_ = true;
    std::int64_t sleep_ms = sleep_ms_max;
    for (std::size_t place = 0; place < chore_count; ++place) {
        const auto chore = static_cast<Chore>(place);
        if (!is_needed(chore)) continue;
        const std::int64_t left_ms = standing_of(chore).not_before_ms - steady_clock_ms();
        if (left_ms <= 0) return chore;
        sleep_ms = std::min(sleep_ms, left_ms);
    }
    timer_->start(sleep_ms);
    return std::nullopt;
}

bool Channel::is_needed(Chore chore) const {
    if (account_.is(states::ended) || account_.is(states::failed)) return false;
    if (is_winding_down_ && chore != Chore::pause) return false;
    const bool is_leaving = account_.is(states::ending) || !sign_out_reason_.empty();
    if (chore == Chore::act) return !errands_.empty() && sign_out_reason_.empty();
    // What the game has already decided goes out before the rest is refunded.
    if (is_leaving) return chore == Chore::leave && !is_needed(Chore::act);
    if (chore == Chore::report) return problem() != Json(account_.shown)["problem"].text();
    if (!account_.is(states::connected)) return chore == Chore::log_in;
    if (validated_at_ms_ == 0) return chore == Chore::validate;
    switch (chore) {
        case Chore::validate: return must_validate_;
        case Chore::sync_rewards: return must_sync_rewards_ && rewards_.concern_channel();
        case Chore::listen:
            if (session_.is_closed()) return subscriptions_.wants_any();
            return !session_.id().empty() && !(subscriptions_.is_settled() && subscriptions_.wants_any());
        case Chore::catch_up: return must_catch_up_ && rewards_.concern_channel();
        case Chore::pause: return !rewards_.has_pause(should_pause());
        default: return false;
    }
}

net::Task<void> Channel::attempt(Chore chore) {
    try {
        co_await perform(chore);
        // A socket has yet to show that it works.
        if (chore == Chore::listen && session_.id().empty()) co_return;
        standing_of(chore).failures = 0;
        standing_of(chore).problem.clear();
    } catch (const SignedOut& ending) {
        sign_out_reason_ = ending.what();
        close_session();
    } catch (const Setback& setback) {
        note_failure(chore, setback.what(), setback.pause_ms);
    } catch (const Error& error) {
        note_failure(chore, error.what(), 0);
    }
}

net::Task<void> Channel::perform(Chore chore) {
    constexpr std::array<net::Task<void> (Channel::*)(), chore_count> tasks{
        &Channel::leave,    &Channel::log_in, &Channel::validate, &Channel::sync_rewards, &Channel::listen,
        &Channel::catch_up, &Channel::pause,  &Channel::act,      &Channel::report};
    return (this->*tasks.at(static_cast<std::size_t>(chore)))();
}

void Channel::note_failure(Chore chore, const std::string& problem, std::int64_t least_pause_ms) {
    Standing& standing = standing_of(chore);
    standing.problem = problem;
    standing.not_before_ms = steady_clock_ms() + std::max(least_pause_ms, pause_after(++standing.failures));
}

net::Task<void> Channel::leave() {
    if (sign_out_reason_.empty() && account_.has_token()) {
        // An expired token cannot be revoked, and its refresh token would live on.
        co_await account_.validate();
        if (standing_of(Chore::leave).failures < withdrawal_tries && rewards_.concern_channel())
            co_await rewards_.withdraw();
        co_await account_.revoke();
    }
    const bool is_ended = account_.is(states::ending);
    account_.secret = {};
    for (const char* key : {"code", "url", "expiresAt"}) account_.shown.erase(key);
    account_.shown.set("problem", sign_out_reason_);
    const JsonObject members{{"connection", account_.connection_id()}, {"reason", sign_out_reason_}};
    if (!is_ended) context_.source.status().log("warning", "twitch.signed-out", members);
    co_await account_.save(is_ended ? states::ended : states::failed);
}

net::Task<void> Channel::log_in() {
    const std::int64_t pause_ms = co_await account_.log_in();
    standing_of(Chore::log_in).not_before_ms = steady_clock_ms() + pause_ms;
    if (!account_.is(states::connected)) co_return;
    validated_at_ms_ = wall_clock_ms();
    must_validate_ = false;
    listener_.on_connected(*this);
}

// Each hour is also the time to notice what has changed on the channel, or has slipped through.
net::Task<void> Channel::validate() {
    const Json name = Json(account_.shown)["account"];
    co_await account_.validate();
    must_catch_up_ |= validated_at_ms_ != 0;
    validated_at_ms_ = wall_clock_ms();
    must_validate_ = false;
    take_new_plan();
    if (name != *account_.shown.find("account")) co_await account_.save();
}

net::Task<void> Channel::sync_rewards() {
    const Json planned = context_.plan["rewards"];
    co_await rewards_.sync(should_pause());
    must_sync_rewards_ = planned != context_.plan["rewards"];
}

net::Task<void> Channel::listen() {
    if (session_.is_closed()) {
        session_.open();
    } else if (!subscriptions_.wants_any()) {
        close_session();
    } else {
        const std::string added = co_await subscriptions_.settle_one(session_.id());
        must_catch_up_ |= added == twitch_redemption_kind;
    }
}

net::Task<void> Channel::catch_up() {
    net::Task<void> fetching = rewards_.fetch_open(std::bind_front(&Channel::take_fetched, this));
    co_await fetching;
    must_catch_up_ = false;
}

net::Task<void> Channel::pause() {
    const bool are_all_there = co_await rewards_.set_pause(should_pause());
    if (are_all_there) co_return;
    must_sync_rewards_ = true;
    // Twitch may go on listing it, and the two chores would then take turns without a pause.
    throw Setback("Twitch does not find a reward that it has listed.");
}

// The bridge tries again, so a failure here is the action's and not the chore's.
net::Task<void> Channel::act() {
    const Errand errand = std::move(errands_.front());
    errands_.pop_front();
    const Json& action = errand.action.json;
    const Json& deed = errand.action.deed();
    ActionResult result;
    try {
        if (steady_clock_ms() >= errand.action.deadline_ms) throw Setback("the channel was busy");
        net::Task<ActionResult> doing =
            action.find("receipt")
                ? rewards_.settle(action["receipt"], deed["redemption"] == verdicts::fulfil)
                : chat_.say(deed[deed.find("say") ? "say" : "text"].text(),
                            action["replyTo"]["message"].text());
        result = co_await doing;
    } catch (const SignedOut&) {
        errand.on_done({.error = not_connected, .is_final = true});
        throw;
    } catch (const Setback& setback) {
        result = {.error = setback.what(), .retry_after_ms = setback.pause_ms};
    } catch (const Error& error) {
        result.error = error.what();
    }
    errand.on_done(result);
}

net::Task<void> Channel::report() {
    const std::string text = problem();
    account_.shown.erase("problem");
    if (!text.empty()) account_.shown.set("problem", text);
    const JsonObject members{{"connection", account_.connection_id()}, {"problem", text}};
    context_.source.status().log(text.empty() ? "info" : "warning", "twitch.problem", members);
    co_await account_.save();
}

void Channel::take_notification(std::string_view message_id, Json payload) {
    const Json& title = rewards_.planned_title(payload["event"]["reward"]["id"].text());
    auto event = twitch_channel_event(message_id, payload, account_.user_id(), !title.is_null());
    if (!event || chat_.is_echo(*event)) return;
    // Rules know a reward by the title in the settings, whatever the streamer has made of it.
    if (!title.is_null())
        payload.as_object().find("event")->as_object().find("reward")->as_object().set("title", title);
    context_.uplink.hand_over(std::move(*event), exact_json(payload));
}

net::Task<void> Channel::take_fetched(JsonArray notifications) {
    for (Json& notification : notifications) take_notification("", std::move(notification));
    co_await context_.uplink.flush();
}

// Each moment without a socket loses events, so it waits only once sessions keep ending early.
void Channel::note_lost_session(const std::string& reason) {
    constexpr int brief_sessions_tolerated = 5;
    subscriptions_.forget_session();
    const std::int64_t opened_at_ms = std::exchange(opened_at_ms_, 0);
    if (opened_at_ms == 0) {
        note_failure(Chore::listen, "Twitch's events cannot be reached: " + reason + ".", 0);
    } else {
        context_.source.log("twitch.gap", {{"connection", account_.connection_id()}, {"reason", reason}});
        brief_sessions_ = steady_clock_ms() - opened_at_ms < brief_session_ms ? brief_sessions_ + 1 : 0;
        if (brief_sessions_ > brief_sessions_tolerated)
            standing_of(Chore::listen).not_before_ms =
                steady_clock_ms() + pause_after(brief_sessions_ - brief_sessions_tolerated);
    }
    wake();
}

void Channel::close_session() {
    session_.close();
    subscriptions_.forget_session();
    opened_at_ms_ = 0;
}

std::string Channel::problem() const {
    for (std::size_t place = 0; place < chore_count - 1; ++place) {
        const Standing& standing = standings_.at(place);
        const bool is_pending = is_needed(static_cast<Chore>(place)) ||
                                (static_cast<Chore>(place) == Chore::listen && !session_.is_closed());
        if (standing.failures >= failures_before_report && is_pending) return standing.problem;
    }
    if (validated_at_ms_ == 0) return "";
    std::vector<std::string> missing = Field(context_.plan)["scopes"].strings();
    std::erase_if(missing, [&](const std::string& scope) { return account_.allows(scope); });
    if (!missing.empty()) return "Connect again, since the game now needs " + join(missing, " and ") + ".";
    return rewards_.concern_channel() && !rewards_.problem().empty() ? rewards_.problem()
                                                                     : subscriptions_.problem();
}

}  // namespace reality::connectors::twitch
