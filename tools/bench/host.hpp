#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the benchmark needs from Linux: processes, clocks and a place on disk.
namespace reality::bench {

/// The longest wait for a server to start, answer or stop.
inline constexpr int patience_ms = 60'000;

/// Raises the limit on open files, and turns Ctrl-C into an `Error` from `throw_if_interrupted`, so that
/// destructors clean up.
void prepare_process(std::size_t open_files_needed);
void throw_if_interrupted();
[[noreturn]] void throw_system_error(const std::string& action);

std::int64_t steady_clock_us();
/// Processor time used by all threads of a process; 0 means this one.
std::int64_t processor_time_us(int pid);
/// Also that of its children, living or ended.
std::int64_t family_processor_time_us(int pid);
void pause_for(std::int64_t duration_ms);
std::int64_t resident_bytes(int pid);

/// Watches this process's resident memory.
class PeakMemory {
public:
    PeakMemory();
    /// From when this object was made to the highest point since.
    std::int64_t growth_bytes() const;

private:
    std::int64_t start_bytes_ = 0;
};

/// The time of each fdatasync, in microseconds, after rewriting a page of a file in `folder`. That is the
/// cheapest sync there is, since the file does not grow.
std::vector<double> time_syncs(const std::string& folder, std::int64_t duration_ms);
/// Syncs the folder's files, so that no later round pays for writing them out.
void sync_files(const std::string& folder);
std::string describe_processors();
std::string program_folder();

/// Watches how much processor time a hypervisor gives to others while this machine wants it.
class StolenTime {
public:
    /// Of all the processors' time since this object was made.
    double percent() const;

private:
    struct Ticks {
        std::int64_t stolen = 0;
        std::int64_t total = 0;
    };
    static Ticks read_ticks();

    Ticks start_ = read_ticks();
};

/// A new folder inside `parent`, removed with all that it holds.
class ScratchFolder {
public:
    explicit ScratchFolder(const std::string& parent);
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::string& path() const { return path_; }
    /// There a sync costs nothing.
    bool is_in_memory() const;

private:
    std::string path_;
};

/// A process that ends with this object, or with the benchmark. All that it prints goes to `log_path`.
class Child {
public:
    Child(std::vector<std::string> command, std::string log_path);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    int pid() const { return pid_; }
    /// These throw `Error`, with what the process printed, when it fails or patience runs out.
    std::string wait_for_line(std::string_view part);
    /// Returns the start of its output.
    std::string wait_for_success(std::int64_t expected_ms = 0);
    void stop();
    /// Waits for the end, however it goes.
    void end_with(int signal) noexcept;

private:
    bool has_ended();
    std::string log_start() const;
    [[noreturn]] void fail(const std::string& problem) const;

    std::string name_;
    std::string log_path_;
    int pid_ = -1;
    std::optional<int> status_;
};

}  // namespace reality::bench
