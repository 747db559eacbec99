#pragma once

#include "reality/transport/client/client.hpp"

// A bridge, a network, a game and a clock, all in memory.
namespace reality::test {

/// One request, as the bridge's end sees it.
struct Connection {
    HttpRequest request;
    /// The URL after the bridge's address.
    std::string route;
    std::int64_t opened_ms = 0;
    HttpProgress head;
    std::string unread;
    bool closed_by_client = false;

    /// What the bridge keeps for a stream or a long poll.
    bool serving = false;
    std::int64_t after = 0;
    std::int64_t due_ms = 0;

    void reply(int status, std::string body, std::string content_type = "application/json");
    void refuse(int status, std::string_view code);
    void start_stream();
    void fail();
    bool is(std::string_view route_start) const { return route.starts_with(route_start); }
};

enum class BridgeKind {
    ours,
    /// No paging, long poll, opening comment, clock or 409.
    plain
};

class FakeBridge final : public Http {
public:
    FakeBridge(const Moment& clock, BridgeKind kind) : clock_(clock), kind_(kind) {}

    std::unique_ptr<HttpExchange> start(const HttpRequest& request) override;
    void update() override;

    /// Stores a signal under the next sequence, after `change` has had its say.
    void publish(const std::string& name = "bell", const std::function<void(Signal&)>& change = {});
    void publish_many(int count);
    void publish_filler(wire::Filler kind);
    void rotate_key();
    void drop_connections();

    std::vector<std::shared_ptr<Connection>> requests(std::string_view route_start) const;
    /// The `through` of each acknowledgement that was accepted.
    std::vector<std::int64_t> acks;
    /// By sequence, from 1. An empty one is left out of every answer.
    std::vector<std::string> signals;
    /// Stands between the client and the bridge. True when it has dealt with the request.
    std::function<bool(Connection&)> proxy;
    bool revoked = false;
    /// The bridge's clock, which a test may step. It runs with the steady clock.
    std::int64_t now_ms() const { return clock_.steady_ms + clock_offset_ms; }
    std::int64_t clock_offset_ms = 1'799'999'995'000;
    /// What `/v1/keys` says of the key, beside its id and its bytes.
    wire::VerifyingKey key_terms;

private:
    void route(Connection& connection);
    bool tells_time(const Connection& connection) const;
    void serve_stream(Connection& connection) const;
    void serve_poll(Connection& connection) const;
    std::int64_t last() const { return std::ssize(signals); }

    const Moment& clock_;
    BridgeKind kind_;
    std::vector<std::shared_ptr<Connection>> connections_;
    std::vector<std::shared_ptr<Connection>> serving_;
    std::string kid_ = "k-1";
    SigningKey key_{sha256(kid_)};
    std::set<std::string> expiring_;
    int published_ = 0;
};

struct FakeSave {
    SavePosition position;
    std::set<std::int64_t> ahead;
    /// The sequences that had an effect, in order.
    std::vector<std::int64_t> effects;
};

class FakeGame final : public SignalSink {
public:
    std::optional<SavePosition> position() override;
    Receipt receive(const Delivery& delivery) override;
    void reposition(const std::string& player_id, std::int64_t cursor) override;
    void begin_save() override;
    SaveProgress save_progress() override;
    ReportBook* report_book() override { return book ? &*book : nullptr; }

    /// Absent on the title screen.
    std::optional<FakeSave> live = FakeSave{};
    FakeSave disk;
    std::optional<ReportBook> book;
    /// What the disk answers.
    SaveProgress disk_state = SaveProgress::durable;
    bool busy = false;
    bool keeps_only_a_cursor = false;
    int saves_begun = 0;
    std::vector<std::int64_t> fillers;
    std::vector<std::int64_t> resets;

private:
    FakeSave saving_;
};

using Numbers = std::vector<std::int64_t>;
using Reports = std::vector<std::string>;

struct World {
    explicit World(BridgeKind kind = BridgeKind::ours);

    /// Starts the client, or starts it again as after a crash.
    void connect();
    /// Updates as a program without frames does, sleeping for as long as the client allows.
    void run(std::int64_t duration_ms);
    /// Such as `1 applied` and `2 refused signature`, for all deliveries so far.
    std::vector<std::string> reports;
    std::string log;
    int updates = 0;

    Moment clock{.steady_ms = 5'000, .wall_ms = 1'800'000'000'000};
    FakeBridge bridge;
    FakeGame game;
    Link link{.bridge_url = "https://bridge.test/base", .player_id = "p-a", .capability = "secret-a"};
    ClientOptions options{.game_id = "vault", .signals = {"bell", "door"}, .settings = {.seed = 1}};
    std::optional<Client> client;
};

/// A proxy that deals with one route and lets the rest through.
std::function<bool(Connection&)> on_route(const std::string& route,
                                          const std::function<void(Connection&)>& deal);

/// `first` to `last`, both included.
std::vector<std::int64_t> sequences(std::int64_t first, std::int64_t last);

}  // namespace reality::test
