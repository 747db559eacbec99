#include "reality/tests/fuzz/targets/target.hpp"

#include <algorithm>
#include <stdexcept>

#include "reality/codec/error.hpp"
#include "reality/platform/files.hpp"

namespace reality::fuzz {

std::vector<Target> all_targets() {
    std::vector<Target> all;
    for (const auto group :
         {wire_targets(), http_targets(), connector_targets(), badge_targets(), rule_targets(), api_targets(),
          game_targets(), bridge_targets(), snapshot_targets()})
        all.insert(all.end(), group.begin(), group.end());
    return all;
}

bool accepts(const Target& target, std::string_view input) {
    try {
        target.read(input);
        return true;
    } catch (const Error&) {
        return false;
    }
}

void must(bool holds, const char* property) {
    if (!holds) throw std::logic_error(std::string("it does not hold that ") + property);
}

std::string_view take_line(std::string_view& input) {
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    return line;
}

const SigningKey& fixed_key() {
    static const SigningKey key(std::string(SigningKey::seed_bytes, 'k'));
    return key;
}

std::string example_game_text() {
    return read_text_file(REALITY_SOURCE_DIR "/examples/lighthouse/game.json", 1 << 20);
}

}  // namespace reality::fuzz
