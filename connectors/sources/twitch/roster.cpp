#include "reality/connectors/sources/twitch/roster.hpp"

#include <algorithm>

namespace reality::connectors::twitch {

void Roster::take_connection(const Json& stored) {
    if (stored["state"] == connection_states::failed || context_.source.stopping()) return;
    const auto replace_earlier = [this](Channel& channel) {
        Channel* earlier = channel_of(channel.account().user_id(), &channel);
        if (earlier != nullptr && earlier->account().is(connection_states::connected))
            earlier->give_way_to(channel);
    };
    const auto remove = [this](const Channel& channel) {
        context_.network.post([this, id = channel.account().connection_id()] {
            if (const auto found = channels_.find(id); found != channels_.end() && found->second.is_idle())
                channels_.erase(found);
        });
    };
    Channel& channel = channels_
                           .try_emplace(std::string(stored["id"].text()), context_, stored,
                                        Channel::Listener{replace_earlier, remove})
                           .first->second;
    if (stored["state"] != connection_states::ending) return;
    Channel* successor = channel_of(channel.account().user_id(), &channel);
    successor ? channel.give_way_to(*successor) : channel.end();
}

void Roster::take_work(const Json& work) {
    if (work["plan"] != context_.plan) {
        context_.plan = work["plan"];
        for (auto& [id, channel] : channels_) channel.take_new_plan();
    }
    for (const Json& stored : work["pending"].as_array()) take_connection(stored);
    std::set<std::string_view> listening;
    for (const Json& id : work["listening"].as_array()) listening.insert(id.text());
    for (auto& [id, channel] : channels_) channel.set_listening(listening.contains(id));
    report_health();
}

void Roster::note_bridge_away() {
    for (auto& [id, channel] : channels_) channel.set_listening(false);
}

void Roster::carry_out(Action action, std::function<void(ActionResult)> on_done) {
    Channel* channel = channel_of(action.json["account"].text());
    if (!channel) return on_done({.error = Channel::not_connected, .is_final = true});
    channel->carry_out(std::move(action), std::move(on_done));
}

void Roster::wind_down() {
    for (auto& [id, channel] : channels_) channel.wind_down();
}

bool Roster::is_idle() const {
    return std::ranges::all_of(channels_, [](const auto& named) { return named.second.is_idle(); });
}

// One that is logging in counts as soon as its user is known, since the bridge may be ahead of it.
Channel* Roster::channel_of(std::string_view user_id, const Channel* other_than) {
    for (auto& [id, channel] : channels_) {
        const Account& account = channel.account();
        if (account.user_id() == user_id && !user_id.empty() && &channel != other_than &&
            (account.is(connection_states::connected) || account.is(connection_states::waiting)))
            return &channel;
    }
    return nullptr;
}

// One channel's trouble is its streamer's. The source fails only when all have it.
void Roster::report_health() {
    std::string reason;
    for (const auto& [id, channel] : channels_) {
        if (!channel.account().is(connection_states::connected)) continue;
        reason = channel.why_unreachable();
        if (reason.empty()) break;
    }
    reason.empty() ? context_.source.healthy() : context_.source.failing(reason);
}

}  // namespace reality::connectors::twitch
