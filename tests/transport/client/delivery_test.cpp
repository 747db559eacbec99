#include <algorithm>

#include "reality/codec/json/parse.hpp"
#include "reality/tests/support/test.hpp"
#include "reality/tests/transport/client/world.hpp"

namespace reality::test {

using namespace wire;

TEST_CASE("a burst is applied in order with one save and one acknowledgement") {
    World world(GENERATE(BridgeKind::ours, BridgeKind::plain));
    world.options.poll_only = GENERATE(false, true);
    world.run(100);
    CHECK(world.client->status() == ClientStatus::open);
    world.bridge.publish_many(600);
    world.run(3'000);
    CHECK(world.game.disk.effects == sequences(1, 600));
    CHECK(world.game.saves_begun == 1);
    CHECK(world.bridge.acks == Numbers{0, 600});
    CHECK(world.client->cursors() == Cursors{600, 600, 600});
    CHECK(world.client->settled());
}

TEST_CASE("a flow that never pauses is still saved") {
    World world;
    for (int i = 0; i < 350; ++i) {
        world.bridge.publish();
        world.run(10);
    }
    CHECK(world.game.saves_begun == 3);
    CHECK(world.client->cursors().durable >= 290);
}

TEST_CASE("one update does a bounded amount of work") {
    World world;
    world.bridge.publish_many(100);
    while (world.reports.empty()) world.run(1);
    CHECK(world.reports.size() == Client::deliveries_per_update_max);
}

TEST_CASE("only what a finished save holds is acknowledged") {
    World world;
    world.game.disk_state = SaveProgress::pending;
    world.bridge.publish();
    world.run(5'000);
    world.bridge.publish();
    world.run(5'000);
    CHECK(world.client->cursors() == Cursors{2, 2, 0});
    CHECK(world.game.saves_begun == 1);
    CHECK(!world.client->settled());

    world.game.disk_state = SaveProgress::durable;
    world.run(1'000);
    CHECK(world.bridge.acks == Numbers{0, 1, 2});
}

TEST_CASE("a failed save is tried again and never acknowledged") {
    World world;
    world.game.disk_state = SaveProgress::failed;
    world.bridge.publish();
    world.run(20'000);
    CHECK(world.client->status() == ClientStatus::retrying);
    CHECK(world.client->cursors().durable == 0);
    CHECK(world.game.saves_begun < 8);

    world.game.disk_state = SaveProgress::durable;
    world.run(60'000);
    CHECK(world.client->status() == ClientStatus::open);
    CHECK(world.game.disk.effects == Numbers{1});
    CHECK(world.bridge.acks.back() == 1);
}

TEST_CASE("a crash between a save and its acknowledgement is settled at the next start") {
    World world;
    world.bridge.publish_many(3);
    world.game.live = FakeSave{.position = {"p-a", 3}};
    world.run(1'000);
    CHECK(world.bridge.acks == Numbers{3});
    CHECK(world.reports.empty());
}

TEST_CASE("a busy game gets its signals later while memory stays bounded") {
    World world;
    world.game.busy = true;
    world.bridge.publish_many(1'000);
    world.run(120'000);
    CHECK(world.client->cursors().delivered == 0);
    CHECK(world.client->cursors().received < 400);

    world.game.busy = false;
    world.run(2'000);
    CHECK(world.game.disk.effects == sequences(1, 1'000));
    CHECK(world.bridge.requests("v1/events").size() == 1);
}

TEST_CASE("nothing is read on a title screen") {
    World world;
    world.game.live.reset();
    world.bridge.publish();
    world.run(5'000);
    CHECK(world.client->status() == ClientStatus::waiting);
    CHECK(world.bridge.requests("v1/events").empty());
    world.game.live = FakeSave{};
    world.run(2'000);
    CHECK(world.game.disk.effects == Numbers{1});
}

TEST_CASE("expired and undeclared signals and fillers move the cursor with no effect") {
    World world;
    world.bridge.publish("bell", [](Signal& signal) { signal.expires_at_ms = 1; });
    world.bridge.publish("from.a.later.edition");
    world.bridge.publish(std::string(filler_signal));
    world.bridge.publish("door");
    world.run(1'000);
    CHECK(world.reports == Reports{"1 skipped expired", "2 skipped signal", "3 skipped gap", "4 applied"});
    CHECK(world.game.fillers == Numbers{3});
    CHECK(world.game.disk.effects == Numbers{4});
    CHECK(world.client->cursors().durable == 4);
}

TEST_CASE("a signal for another game or player or session is refused and counted") {
    World world;
    world.link.session_id = "s-ours";
    world.bridge.publish("bell", [](Signal& signal) { signal.game_id = "other"; });
    world.bridge.publish("bell", [](Signal& signal) { signal.player_id = "p-b"; });
    world.bridge.publish("bell", [](Signal& signal) {
        signal.binding = {"default", "prod", "bridge.test", "s-theirs", "k-1"};
    });
    world.bridge.signals.emplace_back("not a signal");
    world.run(400);
    CHECK(world.reports ==
          Reports{"1 refused game", "2 refused player", "3 refused audience-mismatch", "4 refused shape"});
    CHECK(world.client->refusals().at("player") == 1);
    CHECK(world.client->cursors() == Cursors{4, 0, 0});
    CHECK(world.game.saves_begun == 0);
}

TEST_CASE("a gap is asked for again at growing intervals while later signals flow") {
    World world(GENERATE(BridgeKind::ours, BridgeKind::plain));
    world.options.poll_only = GENERATE(false, true);
    world.game.keeps_only_a_cursor = GENERATE(false, true);
    world.bridge.publish_many(3);
    const std::string genuine = world.bridge.signals[1];
    const std::string forged = genuine.substr(0, genuine.rfind('.')) + "." + std::string(86, 'A');
    world.bridge.signals[1] = GENERATE(false, true) ? forged : "";
    world.run(300'000);
    world.bridge.publish();
    world.run(2'000);
    CHECK(world.game.disk.effects == (world.game.keeps_only_a_cursor ? Numbers{1} : Numbers{1, 3, 4}));
    CHECK(world.client->cursors().durable == 1);
    CHECK(world.reports.size() < 40);
    CHECK_CONTAINS(world.log, "signal 2 is missing or was refused");

    world.bridge.signals[1] = genuine;
    world.run(62'000);
    CHECK(world.game.disk.effects ==
          (world.game.keeps_only_a_cursor ? sequences(1, 4) : Numbers{1, 3, 4, 2}));
    CHECK(world.client->cursors() == Cursors{4, 4, 4});
}

TEST_CASE("a new key is fetched when a signal needs it") {
    World world;
    world.run(100);
    world.bridge.rotate_key();
    world.bridge.publish_many(2);
    world.run(100);
    CHECK(world.reports == Reports{"1 applied", "2 applied"});
    CHECK(world.bridge.requests("v1/keys").size() == 2);
}

TEST_CASE("the keys are fetched again when the terms of a key change under its id") {
    World world;
    world.options.audience = "https://game.test";
    VerifyingKey& terms = world.bridge.key_terms;
    terms = {.tenant_id = "default", .environment = "staging", .audience = "old.test"};
    world.run(100);
    SECTION("environment") {
        terms.environment = "prod";
    }
    SECTION("audience") {
        terms.audience = "new.test";
    }
    SECTION("signal version") {
        terms = {};
    }
    world.bridge.publish("bell", [&](Signal& signal) {
        if (terms.tenant_id) signal.binding = {"default", *terms.environment, *terms.audience, "s-a", "k-1"};
    });
    world.run(100);
    CHECK(world.reports == Reports{"1 applied"});
    CHECK(world.bridge.requests("v1/keys").size() == 2);
}

TEST_CASE("signals under an unknown key do not flood the bridge with requests for keys") {
    World world;
    world.bridge.publish_many(50);
    world.bridge.rotate_key();
    world.run(9'000);
    CHECK(world.client->refusals().at("key") >= 50);
    CHECK(world.bridge.requests("v1/keys").size() == 2);
}

TEST_CASE("after acknowledging 9 a save at 5 gets 6 to 9 once") {
    World world(GENERATE(BridgeKind::ours, BridgeKind::plain));
    world.options.poll_only = GENERATE(false, true);
    world.bridge.publish_many(5);
    world.run(2'000);
    const FakeSave older = world.game.disk;
    world.bridge.publish_many(4);
    world.run(2'000);
    REQUIRE(world.bridge.acks.back() == 9);

    world.game.live = older;
    world.run(1);
    CHECK(world.client->cursors() == Cursors{5, 5, 5});
    world.run(2'000);
    CHECK(world.game.disk.effects == sequences(1, 9));
    CHECK(world.client->cursors() == Cursors{9, 9, 9});
}

TEST_CASE("a save that ends after another game was loaded is not acknowledged") {
    World world;
    world.game.disk_state = SaveProgress::pending;
    world.bridge.publish_many(2);
    world.run(1'000);
    world.game.live = FakeSave{};
    world.game.busy = true;
    world.game.disk_state = SaveProgress::durable;
    world.run(1'000);
    CHECK(std::ranges::max(world.bridge.acks) == 0);
}

TEST_CASE("a game that is replaced from a callback is not saved under the old cursor") {
    World world;
    world.options.settings.timings.burst_quiet_ms = 0;
    world.options.on_delivery = [&](const DeliveryReport&) {
        world.game.live = FakeSave{};
        world.game.busy = true;
    };
    world.bridge.publish_many(2);
    world.run(1'000);
    CHECK(std::ranges::max(world.bridge.acks) == 0);
}

TEST_CASE("two devices at 22 and 20 both catch up") {
    World world;
    world.bridge.publish_many(25);
    world.game.live = FakeSave{.position = {"p-a", 22}};
    world.run(1'000);
    REQUIRE(world.bridge.acks.back() == 25);

    FakeGame other;
    other.live = FakeSave{.position = {"p-a", 20}};
    Client second(world.bridge, other, world.link, world.options);
    for (int frame = 0; frame < 60; ++frame) {
        second.update(world.clock);
        world.run(16);
    }
    CHECK(world.game.disk.effects == sequences(23, 25));
    CHECK(other.disk.effects == sequences(21, 25));
}

TEST_CASE("another player's save is a mismatch until it is relinked") {
    World world;
    if (GENERATE(false, true)) world.run(1'000);
    const std::size_t acks_before = world.bridge.acks.size();
    world.bridge.publish_many(3);
    world.game.live = FakeSave{.position = {"p-b", 2}};
    world.run(7'200'000);
    CHECK(world.client->status() == ClientStatus::mismatch);
    CHECK(world.reports.empty());
    CHECK(world.game.saves_begun == 0);
    CHECK(world.bridge.acks.size() == acks_before);

    world.client->relink();
    world.run(1'000);
    CHECK(world.client->status() == ClientStatus::open);
    CHECK(world.game.disk.position == SavePosition{"p-a", 3});

    world.client->relink();
    world.run(1'000);
    CHECK(world.game.disk.effects == sequences(1, 3));
}

TEST_CASE("a bridge that went back in time is followed from its last sequence") {
    World world(GENERATE(BridgeKind::ours, BridgeKind::plain));
    world.options.poll_only = GENERATE(false, true);
    const int kept = GENERATE(0, 10, 14);
    world.bridge.publish_many(15);
    world.run(2'000);
    world.bridge.signals.resize(kept);
    if (GENERATE(false, true)) world.connect();
    world.bridge.drop_connections();
    // A restart is noticed by the requests that it fails.
    world.bridge.proxy = [](Connection& connection) { return connection.fail(), true; };
    world.run(1'500);
    world.bridge.proxy = {};
    world.run(10'000);
    CHECK(world.game.disk.position.cursor == kept);
    CHECK_CONTAINS(world.log, "the bridge ends at " + std::to_string(kept));

    world.bridge.publish_many(8);
    world.run(2'000);
    CHECK(world.game.disk.effects.size() == 15 + 8);
    CHECK(world.client->cursors().durable == kept + 8);
}

TEST_CASE("a bridge that refuses every acknowledgement never moves the save") {
    World world;
    world.bridge.publish_many(6);
    world.bridge.proxy = [](Connection& connection) {
        if (connection.is("v1/ack") && connection.opened_ms > 5'000) connection.refuse(400, "shape");
        return connection.head.ended;
    };
    world.run(60'000);
    CHECK(world.client->status() == ClientStatus::retrying);
    CHECK(world.game.disk.effects == sequences(1, 6));
    CHECK(world.bridge.requests("v1/ack").size() < 20);
}

TEST_CASE("from now starts past a history of any length") {
    World world(GENERATE(BridgeKind::ours, BridgeKind::plain));
    const int history = GENERATE(0, 2'000);
    world.options.from_now = true;
    world.bridge.publish_many(history);
    world.run(3'000);
    CHECK(world.game.disk.position == SavePosition{"p-a", history});
    world.bridge.publish();
    world.run(2'000);
    CHECK(world.game.disk.effects == Numbers{history + 1});
}

TEST_CASE("the last sequence that JSON can hold is applied") {
    World world;
    world.game.live = FakeSave{.position = {"p-a", safe_integer_max - 1}};
    world.bridge.publish("bell", [](Signal& signal) { signal.sequence = safe_integer_max; });
    world.bridge.proxy = [&](Connection& connection) {
        if (connection.is("v1/ack")) connection.reply(204, "");
        if (connection.is("v1/events")) {
            connection.start_stream();
            connection.unread =
                "data: " + world.bridge.signals[0] + "\n\ndata: " + world.bridge.signals[0] + "\n\n";
        }
        return connection.head.status != 0;
    };
    world.run(1'000);
    CHECK(world.game.disk.effects == Numbers{safe_integer_max});
    CHECK(world.client->cursors() == Cursors{safe_integer_max, safe_integer_max, safe_integer_max});
}

TEST_CASE("every signal acts once whatever fails on the way") {
    const std::uint64_t seed = GENERATE(range(1, 13));
    CAPTURE(seed);
    World world(seed % 2 == 0 ? BridgeKind::ours : BridgeKind::plain);
    world.options.poll_only = seed % 3 == 0;
    world.options.settings.seed = seed;
    std::uint64_t draws = seed << 32;
    const auto draw = [&](std::uint64_t below) {
        return static_cast<int>(short_hash("0123456789abcdef", std::to_string(++draws)) % below);
    };
    world.bridge.proxy = [&](Connection& connection) {
        if (connection.is("v1/ack"))
            CHECK(parse_json(connection.request.body)["through"].integer() <=
                  world.game.disk.position.cursor);
        const int fate = draw(8);
        if (fate == 0) connection.fail();
        if (fate == 1) connection.reply(502, "<html>", "text/html");
        return fate <= 2;
    };
    for (int step = 0; step < 150; ++step) {
        switch (draw(10)) {
            case 0: world.bridge.drop_connections(); break;
            case 1: world.game.busy = !world.game.busy; break;
            case 2: world.game.disk_state = static_cast<SaveProgress>(draw(3)); break;
            case 3:
                world.game.live = world.game.disk;
                world.connect();
                break;
            default: world.bridge.publish_many(draw(3));
        }
        world.run(1 + draw(draw(2) == 0 ? 40 : 5'000));
    }
    world.bridge.proxy = {};
    world.game.busy = false;
    world.game.disk_state = SaveProgress::durable;
    world.run(200'000);
    const auto last = std::ssize(world.bridge.signals);
    CHECK(world.game.disk.effects == sequences(1, last));
    CHECK(world.client->cursors() == Cursors{last, last, last});
}

TEST_CASE("a report that failed does not keep a new game retrying") {
    World world;
    world.bridge.proxy = on_route("v1/reports", [](Connection& connection) { connection.fail(); });
    world.game.book.emplace("first").add("opened", {});
    world.run(1'000);
    REQUIRE(world.client->status() == ClientStatus::retrying);
    world.game.book.emplace("second");
    world.run(60'000);
    CHECK(world.client->status() == ClientStatus::open);
}

}  // namespace reality::test
