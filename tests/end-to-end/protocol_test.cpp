#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

TEST_CASE("a Node client written from the protocol page alone works with the bridge") {
    const int version = GENERATE(1, 2);
    CAPTURE(version);
    TestBridge bridge({.running = false});
    if (version == 2) {
        bridge.set_config("signalVersion", version);
    }
    bridge.start();

    const Finished client =
        run({"node", source_path("tests/end-to-end/protocol_client.mjs"), bridge.url(), bridge.token()});

    INFO(client.errors);
    CHECK(client.exit_code == 0);
    CHECK(client.output ==
          "example: ok\n"
          "manifest: lighthouse\n"
          "claim without the secret: 401 claim\n"
          "proposed: 1 2 3\n"
          "poll: 1 2 3\n"
          "stream: 2 3 4\n"
          "version: " +
              std::to_string(version) +
              "\n"
              "tampered: signature\n"
              "for another player: player\n"
              "an hour later: expired\n"
              "acknowledged: 4\n");
}

}  // namespace reality::test
