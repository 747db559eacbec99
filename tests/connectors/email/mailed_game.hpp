#pragma once

#include "reality/tests/support/device.hpp"

namespace reality::test {

/// A bridge whose manifest opens the door for the words `open` and `door`, and Robin's game.
struct MailedGame {
    MailedGame();

    /// Restarts the bridge with `options` as its entry `email`.
    void supervise(JsonObject options);
    /// Starts the source on its own, with quest'n'click's kind of file and token.
    void start_alone(const JsonObject& options);

    /// To Robin's plus-address.
    std::string mail(const std::string& id, const std::string& text = "open the door",
                     const std::string& fields = "") const;
    std::string link_code() const;
    std::size_t signals() const { return bridge.signals_of(device.player()).size(); }
    /// Requires exactly this many signals, and that each opens the door in the save.
    void check_save(std::int64_t openings) const;

    TestBridge bridge;
    Device device;
    std::unique_ptr<Process> source;
};

}  // namespace reality::test
