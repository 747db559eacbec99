#pragma once

#include <unordered_map>

#include "reality/engine-core/solver/outlooks.hpp"
#include "reality/engine-core/solver/regions.hpp"

namespace reality::engine {

/// Short texts that are equal for two states exactly when these agree in all that is relevant.
class StateKeys {
public:
    explicit StateKeys(const Regions& regions) : regions_(regions) {}

    /// `extra` stands for whatever else tells two situations apart.
    std::string key_of(const State& state, const Outlooks::Outlook& outlook, std::string_view extra);

private:
    void add_number(std::uint64_t number);
    void add_text(const std::string& text);
    void add_listed(const std::vector<std::string>& ids, const IdSet& relevant);
    void add_flag(const Json& value, const NumberUse& use);
    void add_scene(const State& state);
    void add_progress(const State& state);

    /// That of the key being made.
    const Relevance* relevance_ = nullptr;
    const Regions& regions_;
    std::unordered_map<std::string, std::uint32_t> text_numbers_;
    std::string key_;
};

}  // namespace reality::engine
