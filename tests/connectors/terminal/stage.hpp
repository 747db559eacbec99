#pragma once

#include "reality/tests/support/device.hpp"
#include "reality/tests/support/test.hpp"

namespace reality::test {

/// OpenSSH's `ssh` or a real `telnet`, with someone typing into it.
class TerminalClient {
public:
    explicit TerminalClient(const Words& command, const Words& environment = {})
        : process_(command, environment) {}

    Process& process() { return process_; }
    /// Waits for more output that holds `part`, and returns it up to there.
    std::string expect(std::string_view part);
    std::string enter(const std::string& line, std::string_view expected);
    /// Waits for the word that a code earns.
    std::string resume_word();

private:
    Process process_;
    std::size_t seen_ = 0;
};

/// The lighthouse game with a terminal: its bridge, a terminal source, and one player's device.
class TerminalStage {
public:
    enum class Run { supervised, alone };

    TerminalStage(std::string type, Run run, JsonObject options = {});

    TestBridge bridge = lighthouse_bridge({}, false);
    TempDir files;

    const Device& device() const { return *device_; }
    Process& source() { return *source_; }
    int port() const { return port_; }
    /// A code that joins the device's player.
    std::string link_code() const;
    /// Replaces the manifest with one whose terminal has this banner.
    void publish(const std::string& banner) const;

    /// Starts the source alone, from a file as quest'n'click's connectors read it.
    void start_source(JsonObject options);
    /// `kill -9` for the source and the bridge, then starts both.
    void crash_and_restart();

    std::unique_ptr<TerminalClient> telnet() const;
    std::unique_ptr<TerminalClient> ssh(const std::string& password, const Words& flags = {"-tt"},
                                        const Words& remote_command = {}) const;

private:
    void start_bridge();

    std::string type_;
    Run run_;
    JsonObject options_;
    int port_ = 0;
    std::optional<Device> device_;
    std::unique_ptr<Process> source_;
};

}  // namespace reality::test
