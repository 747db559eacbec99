// What libFuzzer calls. REALITY_FUZZ names the target, whose seeds are first written to the folder
// REALITY_FUZZ_SEEDS, if that is set. Without a target, the program lists them all.
#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "reality/tests/fuzz/targets/json_mutation.hpp"
#include "reality/tests/fuzz/targets/target.hpp"

namespace {
reality::fuzz::Target chosen_target;
}

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): libFuzzer's names, before any thread.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    const auto targets = reality::fuzz::all_targets();
    const char* name = std::getenv("REALITY_FUZZ");
    const auto found = std::ranges::find(targets, name ? name : "", &reality::fuzz::Target::name);
    if (found == targets.end()) {
        if (name) std::cerr << "There is no target \"" << name << "\". The targets are:\n";
        for (const auto& target : targets) (name ? std::cerr : std::cout) << target.name << '\n';
        std::exit(name ? 2 : 0);
    }
    chosen_target = *found;
    if (const char* folder = std::getenv("REALITY_FUZZ_SEEDS")) {
        int number = 0;
        for (const std::string& seed : chosen_target.seeds())
            std::ofstream(folder + ("/seed-" + std::to_string(++number)), std::ios::binary) << seed;
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    reality::fuzz::accepts(chosen_target, {bytes, size});
    return 0;
}

// Weak, because the tests link this file without libFuzzer.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t size_max);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t size_max,
                                               unsigned seed) {
    const auto mutated = seed % 2 == 0 ? reality::fuzz::mutate_json({bytes, size}, seed) : std::nullopt;
    if (!mutated || mutated->size() > size_max) return LLVMFuzzerMutate(bytes, size, size_max);
    return mutated->copy(bytes, size_max);
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
