#include "reality/transport/client/connection_request.hpp"

#include <algorithm>

#include "reality/codec/json/write.hpp"
#include "reality/transport/wire/names.hpp"

namespace reality {

AccountConnection read_connection(const Json& described) {
    const auto text = [&](std::string_view key) { return std::string(described[key].text()); };
    AccountConnection connection{.id = text("id"),
                                 .connector = text("connector"),
                                 .account = text("account"),
                                 .code = text("code"),
                                 .expires_at_ms = described["expiresAt"].integer().value_or(0),
                                 .problem = text("problem")};
    // A game hands it to the system to open, where another scheme could start a program.
    for (const char* start : {"https://", "http://127.0.0.1:", "http://localhost:"}) {
        if (text("url").starts_with(start)) connection.url = text("url");
    }
    if (described["state"] == "waiting") connection.state = ConnectionState::waiting;
    if (described["state"] == "connected") connection.state = ConnectionState::connected;
    if (described["state"] == "failed") connection.state = ConnectionState::failed;
    return connection;
}

ConnectionRequest::ConnectionRequest(Kind kind, Http& http, const Link& link, std::string_view subject,
                                     ClientSettings settings)
    : kind_(kind), channel_(http, {link.bridge_url, link.trust}, link.capability, std::move(settings)) {
    const Json given = subject;
    if (kind != Kind::list)
        subject_ = wire::read_ident(Field(given, kind == Kind::end ? "connection" : "connector"));
}

ConnectionRequest ConnectionRequest::connect(Http& http, const Link& link, std::string_view connector,
                                             ClientSettings settings) {
    return {Kind::connect, http, link, connector, std::move(settings)};
}

ConnectionRequest ConnectionRequest::list(Http& http, const Link& link, ClientSettings settings) {
    return {Kind::list, http, link, "", std::move(settings)};
}

ConnectionRequest ConnectionRequest::end(Http& http, const Link& link, std::string_view connection_id,
                                         ClientSettings settings) {
    return {Kind::end, http, link, connection_id, std::move(settings)};
}

std::int64_t ConnectionRequest::update(Moment now) {
    client::Tick tick(now);
    if (status_ != RequestStatus::pending) return tick.sleep_ms();
    channel_.http().update();
    if (!call_) {
        if (backoff_.ready(tick) && tick.reached(next_call_ms_)) {
            call_ = channel_.call(channel_.authorised(request()), tick);
            tick.again();
        }
    } else if (const auto answer = call_->update(tick)) {
        call_.reset();
        take_answer(tick, *answer);
        next_call_ms_ = tick.now_ms() + channel_.timings().claim_interval_ms / (connections_.empty() ? 4 : 1);
        tick.again();
    }
    return tick.sleep_ms();
}

HttpRequest ConnectionRequest::request() const {
    if (kind_ == Kind::connect) return channel_.post("v1/connections", JsonObject{{"connector", subject_}});
    if (kind_ != Kind::end) return channel_.get("v1/connections");
    HttpRequest ending = channel_.get("v1/connections/" + subject_);
    ending.method = "DELETE";
    return ending;
}

void ConnectionRequest::take_answer(client::Tick& tick, const client::Answer& answer) {
    const Json body = answer.succeeded() ? answer.json() : Json();
    const Json& listed = body["connections"];
    if (kind_ == Kind::connect && wire::is_ident(body["id"].text())) {
        kind_ = Kind::watch;
        subject_ = body["id"].as_string();
    } else if (kind_ == Kind::watch && listed.is_array()) {
        backoff_.reset();
        take_progress(listed.as_array());
    } else if (kind_ == Kind::watch && !answer.is_refusal(401, "capability")) {
        backoff_.fail(channel_, tick, "waiting for the account to be connected", answer);
    } else if (kind_ == Kind::list && listed.is_array()) {
        std::ranges::transform(listed.as_array(), std::back_inserter(connections_), read_connection);
        status_ = RequestStatus::done;
    } else if (kind_ == Kind::end && answer.succeeded() && answer.progress.status == 204) {
        status_ = RequestStatus::done;
    } else {
        fail(answer.is_refusal(404, "not found") ? "this bridge connects no accounts" : answer.problem());
    }
}

void ConnectionRequest::take_progress(const JsonArray& described) {
    const auto found =
        std::ranges::find_if(described, [&](const Json& each) { return each["id"] == subject_; });
    if (found == described.end()) return fail("the connection has been ended");
    const AccountConnection connection = read_connection(*found);
    if (connection.state == ConnectionState::failed) return fail(connection.problem);
    if (connection.state != ConnectionState::starting) connections_ = {connection};
    if (connection.state == ConnectionState::connected) status_ = RequestStatus::done;
}

void ConnectionRequest::fail(std::string problem) {
    status_ = RequestStatus::failed;
    problem_ = std::move(problem);
}

}  // namespace reality
