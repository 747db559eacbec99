#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "reality/codec/crypto/crypto.hpp"
#include "reality/codec/error.hpp"

// Each parser as a function of bytes. `./dev fuzz` mutates the seeds, and the tests replay them.
namespace reality::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
    std::string_view name;
    /// Throws `Error` to refuse the input. Any other exception is a finding.
    void (*read)(std::string_view input);
    /// Inputs that it accepts.
    Inputs (*seeds)();
};

std::vector<Target> all_targets();
std::span<const Target> api_targets();
std::span<const Target> badge_targets();
std::span<const Target> bridge_targets();
std::span<const Target> connector_targets();
std::span<const Target> game_targets();
std::span<const Target> http_targets();
std::span<const Target> rule_targets();
std::span<const Target> snapshot_targets();
std::span<const Target> wire_targets();

/// False when the target refuses the input.
bool accepts(const Target& target, std::string_view input);

/// Makes a finding of a property that does not hold.
void must(bool holds, const char* property);

/// Runs a step that must not refuse, such as reading what we wrote.
template <typename Step>
auto without_refusal(Step&& step) {
    try {
        return step();
    } catch (const Error& error) {
        throw std::logic_error(std::string("our own output was refused: ") + error.what());
    }
}

/// The input's first line, which is removed. It carries what a parser needs besides its bytes.
std::string_view take_line(std::string_view& input);

/// The text of examples/lighthouse/game.json.
std::string example_game_text();

const SigningKey& fixed_key();
inline constexpr std::int64_t fixed_now_ms = 1'800'000'000'000;

}  // namespace reality::fuzz
