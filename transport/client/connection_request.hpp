#pragma once

#include "reality/transport/client/sender_request.hpp"

namespace reality {

enum class ConnectionState {
    starting,
    /// Show `code` and `url`.
    waiting,
    connected,
    /// Show `problem`. Only a new connection helps.
    failed
};

/// An outside account, such as a Twitch channel, whose events go to a player.
struct AccountConnection {
    std::string id;
    std::string connector;
    ConnectionState state = ConnectionState::starting;
    /// Its name, once it is known.
    std::string account;
    std::string code;
    /// `https`, or `http` to this machine.
    std::string url;
    /// Of the code, on the bridge's clock.
    std::int64_t expires_at_ms = 0;
    /// A sentence for the player. A connected one may have one too.
    std::string problem;
};

/// From the bridge's JSON. What is missing is empty.
AccountConnection read_connection(const Json& described);

/// One request about a player's connections. Destroy it to cancel. The threading rule is that of `Client`.
class ConnectionRequest {
public:
    // These throw `Error` for a link or an id that must not be used.

    /// It is pending until the account is connected, and waits out an outage once it has a code.
    static ConnectionRequest connect(Http& http, const Link& link, std::string_view connector,
                                     ClientSettings settings = {});
    static ConnectionRequest list(Http& http, const Link& link, ClientSettings settings = {});
    /// The bridge revokes the account's token.
    static ConnectionRequest end(Http& http, const Link& link, std::string_view connection_id,
                                 ClientSettings settings = {});

    /// Never blocks. Gives the milliseconds for which there is nothing to do unless the network stirs.
    std::int64_t update(Moment now);

    RequestStatus status() const { return status_; }
    /// Those that `list` has found. For `connect`, the new one, as soon as it has a code to show.
    const std::vector<AccountConnection>& connections() const { return connections_; }
    const std::string& problem() const { return problem_; }

private:
    /// `connect` turns into `watch` once the bridge has begun.
    enum class Kind { connect, watch, list, end };

    ConnectionRequest(Kind kind, Http& http, const Link& link, std::string_view subject,
                      ClientSettings settings);

    HttpRequest request() const;
    void take_answer(client::Tick& tick, const client::Answer& answer);
    void take_progress(const JsonArray& described);
    void fail(std::string problem);

    Kind kind_;
    client::Channel channel_;
    /// The connector's name, or the connection's id.
    std::string subject_;
    std::optional<client::Call> call_;
    client::Backoff backoff_;
    std::int64_t next_call_ms_ = INT64_MIN;
    RequestStatus status_ = RequestStatus::pending;
    std::vector<AccountConnection> connections_;
    std::string problem_;
};

}  // namespace reality
