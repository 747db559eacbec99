#pragma once

#include "reality/net/problem.hpp"

// Every way in which the bridge refuses a request, beside those of any server.
namespace reality::bridge {

using net::Problem;
using net::reading_body;
using net::Refusal;

namespace problems {

using namespace net::problems;

inline constexpr Problem admin{401, "admin", "Send the operator token as Authorization: Bearer <token>."};
inline constexpr Problem panel{401, "panel", "Send a token from grant --panel that has not expired."};
inline constexpr Problem panel_code{401, "code", "The code has been used, or has expired. Ask for another."};
inline constexpr Problem capability{401, "capability", "This bridge does not know the link."};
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
inline constexpr Problem may_not_connect{403, "connect", "The connector's whoConnects does not allow this."};

inline constexpr Problem unknown_game{404, "game", "This bridge serves another game."};
inline constexpr Problem unknown_action{404, "action", "No such action is in the outbox. It may be done."};
inline constexpr Problem unknown_connection{404, "connection", "There is no such connection."};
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
inline constexpr Problem not_retried{409, "action",
                                     "The action is still waiting, or the settings no longer have it."};
inline constexpr Problem settings_changed{409, "changed",
                                          "The settings have changed meanwhile. Read them again."};
inline constexpr Problem name_taken{409, "name", "Another player has this name."};
inline constexpr Problem code_claimed{410, "pairing", "The link has already been handed out."};
inline constexpr Problem body_size{413, "size", "The body is larger than the limit."};

inline constexpr Problem configuration{422, "config",
                                       "The settings are wrong, so the old ones stay in force."};
inline constexpr Problem unknown_event{422, "event", "This webhook maps that event to no signal."};
inline constexpr Problem unknown_signal{422, "signal", "The manifest does not declare this signal."};
inline constexpr Problem wrong_source{422, "source", "The manifest gives this signal to another source."};
inline constexpr Problem report{422, "report",
                                "The report cannot be read, or the manifest does not declare it."};
inline constexpr Problem values{422, "values", "A value is not declared, or is out of its bounds."};

inline constexpr Problem rate{429, "rate", "Too many requests. Wait, then try again.", 60};
inline constexpr Problem too_many_codes{429, "pairings",
                                        "Too many codes are waiting. Try again when some have expired."};
inline constexpr Problem too_many_connections{429, "connections",
                                              "The connector has as many accounts as it may."};
inline constexpr Problem pending{429, "pending", "The player has too many unacknowledged signals."};
inline constexpr Problem schedule_full{429, "pending",
                                       "Too many delayed signals and broadcasts are waiting."};
inline constexpr Problem quota{429, "quota", "This token has used its signals for the minute."};
inline constexpr Problem too_many_streams{429, "streams", "Too many streams are open."};

inline constexpr Problem backlog_full{503, "backlog-full",
                                      "Too much is waiting for this player. Send the event again later.", 5};

}  // namespace problems
}  // namespace reality::bridge
