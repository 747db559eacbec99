#include "reality/tests/support/process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <utility>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reality/codec/error.hpp"
#include "reality/codec/system/system.hpp"
#include "reality/platform/system.hpp"
#include "reality/tests/support/memory_cap.hpp"

namespace reality::test {
namespace {

std::vector<char*> c_strings(const std::vector<std::string>& strings, char** followed_by = nullptr) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size());
    for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
    while (followed_by && *followed_by) pointers.push_back(*followed_by++);
    pointers.push_back(nullptr);
    return pointers;
}

// Perhaps through `env` or the like. The benchmark starts other people's servers.
bool starts_ours(const std::vector<std::string>& command) {
    return std::ranges::any_of(command, [](std::string_view word) {
        return word.starts_with(REALITY_PROGRAM_DIR "/reality-") && !word.ends_with("-bench");
    });
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
    const std::int64_t deadline = steady_clock_ms() + patience_ms;
    while (!condition()) {
        if (steady_clock_ms() > deadline) return false;
        ::usleep(2000);
    }
    return true;
}

std::string program_path(std::string_view name) {
    return std::string(REALITY_PROGRAM_DIR "/").append(name);
}

Process::Process(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
    const std::string output_path = files_.write("stdout", "");
    const std::string errors_path = files_.write("stderr", "");
    const auto argv = c_strings(command);
    const auto envp = c_strings(environment, environ);
    std::array<int, 2> input{};
    if (::pipe2(input.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe");

    pid_ = ::fork();
    if (pid_ == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        std::signal(SIGPIPE, SIG_DFL);
        cap_memory_as(starts_ours(command) ? Program::ours : Program::foreign);
        ::dup2(input[0], STDIN_FILENO);
        ::dup2(::open(output_path.c_str(), O_WRONLY | O_APPEND), STDOUT_FILENO);
        ::dup2(::open(errors_path.c_str(), O_WRONLY | O_APPEND), STDERR_FILENO);
        ::close_range(3, ~0U, 0);
        ::execvpe(argv[0], argv.data(), envp.data());
        ::_exit(127);
    }
    ::close(input[0]);
    input_ = input[1];
    if (pid_ < 0) throw Error("cannot start " + command.front());
}

Process::~Process() {
    close_input();
    kill();
    if (const auto folder = environment_variable("REALITY_KEPT_LOGS"))
        std::ofstream(*folder + "/" + std::to_string(pid_), std::ios::app) << output();
}

bool Process::running() {
    int status = 0;
    if (!exit_code_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
        exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return !exit_code_;
}

void Process::signal(int number) {
    if (running()) ::kill(pid_, number);
}

int Process::wait() {
    if (!eventually([&] { return !running(); }))
        throw Error("the process did not end:\n" + output() + errors());
    return *exit_code_;
}

void Process::kill() {
    signal(SIGKILL);
    eventually([&] { return !running(); });
}

void Process::write_input(std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = ::write(input_, bytes.data(), bytes.size());
        if (count < 0) return;  // It has stopped reading, which its exit code will explain.
        bytes.remove_prefix(count);
    }
}

void Process::close_input() {
    if (input_ >= 0) ::close(std::exchange(input_, -1));
}

std::string Process::wait_for_line(std::string_view part) {
    std::optional<std::string> line;
    eventually([&] {
        const bool ended = !running();
        const std::string text = output();
        const auto at = text.find(part, output_read_);
        const auto end = text.find('\n', at);
        if (end == std::string::npos) return ended;
        const auto start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
        line = text.substr(start, end - start);
        output_read_ = end + 1;
        return true;
    });
    if (!line) throw Error("no line holds " + std::string(part) + ":\n" + output() + errors());
    return *line;
}

Finished run(const std::vector<std::string>& command, std::string_view input) {
    Process process(command);
    process.write_input(input);
    process.close_input();
    return {.exit_code = process.wait(), .output = process.output(), .errors = process.errors()};
}

}  // namespace reality::test
