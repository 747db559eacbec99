#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reality/tests/support/temp_dir.hpp"

namespace reality::test {

/// How long a test waits for something that should happen. Only a failing test ever waits this long.
inline constexpr std::int64_t patience_ms = 60'000;

/// Polls `condition` until it holds. False when patience runs out.
bool eventually(const std::function<bool()>& condition);

/// The path of one of our built programs.
std::string program_path(std::string_view name);

/// A child process, which is killed with this object or with the test. Its output goes to files, so
/// it never blocks on a reader.
class Process {
public:
    /// `command[0]` is looked up in PATH. `environment` adds `NAME=value` entries.
    explicit Process(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    int pid() const { return pid_; }
    bool running();
    void signal(int number);
    /// The exit code, or 128 plus the signal that ended it. Throws when patience runs out.
    int wait();
    /// `kill -9`, then waits.
    void kill();

    void write_input(std::string_view bytes) const;
    void close_input();

    std::string output() const { return files_.read("stdout"); }
    std::string errors() const { return files_.read("stderr"); }
    /// The first whole line of stdout that holds `part`, after the last one returned. Throws, with the
    /// output, when the process ends or patience runs out first.
    std::string wait_for_line(std::string_view part);

private:
    TempDir files_;
    int pid_ = -1;
    int input_ = -1;
    std::optional<int> exit_code_;
    std::size_t output_read_ = 0;
};

struct Finished {
    int exit_code = 0;
    std::string output;
    std::string errors;
};

/// Runs a command to its end.
Finished run(const std::vector<std::string>& command, std::string_view input = "");

}  // namespace reality::test
