#include "reality/engine-core/play/random.hpp"

#include <bit>

#include "reality/codec/text/unicode.hpp"

namespace reality::engine {

std::uint32_t fnv1a(std::string_view text) {
    std::uint32_t hash = 0x811c9dc5;
    for (const char16_t unit : to_utf16(text)) hash = (hash ^ unit) * 0x01000193;
    return hash;
}

// SplitMix32. It mixes four different numbers one to one, so at most one word is zero.
Generator::Generator(std::string_view seed, std::string_view stream) {
    std::uint32_t counter = fnv1a((std::string(seed) + '\0').append(stream));
    for (std::uint32_t& word : words_) {
        counter += 0x9e3779b9;
        word = (counter ^ (counter >> 16)) * 0x85ebca6b;
        word = (word ^ (word >> 13)) * 0xc2b2ae35;
        word ^= word >> 16;
    }
}

std::uint32_t Generator::next() {
    auto& [s0, s1, s2, s3] = words_;
    const std::uint32_t output = std::rotl(s1 * 5, 7) * 9;
    const std::uint32_t shifted = s1 << 9;
    s2 ^= s0;
    s3 ^= s1;
    s1 ^= s2;
    s0 ^= s3;
    s2 ^= shifted;
    s3 = std::rotl(s3, 11);
    return output;
}

}  // namespace reality::engine
