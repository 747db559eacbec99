#include "reality/engine-core/solver/signal_samples.hpp"

#include <algorithm>
#include <cmath>

namespace reality::engine {
namespace {

constexpr std::size_t samples_of_signal_max = 1000;

struct ValueSamples {
    JsonArray values;
    bool is_complete = true;
};

bool any_flag(const Relevance& relevance, bool NumberUse::*moves) {
    return std::ranges::any_of(relevance.flags, [&](const auto& flag) { return flag.second.*moves; });
}

ValueSamples sample_numbers(const ValueDeclaration& declared, const Relevance& relevance) {
    const bool is_added_to = any_flag(relevance, &NumberUse::rises) || any_flag(relevance, &NumberUse::falls);
    const bool is_only_compared = !is_added_to && !relevance.compares_with_values;
    std::set<double> marks = relevance.numbers;
    marks.insert({0, declared.least, declared.most});

    // Once a sum is past all that it is compared with, more makes no difference.
    const double highest = std::max(relevance.numbers.empty() ? 0 : *relevance.numbers.rbegin(), 0.0);
    const bool only_rises =
        !any_flag(relevance, &NumberUse::falls) && !relevance.compares_with_values && declared.least >= 0;
    const double count =
        (only_rises ? std::clamp(std::floor(highest) + 1, declared.least, declared.most) : declared.most) -
        declared.least + 1;
    const bool is_counted_through = !is_only_compared && declared.type == ValueDeclaration::Type::integer &&
                                    count <= samples_of_signal_max;

    std::set<double> numbers;
    for (int step = 0; is_counted_through && step < count; ++step) numbers.insert(declared.least + step);
    for (auto mark = marks.begin(); !is_counted_through && mark != marks.end(); ++mark) {
        const double next = std::next(mark) == marks.end() ? *mark : *std::next(mark);
        for (const double near : {*mark, *mark + 1, (*mark + next) / 2})
            numbers.insert(declared.nearest(near).as_number());
    }
    return {Json::array_of(numbers).as_array(), is_only_compared || is_counted_through};
}

ValueSamples sample_values(const ValueDeclaration& declared, const Relevance& relevance) {
    switch (declared.type) {
        case ValueDeclaration::Type::boolean: return {JsonArray{true, false}};
        case ValueDeclaration::Type::choice: return {Json::array_of(declared.choices).as_array()};
        case ValueDeclaration::Type::text: {
            IdSet texts = relevance.texts;
            texts.insert({"", "\xC2\xA4"});  // No text, and one that a game is unlikely to look for.
            return {Json::array_of(texts).as_array(), !relevance.compares_with_values};
        }
        default: return sample_numbers(declared, relevance);
    }
}

}  // namespace

SignalSamples sample_signals(const Game& game, const Relevance& relevance) {
    SignalSamples samples;
    for (const auto& [id, signal] : game.signals) {
        if (!relevance.covers_signal(id)) continue;
        std::vector<JsonObject> combinations(1);
        for (const ValueDeclaration& declared : values_declared_for(game.signal_values, id)) {
            if (!relevance.values.contains(declared.name)) continue;
            const auto [values, is_complete] = sample_values(declared, relevance);
            // Those so far lack this value, as a signal may.
            const std::size_t earlier = combinations.size();
            if (!is_complete || earlier * values.size() > samples_of_signal_max) samples.incomplete = id;
            for (std::size_t number = 0; number < std::min(earlier * values.size(), samples_of_signal_max);
                 ++number) {
                JsonObject combination = combinations[number % earlier];
                combination.set(declared.name, values[number / earlier]);
                combinations.push_back(std::move(combination));
            }
        }
        for (JsonObject& values : combinations)
            samples.signals.push_back({.signal = id, .source = signal.source, .values = std::move(values)});
    }
    return samples;
}

}  // namespace reality::engine
