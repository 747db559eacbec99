#pragma once

#include <optional>
#include <vector>

#include "reality/codec/json/json.hpp"
#include "reality/tools/bench/load.hpp"

// What the benchmark sends, and what it demands of each answer.
namespace reality::bench {

/// The size of a signed signal, which is what a baseline is given to store.
inline constexpr std::size_t message_bytes = 450;

/// SplitMix64: scatters its input, and never gives two inputs one output.
std::uint64_t scatter(std::uint64_t value);
/// 64 digits.
void append_scattered_hex(std::string& out, std::uint64_t seed);

struct Player {
    std::string id;
    std::string capability;
    /// Of the sequences that the bridge has given this player.
    std::uint64_t count = 0;
    std::uint64_t highest = 0;
    std::uint64_t sum = 0;
};

/// When a signal was sent, or arrived.
struct SignalMoment {
    /// An index into the players.
    std::size_t player = 0;
    std::uint64_t sequence = 0;
    std::int64_t at_us = 0;
};

/// The same request each time, whose answer must have that status.
class FixedRequest : public Workload {
public:
    FixedRequest(std::string_view method_and_path, std::string_view bearer, std::string_view body = "",
                 std::uint64_t status = 200);

    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    std::string request_;
    std::uint64_t status_;
};

Json fetch_json(const Server& bridge, const std::string& path, std::string_view bearer = "");

/// Starts, confirms and claims a pairing for each.
std::vector<Player> pair_players(const Server& bridge, const std::string& token, std::size_t count);

/// Requests that give signals to random players, who keep count of their sequences.
class SignalWorkload : public Workload {
public:
    explicit SignalWorkload(std::vector<Player>& players) : players_(players), recipients_(players.size()) {}

    /// From now on only the first `count` players get any: at random, or else one after another.
    void set_recipients(std::size_t count, bool in_turn = false) {
        recipients_ = count;
        is_in_turn_ = in_turn;
    }
    /// Runs a load of single signals, and returns when each was sent; in an open loop, when it was due.
    std::vector<SignalMoment> send_timed(const Server& bridge, const Load& load);
    std::uint64_t sent() const { return sent_; }
    /// Throws `Error` unless the sequences of each player add up to 1, 2, 3…
    void check_sequences() const;

protected:
    Player& player_of(std::uint64_t signal);
    void note_sending();
    void note_accepted(std::uint64_t signal, std::uint64_t sequence);

    std::uint64_t sent_ = 0;

private:
    std::vector<Player>& players_;
    std::size_t recipients_;
    bool is_in_turn_ = false;
    std::uint64_t first_timed_ = 0;
    std::optional<std::vector<SignalMoment>> sendings_;
};

/// Each has a new dedupe key and an evidence hash. All must be accepted.
class Proposals : public SignalWorkload {
public:
    Proposals(std::vector<Player>& players, std::string token)
        : SignalWorkload(players), token_(std::move(token)) {}

    /// Goes on where `earlier` has got to, for a copy of its store and its players.
    Proposals(std::vector<Player>& players, const Proposals& earlier) : Proposals(players, earlier.token_) {
        sent_ = earlier.sent_;
    }

    /// Proposals in each request from now on: 0 takes the single route.
    void set_batch_size(std::size_t size) { batch_size_ = size; }

    std::uint64_t write_request(std::string& out) override;
    bool check_reply(std::uint64_t ticket, std::string_view bytes) override;

private:
    void append_proposal();

    std::string token_;
    std::size_t batch_size_ = 0;
    std::string body_;
};

/// Returns once the stream is open, after the last signal that the player has been given.
Connection open_stream(const Server& bridge, const Player& player);
/// Returns once the bridge has seen every stream close, and so signs for nobody at acceptance.
void wait_for_no_streams(const Server& bridge);
/// Opens streams that have nothing to deliver, and confirms that the bridge counts them all.
std::vector<Connection> open_idle_streams(const Server& bridge, const std::vector<Player>& players,
                                          std::size_t count);

}  // namespace reality::bench
