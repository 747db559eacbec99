#pragma once

#include <exception>
#include <string_view>

#include "reality/codec/error.hpp"
#include "reality/codec/json/json.hpp"

namespace reality {

/// One way in which a request is refused. Status and code are the contract; the message is for people.
struct Problem {
    int status;
    std::string_view code;
    std::string_view message;
    int retry_after_s = 0;

    bool is_bad_credential() const { return status == 401 || status == 403; }
};

/// Thrown to answer with a problem. A rule that runs in a transaction throws it before it writes.
struct Refusal : std::exception {
    /// `members` joins the answer's body, and may replace its `message`.
    explicit Refusal(const Problem& refused, JsonObject members = {})
        : problem(refused), details(std::move(members)) {}

    const char* what() const noexcept override { return problem.message.data(); }

    Problem problem;
    JsonObject details;
};

namespace problems {

inline constexpr Problem request{400, "request", "This is not an HTTP/1.1 request that the bridge can read."};
inline constexpr Problem shape{400, "shape", "The body does not have the shape that this route takes."};

inline constexpr Problem admin{401, "admin", "Send the operator token as Authorization: Bearer <token>."};
inline constexpr Problem capability{401, "capability",
                                    "The link is unknown, expired or revoked. Pair again."};
inline constexpr Problem claim{401, "claim",
                               "Send the secret behind claimHash as Authorization: Bearer <secret>."};
inline constexpr Problem token_format{401, "format",
                                      "The token is missing, unreadable or not from this bridge."};
inline constexpr Problem token_revoked{401, "revoked",
                                       "The token has been revoked. Ask the operator for another."};
inline constexpr Problem pairing_token{401, "token", "The token is missing, unreadable or revoked."};
inline constexpr Problem signature{401, "signature",
                                   "The signature does not match the body. Check the secret."};
inline constexpr Problem stale{401, "stale",
                               "The timestamp is too far from the bridge's clock. Check both clocks."};
inline constexpr Problem denied{403, "denied", "The token has expired, or does not allow this."};

inline constexpr Problem unknown_game{404, "game", "This bridge serves another game."};
inline constexpr Problem unknown_connector{404, "connector", "No source has this name."};
inline constexpr Problem unknown_sender{404, "sender", "No such sender is linked to this player."};
inline constexpr Problem unknown_hook{404, "hook", "No webhook has this name."};
inline constexpr Problem unknown_code{404, "pairing", "The code is unknown or has expired."};
inline constexpr Problem unknown_player{404, "player", "The player is unknown or has been revoked."};
inline constexpr Problem unknown_scheduled{404, "scheduled",
                                           "No such signal is waiting. It may have been sent."};
inline constexpr Problem unknown_tenant{404, "tenant", "The request names none of this bridge's tenants."};

inline constexpr Problem cursor{409, "cursor", "The cursor is past the player's last signal."};
inline constexpr Problem code_confirmed{409, "pairing", "The code has already been confirmed."};
inline constexpr Problem code_claimed{410, "pairing", "The link has already been handed out."};
inline constexpr Problem body_size{413, "size", "The body is larger than the limit."};

inline constexpr Problem configuration{422, "config",
                                       "The settings are wrong, so the old ones stay in force."};
inline constexpr Problem unknown_event{422, "event", "This webhook maps that event to no signal."};
inline constexpr Problem unknown_signal{422, "signal", "The manifest does not declare this signal."};
inline constexpr Problem wrong_source{422, "source", "The manifest gives this signal to another source."};

inline constexpr Problem rate{429, "rate", "Too many requests. Wait, then try again.", 60};
inline constexpr Problem too_many_codes{429, "pairings",
                                        "Too many codes are waiting. Try again when some have expired."};
inline constexpr Problem pending{429, "pending", "The player has too many unacknowledged signals."};
inline constexpr Problem schedule_full{429, "pending",
                                       "Too many delayed signals and broadcasts are waiting."};
inline constexpr Problem quota{429, "quota", "This token has used its signals for the minute."};
inline constexpr Problem too_many_streams{429, "streams", "Too many streams are open."};
inline constexpr Problem head_size{431, "size", "The request's headers are larger than the limit."};

inline constexpr Problem busy{503, "busy", "The bridge cannot take this now. Send the same request again.",
                              1};

}  // namespace problems

/// Runs `read`, and turns an `Error` that it throws into a `shape` refusal with the same message.
template <typename Read>
auto reading_body(Read&& read) {
    try {
        return read();
    } catch (const Error& error) {
        throw Refusal(problems::shape, {{"message", error.what()}});
    }
}

}  // namespace reality
