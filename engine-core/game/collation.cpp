#include "reality/engine-core/game/collation.hpp"

#include <algorithm>
#include <array>

namespace reality::engine {
namespace {

constexpr auto primary_weights = [] {
    constexpr std::string_view order =
        R"x( _-,;:!?.'"()[]{}@*/\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz)x";
    std::array<std::size_t, 256> weights{};
    for (std::size_t byte = 0; byte < weights.size(); ++byte) {
        const auto folded = static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
        const std::size_t rank = order.find(folded);
        weights[byte] = rank == std::string_view::npos ? order.size() + byte : rank;
    }
    return weights;
}();

std::size_t primary_weight(char c) {
    return primary_weights[static_cast<unsigned char>(c)];
}

}  // namespace

bool collates_before(std::string_view left, std::string_view right) {
    if (!std::ranges::equal(left, right, {}, primary_weight, primary_weight))
        return std::ranges::lexicographical_compare(left, right, {}, primary_weight, primary_weight);
    return left > right;  // They differ by case at most, and lower case has the higher code.
}

}  // namespace reality::engine
