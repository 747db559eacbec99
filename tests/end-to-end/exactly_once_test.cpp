#include "reality/tests/support/device.hpp"
#include "reality/tests/support/load.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

std::int64_t acknowledged(const TestBridge& bridge, const Device& device) {
    return bridge.export_player(device.player()).json["acked"].integer().value();
}

TEST_CASE("killing the bridge under load loses no accepted signal and reuses no sequence") {
    TestBridge bridge = lighthouse_bridge();
    const Device device(bridge, "ada");
    Process game(device.listen_command());
    Load load([&](const std::string& key) { return bridge.propose(device.player(), key); });
    for (int crash = 0; crash < 8; ++crash) {
        REQUIRE(load.advances_by(20 + 7 * crash));
        bridge.daemon().kill();
        bridge.start();
    }
    const JsonObject answers = load.finish();

    const Words signals = bridge.signals_of(device.player());
    check_answers(answers, signals);
    CHECK(eventually([&] { return device.door_openings() >= std::ssize(signals); }));
    CHECK(device.door_openings() == std::ssize(signals));
    CHECK(game.running());
}

TEST_CASE("killing the game under load applies every signal once and never acknowledges ahead of the save") {
    const Words mode = GENERATE(Words{}, Words{"--poll"});
    const TestBridge bridge = lighthouse_bridge();
    const Device device(bridge, "ada");
    Load load([&](const std::string& key) { return bridge.propose(device.player(), key); });
    for (int crash = 0; crash < 8; ++crash) {
        const std::int64_t before = device.door_openings();
        Process game(device.listen_command(mode));
        REQUIRE(load.advances_by(1));
        // Every other life lasts until its first acknowledgement, and the rest only until their first save.
        REQUIRE(eventually([&] {
            return (crash % 2 == 0 ? device.door_openings() : acknowledged(bridge, device)) > before;
        }));
        REQUIRE(load.advances_by(5 * crash));
        game.kill();
        REQUIRE(acknowledged(bridge, device) <= device.door_openings());
    }
    const auto total = static_cast<std::int64_t>(load.finish().size());

    const std::int64_t saved = device.door_openings();
    CHECK(device.play_until(total, mode) == sequences_from(saved + 1, total));
    CHECK(device.door_openings() == total);
    CHECK(acknowledged(bridge, device) == total);
}

TEST_CASE("an older save catches up on signals that were acknowledged long ago") {
    const TestBridge bridge = lighthouse_bridge();
    const Device device(bridge, "ada");
    bridge.fill(device.player(), 5);
    device.play_until(5);
    const std::string older = device.save();
    bridge.fill(device.player(), 4);
    device.play_until(9);
    REQUIRE(acknowledged(bridge, device) == 9);

    device.replace_save(older);
    CHECK(device.play_until(9) == sequences_from(6, 9));
    CHECK(device.door_openings() == 9);
    CHECK(device.play_until(9).empty());
}

TEST_CASE("two devices both catch up when sync keeps the older save") {
    const TestBridge bridge = lighthouse_bridge();
    const Device phone(bridge, "ada");
    const Device laptop(bridge, "ada");
    bridge.fill(phone.player(), 20);
    CHECK(laptop.play_until(20) == sequences_from(1, 20));
    bridge.fill(phone.player(), 2);
    CHECK(phone.play_until(22) == sequences_from(1, 22));

    phone.replace_save(laptop.save());
    bridge.fill(phone.player(), 1);
    for (const Device* device : {&phone, &laptop}) {
        CHECK(device->play_until(23) == sequences_from(21, 23));
        CHECK(device->door_openings() == 23);
    }
}

TEST_CASE("one player's save under another's link is a mismatch and nothing is applied or acknowledged") {
    const TestBridge bridge = lighthouse_bridge();
    const Device ada(bridge, "ada");
    const Device bob(bridge, "bob");
    bridge.fill(ada.player(), 1);
    bridge.fill(bob.player(), 3);
    ada.play_until(1);

    bob.replace_save(ada.save());
    const Finished finished = run(bob.listen_command({"--until=3"}));
    CHECK(finished.exit_code == 1);
    CHECK_CONTAINS(finished.errors, "mismatch");
    CHECK(bob.save() == ada.save());
    CHECK(acknowledged(bridge, bob) == 0);
}

TEST_CASE("a cut save is reported and every signal still ends up applied once") {
    const TestBridge bridge = lighthouse_bridge();
    const Device device(bridge, "ada");
    for (int sequence = 1; sequence <= 2; ++sequence) {
        bridge.fill(device.player(), 1);
        device.play_until(sequence);
    }
    device.replace_save(device.save().substr(0, 100));

    const Finished finished = run(device.listen_command({"--until=2"}));
    CHECK(finished.exit_code == 0);
    CHECK_CONTAINS(finished.errors, "save.json");
    CHECK(device.door_openings() == 2);
}

TEST_CASE("the demo tells its story and cleans up") {
    const TempDir temporary;
    Process demo({source_path("scripts/demo.sh")},
                 {"REALITY_BIN=" + program_path(""), "TMPDIR=" + temporary.path()});
    const int exit_code = demo.wait();
    INFO(demo.output() << demo.errors());
    CHECK(exit_code == 0);
    CHECK(demo.errors().empty());
    CHECK_CONTAINS(demo.output(), "the door has opened once");
    CHECK(run({"ls", "-A", temporary.path()}).output.empty());
}

}  // namespace
}  // namespace reality::test
