#pragma once

#include <atomic>
#include <thread>

#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

/// Connectors that each send one key after another, and resend until it is accepted.
class Load {
public:
    explicit Load(const std::function<Response(const std::string& key)>& propose) : answers_(connectors) {
        for (std::size_t connector = 0; connector < connectors; ++connector) {
            threads_.emplace_back([this, propose, connector](const std::stop_token& abandoned) {
                const auto is_over = [&] { return finishing_ || abandoned.stop_requested(); };
                while (eventually([&] { return answered_ < allowed_ || is_over(); }) && !is_over()) {
                    const std::string key =
                        std::to_string(connector + answers_[connector].size() * connectors);
                    Response answer;
                    eventually([&] {
                        answer = propose(key);
                        return answer.status / 100 == 2 || abandoned.stop_requested();
                    });
                    answers_[connector].emplace_back(key, answer.json);
                    ++answered_;
                }
            });
        }
    }

    /// Waits for `count` more answers. Sending goes on a little further, so that what follows happens under
    /// load, and then rests, so that a slow machine does not make a longer test.
    bool advances_by(int count) {
        const int goal = answered_ + count;
        allowed_ = goal + 60;
        return eventually([&] { return answered_ >= goal; });
    }

    /// What the bridge answered, by dedupe key.
    JsonObject finish() {
        finishing_ = true;
        JsonObject all;
        for (std::size_t connector = 0; connector < connectors; ++connector) {
            threads_[connector].join();
            for (const auto& [key, answer] : answers_[connector]) all.set(key, answer);
        }
        return all;
    }

private:
    static constexpr std::size_t connectors = 6;

    std::vector<std::vector<std::pair<std::string, Json>>> answers_;
    std::atomic<int> answered_ = 0;
    std::atomic<int> allowed_ = 0;
    std::atomic<bool> finishing_ = false;
    std::vector<std::jthread> threads_;
};

/// The signals are exactly those that a load was promised, each in its place.
inline void check_answers(const JsonObject& answers, const Words& signals) {
    REQUIRE(signals.size() == answers.size());
    for (const auto& [key, answer] : answers) {
        const Json payload = payload_of(signals.at(answer["sequence"].integer().value() - 1));
        REQUIRE(payload["dedupeKey"] == Json(key));
        REQUIRE(payload["id"] == answer["id"]);
    }
}

}  // namespace reality::test
