#pragma once

#include "reality/codec/text/encoding.hpp"
#include "reality/connectors/kit/contract/connection.hpp"
#include "reality/connectors/sources/twitch/context.hpp"

namespace reality::connectors::twitch {

/// Twitch's answer to a request that it has understood.
struct Reply {
    int status = 0;
    Json body;

    bool is_success() const { return status / 100 == 2; }
    /// The items of `data`.
    std::span<const Json> items() const;
    /// Its status and message.
    std::string refusal() const;
};

struct ApiCall {
    std::string method;
    std::string path;
    FormFields query;
    Json body;
};

/// One connection: its tokens, and what the bridge stores of it. Its tasks must not overlap, which is what
/// keeps a refresh token from being used twice. They throw `Setback` or `SignedOut`.
class Account {
public:
    Account(Context& context, const Json& stored);

    const std::string& connection_id() const { return connection_id_; }
    const std::string& user_id() const { return user_id_; }
    bool is(std::string_view state) const { return state_ == state; }
    bool has_token() const { return secret.contains("access"); }
    /// Known once it is validated.
    bool allows(std::string_view scope) const;
    void note_ending() { state_ = connection_states::ending; }

    /// Commits `shown`, `secret`, and the state if one is given.
    net::Task<void> save(std::string_view state = {});

    /// One step of the device code flow. Gives the pause before the next.
    net::Task<std::int64_t> log_in();
    net::Task<void> validate();
    net::Task<void> revoke();

    /// With a new token if this one has expired. A rate limit or a server's failure is a `Setback`.
    net::Task<Reply> call(const ApiCall& call);

    JsonObject shown;
    JsonObject secret;

private:
    net::Task<std::int64_t> ask_for_code();
    net::Task<std::int64_t> ask_for_tokens();
    net::Task<void> keep_tokens(const Json& granted);
    net::Task<void> refresh();
    net::Task<Json> commit(JsonObject change);

    net::Task<Reply> post_form(std::string_view path, FormFields fields);
    net::Task<Reply> send_with_token(const WebRequest& request, std::string_view scheme);
    net::Task<Reply> send(WebRequest request);
    std::string scopes_asked() const;
    std::string secret_text(std::string_view key) const;

    Context& context_;
    std::string connection_id_;
    std::string state_;
    std::string user_id_;
    std::int64_t give_up_at_ms_;
    std::vector<std::string> scopes_;
    /// On the steady clock.
    std::int64_t limited_until_ms_ = 0;
};

}  // namespace reality::connectors::twitch
