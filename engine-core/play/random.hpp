#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace reality::engine {

/// Runs record this number, so a change to `Generator` needs a new one.
inline constexpr int generator_version = 1;

/// 32-bit FNV-1a, over the text's UTF-16 units in place of bytes.
std::uint32_t fnv1a(std::string_view text);

/// xoshiro128**. One seed gives independent streams; a game's rules draw from `logic`.
class Generator {
public:
    explicit Generator(std::string_view seed, std::string_view stream = "logic");
    explicit Generator(const std::array<std::uint32_t, 4>& words) : words_(words) {}

    std::uint32_t next();
    /// In [0, 1).
    double draw() { return next() / 0x1p32; }

private:
    std::array<std::uint32_t, 4> words_{};
};

}  // namespace reality::engine
