#pragma once

#include <functional>

#include "reality/engine-core/session/session.hpp"

// Judging a `.wsrun`: the entries of one speedrun, sealed by hashes.
namespace reality::engine {

inline constexpr std::string_view run_format = "web-scumm-speedrun";
inline constexpr std::size_t run_bytes_max = std::size_t{64} << 20;
inline constexpr std::size_t chunk_entries = 500;

enum class RunVerdict {
    inconclusive,
    invalid_replay,
    unsupported_version,
    modified_game,
    invalid_category_rule,
    missing_reality_proof,
    /// Every check passed.
    valid,
    /// The same, in a category whose time or seed only a witness could vouch for.
    valid_unranked,
};
/// The format's spelling, such as `invalid-replay`.
std::string_view to_string(RunVerdict verdict);

struct Judgement {
    /// `inconclusive` when every check that could be made passed, and some could not.
    RunVerdict verdict = RunVerdict::inconclusive;
    /// Such as `replay-diverged`.
    std::string code;
    /// A refusal names the JSON path.
    std::string reason;
    /// For people: what passed, and what was left out and why, up to the first refusal.
    std::vector<std::string> checked;
    std::vector<std::string> not_checked;
};

struct SignalProof {
    /// What the bridge signed, when the signature is good and is for this game and player.
    std::optional<SignalInput> signal;
    /// Why a game refuses or skips it, such as `key-window` or `expired`; empty when it applies.
    std::string refusal;
};
/// Verifies a signed signal for the player of `recorded`, at the time that it was received.
using CheckSignal = std::function<SignalProof(std::string_view jws, const SignalInput& recorded)>;

/// What a judge has besides the game. Each is null when it is not at hand.
struct RunContext {
    /// For `add_layouts`.
    Json layouts;
    /// For `known_fingerprint`.
    Json fingerprint;
};

/// `game` is a game's JSON or its IR. Throws `Error` only when the game is broken: a bad run is a verdict.
/// Without `check_signal`, signatures are reported as not checked.
Judgement verify_run(const Json& game, const Json& run, const CheckSignal& check_signal = {},
                     const RunContext& context = {});

/// The same, of a run's file. Text that is no JSON is a verdict too.
Judgement verify_run_text(const Json& game, std::string_view run, const CheckSignal& check_signal,
                          const RunContext& context);

/// The checks that need no game: shape, versions, the world's hash, the order of chunks, the final proof.
Judgement check_run(const Json& run);

}  // namespace reality::engine
