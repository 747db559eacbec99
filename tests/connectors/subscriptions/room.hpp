#pragma once

#include "reality/codec/json/parse.hpp"
#include "reality/tests/support/device.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

/// The real daemon with one source, and a game named `room1`.
class Room {
public:
    /// Without `rules`, every event opens room1's door.
    Room(std::string type, std::string_view rules = {});

    /// The daemon runs the source.
    void supervise(JsonObject options);
    /// The source runs from a file of its own in `files`. A source that still runs is killed.
    void run_alone(const JsonObject& options);
    void restart_source();
    /// Whose output holds the source's log.
    Process& source() { return source_ ? *source_ : bridge.daemon(); }

    /// Waits until the save has that many door openings, and checks that the bridge holds no more.
    void check_openings(std::int64_t count);

    TestBridge bridge = lighthouse_bridge();
    Device device{bridge, "room1"};
    TempDir files;

private:
    void configure(JsonObject entry);

    std::string type_;
    Json rules_;
    std::unique_ptr<Process> source_;
};

/// What a source prints as it refuses these options, before it has reached for the bridge.
std::string refusal_of_options(const std::string& type, std::string_view options);

/// Writes `<name>.pem` and `<name>.key`: a certificate for `address` that is its own authority.
void write_own_authority(const TempDir& files, const std::string& name,
                         const std::string& address = "127.0.0.1");

}  // namespace reality::test
