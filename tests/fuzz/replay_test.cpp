#include <filesystem>
#include <fstream>
#include <sstream>

#include "reality/codec/json/parse.hpp"
#include "reality/tests/fuzz/targets/json_mutation.hpp"
#include "reality/tests/fuzz/targets/target.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::fuzz {
namespace {

Inputs past_findings(const Target& target) {
    Inputs inputs;
    const std::string folder = test::source_path("tests/fuzz/findings/" + std::string(target.name));
    if (!std::filesystem::exists(folder)) return inputs;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
        std::ostringstream input;
        input << std::ifstream(file.path(), std::ios::binary).rdbuf();
        inputs.push_back(input.str());
    }
    return inputs;
}

}  // namespace

TEST_CASE("each parser accepts its seeds and survives their first halves and past findings") {
    for (const Target& target : all_targets()) {
        for (const std::string& finding : past_findings(target)) {
            CAPTURE(target.name, finding);
            CHECK_NOTHROW(accepts(target, finding));
        }
        for (const std::string& seed : target.seeds()) {
            CAPTURE(target.name, seed);
            CHECK_NOTHROW(target.read(seed));
            CHECK_NOTHROW(accepts(target, seed.substr(0, seed.size() / 2)));
        }
    }
}

TEST_CASE("each parser of JSON survives changes to the values of its seeds") {
    for (const Target& target : all_targets()) {
        for (const std::string& seed : target.seeds()) {
            if (!try_parse_json(seed)) continue;
            for (unsigned change = 0; change < 40; ++change) {
                const std::string input = mutate_json(seed, change).value();
                CAPTURE(target.name, input);
                CHECK_NOTHROW(accepts(target, input));
            }
        }
    }
}

}  // namespace reality::fuzz
