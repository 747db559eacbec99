#pragma once

#include "reality/tests/support/bridge.hpp"
#include "reality/tests/support/postgres.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

/// Three copies of one directory on one database. None runs until the test starts it.
struct Instances {
    /// Without a store in the set-up, they get a fresh database.
    explicit Instances(BridgeSetup setup = {.limits = without_quotas()});

    /// Starts `first`, waits until it leads, and starts `second`.
    void start_two() const;
    /// Sets a member of every config.json.
    void set_config(const std::string& member, const Json& value) const;

    std::string database;
    std::unique_ptr<TestBridge> first;
    std::unique_ptr<TestBridge> second;
    std::unique_ptr<TestBridge> third;
};

/// A long poll that the instance has taken in, as its only waiting client.
Socket waiting_poll(const TestBridge& bridge, const PairedPlayer& player);

/// Waits until a query gives this answer.
bool comes_to(const std::string& database, std::string_view query, std::string_view answer);

bool has_logged(TestBridge& bridge, std::string_view event);

}  // namespace reality::test
