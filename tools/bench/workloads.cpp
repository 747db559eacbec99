#include "reality/tools/bench/workloads.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "reality/codec/error.hpp"
#include "reality/codec/json/field.hpp"
#include "reality/codec/json/parse.hpp"
#include "reality/codec/json/write.hpp"
#include "reality/tools/bench/http.hpp"
#include "reality/tools/bench/servers.hpp"

namespace reality::bench {

std::uint64_t scatter(std::uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

void append_scattered_hex(std::string& out, std::uint64_t seed) {
    std::array<char, 64> digits{};
    for (std::size_t i = 0; i < digits.size(); ++i) {
        if (i % 16 == 0) seed = scatter(seed);
        digits[i] = "0123456789abcdef"[seed >> i % 16 * 4 & 15];
    }
    out.append(digits.data(), digits.size());
}

namespace {

/// Numbered requests whose answers are read as JSON, for the steps that are not timed.
class JsonCalls : public Workload {
public:
    using Write = std::function<void(std::size_t, std::string&)>;
    using Read = std::function<void(std::size_t, const Field&)>;

    static void run(const Server& bridge, std::size_t count, std::uint64_t status, Write write, Read read) {
        JsonCalls calls;
        calls.status_ = status;
        calls.write_ = std::move(write);
        calls.read_ = std::move(read);
        run_load(bridge, calls, {.clients = 64, .requests = count});
    }

    std::uint64_t write_request(std::string& out) override {
        write_(sent_, out);
        return sent_++;
    }

    bool check_reply(std::uint64_t ticket, std::string_view bytes) override {
        const auto body = reply_body(bytes, status_);
        if (!body) return false;
        const Json answer = parse_json(*body);
        read_(ticket, Field(answer, "answer"));
        return true;
    }

private:
    std::uint64_t status_ = 0;
    Write write_;
    Read read_;
    std::size_t sent_ = 0;
};

}  // namespace

FixedRequest::FixedRequest(std::string_view method_and_path, std::string_view bearer, std::string_view body,
                           std::uint64_t status)
    : status_(status) {
    append_request(request_, method_and_path, bearer, body);
}

std::uint64_t FixedRequest::write_request(std::string& out) {
    out += request_;
    return 0;
}

bool FixedRequest::check_reply(std::uint64_t /*ticket*/, std::string_view bytes) {
    return reply_body(bytes, status_).has_value();
}

Json fetch_json(const Server& bridge, const std::string& path, std::string_view bearer) {
    Json fetched;
    JsonCalls::run(
        bridge, 1, 200, [&](std::size_t, std::string& out) { append_request(out, "GET " + path, bearer); },
        [&](std::size_t, const Field& answer) { fetched = answer.json(); });
    return fetched;
}

std::vector<Player> pair_players(const Server& bridge, const std::string& token, std::size_t count) {
    const std::string game = compact_json(JsonObject{{"gameId", bench_game}});
    std::vector<std::string> paths(count);
    std::vector<Player> players(count);
    JsonCalls::run(
        bridge, count, 201,
        [&](std::size_t, std::string& out) { append_request(out, "POST /v1/pairings", "", game); },
        [&](std::size_t i, const Field& answer) { paths[i] = "/v1/pairings/" + answer["code"].string(); });
    JsonCalls::run(
        bridge, count, 200,
        [&](std::size_t i, std::string& out) { append_request(out, "POST " + paths[i] + "/confirm", token); },
        [&](std::size_t i, const Field& answer) { players[i].id = answer["playerId"].string(); });
    JsonCalls::run(
        bridge, count, 200,
        [&](std::size_t i, std::string& out) { append_request(out, "GET " + paths[i], ""); },
        [&](std::size_t i, const Field& answer) { players[i].capability = answer["capability"].string(); });
    return players;
}

Player& SignalWorkload::player_of(std::uint64_t signal) {
    return players_[(is_in_turn_ ? signal : scatter(signal * 3)) % recipients_];
}

void SignalWorkload::note_sending() {
    if (sendings_) sendings_->push_back({.at_us = steady_clock_us()});
}

void SignalWorkload::note_accepted(std::uint64_t signal, std::uint64_t sequence) {
    Player& player = player_of(signal);
    if (sendings_) {
        SignalMoment& sending = sendings_->at(signal - first_timed_);
        sending.player = &player - players_.data();
        sending.sequence = sequence;
    }
    ++player.count;
    player.highest = std::max(player.highest, sequence);
    player.sum += sequence;
}

void Proposals::append_proposal() {
    const std::uint64_t proposal = sent_++;
    body_.append(R"({"playerId":")").append(player_of(proposal).id);
    body_.append(R"(","signal":")").append(bench_signal).append(R"(","source":")").append(bench_source);
    append_scattered_hex(body_.append(R"(","dedupeKey":")"), proposal * 3 + 1);
    append_scattered_hex(body_.append(R"(","evidenceHash":")"), proposal * 3 + 2);
    body_.append(R"("})");
}

std::uint64_t Proposals::write_request(std::string& out) {
    const std::uint64_t first = sent_;
    body_ = batch_size_ == 0 ? "" : R"({"signals":[)";
    append_proposal();
    while (sent_ < first + batch_size_) {
        body_ += ',';
        append_proposal();
    }
    if (batch_size_ != 0) body_ += "]}";
    note_sending();
    append_request(out, batch_size_ == 0 ? "POST /v1/signals" : "POST /v1/signals/batch", token_, body_);
    return first;
}

// Results are flat objects, so they are scanned: parsing them would take the processor from the server.
bool Proposals::check_reply(std::uint64_t ticket, std::string_view bytes) {
    const bool is_batch = batch_size_ != 0;
    const auto body = reply_body(bytes, is_batch ? 200 : 202);
    if (!body) return false;
    std::string_view rest = *body;
    for (std::size_t i = 0; i < std::max<std::size_t>(batch_size_, 1); ++i) {
        const std::string_view result = rest.substr(0, rest.find('}') + 1);
        rest.remove_prefix(result.size());
        const std::uint64_t sequence = number_after(result, R"("sequence":)");
        if (sequence == 0 || result.find(R"("duplicate":false)") == std::string_view::npos ||
            (is_batch && number_after(result, R"("status":)") != 202)) {
            throw Error("the bridge did not accept a proposal: " + in_quotes(result));
        }
        note_accepted(ticket + i, sequence);
    }
    return true;
}

std::vector<SignalMoment> SignalWorkload::send_timed(const Server& bridge, const Load& load) {
    first_timed_ = sent_;
    sendings_.emplace();
    const Measurement measured = run_load(bridge, *this, load);
    std::vector<SignalMoment> sendings = std::exchange(sendings_, std::nullopt).value();
    if (load.per_second > 0) {
        for (std::size_t i = 0; i < sendings.size(); ++i)
            sendings[i].at_us = measured.started_at_us + load.due_us(i);
    }
    return sendings;
}

void SignalWorkload::check_sequences() const {
    for (const Player& player : players_) {
        if (player.highest != player.count || player.sum != player.count * (player.count + 1) / 2) {
            throw Error("the sequences of " + player.id + " are not 1 to " + std::to_string(player.count));
        }
    }
}

Connection open_stream(const Server& bridge, const Player& player) {
    std::string request;
    append_request(request, "GET /v1/events?values=1&after=" + std::to_string(player.highest),
                   player.capability);
    Connection stream(bridge.port);
    stream.send(request);
    for (std::string reply; !reply_body(reply, 200);) stream.receive(reply);
    return stream;
}

void wait_for_no_streams(const Server& bridge) {
    const std::int64_t deadline_us = steady_clock_us() + std::int64_t{patience_ms} * 1'000;
    while (true) {
        const Json health = fetch_json(bridge, "/healthz");
        if (Field(health, "answer")["streams"].integer(0, INT32_MAX) == 0) return;
        if (steady_clock_us() > deadline_us) throw Error("the bridge still counts streams that were closed");
        pause_for(1);
    }
}

std::vector<Connection> open_idle_streams(const Server& bridge, const std::vector<Player>& players,
                                          std::size_t count) {
    std::vector<Connection> streams;
    streams.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        streams.push_back(open_stream(bridge, players[i % players.size()]));
    }
    const auto expected = static_cast<std::int64_t>(count);
    const Json health = fetch_json(bridge, "/healthz");
    Field(health, "answer")["streams"].integer(expected, expected);
    return streams;
}

}  // namespace reality::bench
