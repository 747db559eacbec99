#include "reality/tests/faults/soak_traffic.hpp"

#include <algorithm>

#include "reality/codec/error.hpp"

namespace reality::test {

SoakLoad::SoakLoad(const TestBridge& bridge, std::vector<PairedPlayer> players, std::size_t playing,
                   unsigned seed)
    : bridge_(bridge),
      players_(std::move(players)),
      playing_(playing),
      answers_(connectors, Accepted(players_.size())) {
    for (int connector = 0; connector < connectors; ++connector) {
        threads_.emplace_back(
            [this, connector, seed](const std::stop_token& abandoned) { send(abandoned, connector, seed); });
    }
}

void SoakLoad::send(const std::stop_token& abandoned, int connector, unsigned seed) {
    constexpr std::size_t batch_size = 100;
    std::mt19937 random(seed + connector);
    std::int64_t keys = 0;
    const auto is_over = [&] { return finishing_ || abandoned.stop_requested(); };
    while (eventually([&] { return accepted_ < allowed_ || is_over(); }) && !is_over()) {
        const bool is_batch = random() % 2 == 0;
        std::vector<std::size_t> recipients(is_batch ? batch_size : 1);
        JsonArray proposals;
        for (std::size_t& player : recipients) {
            const bool is_for_crowd = is_batch && random() % 16 != 0;
            player = is_for_crowd ? playing_ + random() % (players_.size() - playing_) : random() % playing_;
            proposals.push_back(
                door_proposal(players_[player], std::to_string(++keys * connectors + connector)));
        }
        Response answer;
        while (answer.status / 100 != 2) {
            // Any answer but an acceptance ends this connector, which `finish` reports.
            if (answer.status != 0 || abandoned.stop_requested()) {
                refused_ = true;
                return;
            }
            eventually([&] {
                answer = is_batch ? bridge_.propose_batch(proposals)
                                  : bridge_.post("/v1/signals", proposals.front(), bridge_.token());
                return answer.status != 0 || abandoned.stop_requested();
            });
        }
        const JsonArray results = is_batch ? answer.json["results"].as_array() : JsonArray(1, answer.json);
        for (std::size_t index = 0; index < recipients.size(); ++index) {
            const Json& result = results.at(index);
            answers_[connector][recipients[index]].emplace_back(result["sequence"].integer().value_or(0),
                                                                result["id"].text());
            if (result["duplicate"] == Json(true)) ++duplicates_;
        }
        accepted_ += std::ssize(recipients);
    }
}

bool SoakLoad::advances_by(std::int64_t count) {
    const std::int64_t goal = accepted_ + count;
    allowed_ = goal + count;
    return eventually([&] { return accepted_ >= goal || refused_; }) && !refused_;
}

SoakLoad::Accepted SoakLoad::finish() {
    finishing_ = true;
    for (std::jthread& thread : threads_) thread.join();
    if (refused_) throw Error("the bridge refused a proposal");
    Accepted all(players_.size());
    for (std::size_t player = 0; player < all.size(); ++player) {
        for (const Accepted& some : answers_)
            all[player].insert(all[player].end(), some[player].begin(), some[player].end());
        std::ranges::sort(all[player]);
    }
    return all;
}

bool SlowReader::reads_next(const TestBridge& bridge) {
    auto signal = stream_ ? stream_->next_signal() : std::nullopt;
    if (!signal) {
        stream_.emplace(
            Socket(bridge.port(), 1024),
            Request{.path = "/v1/events?after=" + std::to_string(cursor_), .bearer = player_.capability});
        signal = stream_->next_signal();
    }
    return signal && signal->sequence == ++cursor_;
}

void reconnect_storm(const TestBridge& bridge, const std::vector<PairedPlayer>& players,
                     std::mt19937& random) {
    std::vector<Socket> sockets;
    std::vector<std::size_t> answered;
    for (const PairedPlayer& player : players) {
        const std::string request = request_bytes({.path = "/v1/events", .bearer = player.capability});
        const auto manner = random() % 3;
        if (manner == 0) answered.push_back(sockets.size());
        sockets.emplace_back(bridge.port(), 1024)
            .send(manner == 1 ? request.substr(0, random() % request.size()) : request);
    }
    for (const std::size_t index : answered) {
        const Response head = sockets[index].read_response();
        if (head.status != 200) throw Error("a stream was refused in a storm: " + head.outcome());
    }
}

}  // namespace reality::test
