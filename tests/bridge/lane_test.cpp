#include "reality/bridge/delivery/lane.hpp"

#include <map>

#include "reality/net/task.hpp"
#include "reality/tests/bridge/manual_loop.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {
namespace {

struct Travellers {
    net::Detached enter(char name, std::int64_t weight) {
        bridge::Lane::Pass pass = co_await lane.enter(weight);
        passes.emplace(name, std::move(pass));
        order += name;
    }

    ManualLoop loop;
    bridge::Lane lane{loop, 10};
    std::map<char, bridge::Lane::Pass> passes;
    std::string order;
};

}  // namespace

TEST_CASE_METHOD(Travellers, "heavy work takes turns in the order of asking and light work never waits") {
    enter('a', 6);
    enter('b', 50);
    enter('c', 1);
    enter('d', 0);
    CHECK(order == "ad");
    passes.erase('a');
    loop.run_until([&] { return passes.contains('b'); });
    CHECK(order == "adb");
    passes.erase('b');
    loop.run_until([&] { return passes.contains('c'); });
    enter('e', 9);
    CHECK(order == "adbce");
    CHECK_FALSE(lane.is_idle());
    passes.clear();
    CHECK(lane.is_idle());
}

}  // namespace reality::test
