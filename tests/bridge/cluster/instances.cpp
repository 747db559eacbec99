#include "reality/tests/bridge/cluster/instances.hpp"

namespace reality::test {

Instances::Instances(BridgeSetup setup) {
    if (setup.store.empty()) setup.store = fresh_postgres_database();
    setup.running = false;
    database = setup.store;
    first = std::make_unique<TestBridge>(std::move(setup));
    second = first->copy();
    third = first->copy();
}

void Instances::start_two() const {
    first->start();
    REQUIRE(eventually([&] { return has_logged(*first, "lead.taken"); }));
    second->start();
}

void Instances::set_config(const std::string& member, const Json& value) const {
    for (const TestBridge* bridge : {first.get(), second.get(), third.get()})
        bridge->set_config(member, value);
}

Socket waiting_poll(const TestBridge& bridge, const PairedPlayer& player) {
    REQUIRE(bridge.reaches_streams(0));
    Socket socket(bridge.port());
    socket.send(request_bytes({.path = "/v1/signals?wait=55", .bearer = player.capability}));
    REQUIRE(bridge.reaches_streams(1));
    return socket;
}

bool comes_to(const std::string& database, std::string_view query, std::string_view answer) {
    return eventually([&] { return sql(database, query) == answer; });
}

bool has_logged(TestBridge& bridge, std::string_view event) {
    return bridge.daemon().output().find(event) != std::string::npos;
}

}  // namespace reality::test
