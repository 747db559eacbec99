#pragma once

#include "reality/codec/crypto/crypto.hpp"
#include "reality/transport/client/channel.hpp"
#include "reality/transport/client/link.hpp"

namespace reality {

enum class PairingStatus {
    /// Asking the bridge for a code.
    starting,
    /// Show `code()` until someone confirms it.
    waiting,
    /// Store `link()`.
    paired,
    /// Show `problem()`.
    failed
};

struct PairingOptions {
    std::string game_id;
    /// The player of the game's save. If one of that player's senders confirms the code, the link is theirs.
    std::optional<std::string> player_id;
    ClientSettings settings;
    /// PEM certificates to trust in place of the system's. The link keeps them, as it does the address's pin.
    std::string authorities;
    /// Pairs by connecting an account there, such as a Twitch channel. The code is then entered at `url()`.
    std::string connector;
};

/// Gets a link from a bridge. Destroy it to cancel. The threading rule is that of `Client`.
class Pairing {
public:
    /// Only the holder of `claim_secret` can collect the link, whoever else sees the code.
    /// Throws `Error` for an address that must not be used.
    Pairing(Http& http, std::string_view bridge_url, PairingOptions options,
            const std::string& claim_secret = random_secret());
    /// For a game with no save.
    Pairing(Http& http, std::string_view bridge_url, std::string game_id, ClientSettings settings = {},
            const std::string& claim_secret = random_secret());

    /// Never blocks. Gives the milliseconds for which there is nothing to do unless the network stirs.
    std::int64_t update(Moment now);

    PairingStatus status() const { return status_; }
    const std::string& code() const { return code_; }
    /// Where to enter the code. Empty without a connector.
    const std::string& url() const { return url_; }
    /// On the bridge's clock.
    std::int64_t expires_at_ms() const { return expires_at_ms_; }
    const Link& link() const { return link_; }
    const std::string& problem() const { return problem_; }

private:
    HttpRequest next_request() const;
    void take_code(client::Tick& tick, const client::Answer& answer);
    void take_claim(client::Tick& tick, const client::Answer& answer);
    void take_connection(const Json& described);
    void fail(std::string problem);

    client::Channel channel_;
    std::string game_id_;
    std::optional<std::string> player_id_;
    std::string connector_;
    std::string claim_hash_;
    PairingStatus status_ = PairingStatus::starting;
    std::optional<client::Call> call_;
    client::Backoff backoff_;
    std::int64_t next_claim_ms_ = INT64_MIN;
    std::int64_t give_up_ms_ = 0;
    /// The bridge's own, which with a connector is never shown.
    std::string pairing_code_;
    std::string code_;
    std::string url_;
    std::int64_t expires_at_ms_ = 0;
    Link link_;
    std::string problem_;
};

}  // namespace reality
