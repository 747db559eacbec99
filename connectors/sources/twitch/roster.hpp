#pragma once

#include "reality/connectors/sources/twitch/channel.hpp"

namespace reality::connectors::twitch {

/// The channels, kept in line with what the bridge says.
class Roster {
public:
    explicit Roster(Context& context) : context_(context) {}

    /// Starts or ends the channel of a connection, as its state says.
    void take_connection(const Json& stored);
    /// An answer of the route `work`.
    void take_work(const Json& work);
    /// No game can listen while the bridge is away.
    void note_bridge_away();
    void carry_out(Action action, std::function<void(ActionResult)> on_done);

    void wind_down();
    bool is_idle() const;

private:
    Channel* channel_of(std::string_view user_id, const Channel* other_than = nullptr);
    void report_health();

    Context& context_;
    /// By the connection's id.
    std::map<std::string, Channel, std::less<>> channels_;
};

}  // namespace reality::connectors::twitch
