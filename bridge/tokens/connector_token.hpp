#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reality/codec/crypto/crypto.hpp"

// What a Biscuit token means to the bridge.
namespace reality {

/// The rights that a new token carries.
struct Grant {
    std::string connector;
    std::string game_id;
    std::string audience;
    std::vector<std::string> sources;
    std::vector<std::string> signals;
    /// Every signal of its sources, in place of a list.
    bool any_signal = false;
    /// Absent means any player.
    std::optional<std::vector<std::string>> players;
    bool may_pair = false;
    /// It may hand over the events of the source named `connector`, and read its checkpoint.
    bool may_hand_over = false;
    /// It opens the panel, for its signals and players, and does nothing else.
    bool is_panel = false;
    std::optional<std::string> tenant_id;
    std::int64_t expires_at_ms = 0;
};

/// Throws `Error` for a grant that allows nothing, or is too large for a token.
std::string mint_token(const Grant& grant, const SigningKey& root);

/// What a holder may take away from a token. No key is needed.
struct Narrowing {
    /// A token narrowed to some players cannot pair.
    std::optional<std::vector<std::string>> players;
    std::optional<std::int64_t> expires_at_ms;
};

/// Throws `Error` for a token that is unreadable, sealed or full.
std::string attenuate_token(std::string_view text, const Narrowing& narrowing);

/// The same rights and expiry under another root key. Throws `Error` unless the token verifies under the old
/// one, and holds no third party's block.
std::string reissue_token(std::string_view text, std::string_view old_public_key, const SigningKey& root);

/// Where and when a token is presented.
struct TokenContext {
    std::string_view game_id;
    std::string_view audience;
    std::string_view tenant_id;
    std::int64_t now_ms = 0;
};

struct ProposalRequest {
    std::string_view player_id;
    std::string_view source;
    std::string_view signal;
};

/// Whose rooms a panel shows and resets, and the signals on its buttons, in the order of the grant.
struct PanelRights {
    std::vector<std::string> players;
    std::vector<std::string> signals;
};

/// A token whose signatures have been verified. Cheap to copy, and safe to share between threads.
class ConnectorToken {
public:
    /// Throws `Error`, with a reason that never quotes the token, unless it is whole and signed under the
    /// root, which is 32 raw bytes.
    static ConnectorToken verify(std::string_view text, std::string_view root_public_key);

    /// One per block, authority first, as hex.
    const std::vector<std::string>& revocation_ids() const;

    /// The earliest expiry that is written as `grant` writes it. Other checks on the time are not seen.
    std::optional<std::int64_t> expires_at_ms() const;

    /// Each runs the policy and every check of the token, expiry included. Revocation is the caller's job.
    bool may_propose(const TokenContext& context, const ProposalRequest& request) const;
    /// Takes a token for any player. The request names no player, so a token narrowed to some fails.
    bool may_broadcast(const TokenContext& context, const ProposalRequest& request) const;
    bool may_pair(const TokenContext& context) const;
    bool may_hand_over(const TokenContext& context, std::string_view connector) const;
    /// No player is left of one that has expired, or is no panel's.
    PanelRights panel_rights(const TokenContext& context) const;
    bool is_panel() const;
    /// It is for any player, and none of its rules or checks asks which.
    bool treats_players_alike() const;

private:
    struct Content;
    explicit ConnectorToken(std::shared_ptr<const Content> content) : content_(std::move(content)) {}

    std::shared_ptr<const Content> content_;
};

}  // namespace reality
