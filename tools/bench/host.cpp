#include "reality/tools/bench/host.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <numeric>

#include <fcntl.h>
#include <linux/magic.h>
#include <malloc.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reality/codec/error.hpp"
#include "reality/codec/text/ascii.hpp"
#include "reality/platform/system.hpp"

namespace reality::bench {
namespace {

std::atomic<bool> interrupted = false;

std::int64_t read_clock_us(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000 + time.tv_nsec / 1'000;
}

/// From a file of `name: value` lines.
std::string proc_value(const std::string& path, std::string_view name) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(name)) return std::string(trim(line.substr(line.find(':') + 1)));
    }
    return "";
}

template <typename Condition>
bool comes_true(const Condition& condition, std::int64_t within_ms = patience_ms) {
    for (const std::int64_t deadline = steady_clock_ms() + within_ms; steady_clock_ms() < deadline;
         ::usleep(1'000)) {
        throw_if_interrupted();
        if (condition()) return true;
    }
    return false;
}

/// Without the variables that could point the bridge or libpq at somebody's real store.
std::vector<char*> child_environment() {
    std::vector<char*> entries;
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        if (!text.starts_with("BRIDGE_") && !text.starts_with("PG")) entries.push_back(*entry);
    }
    entries.push_back(nullptr);
    return entries;
}

/// The numbers of /proc/PID/stat, from the parent's on. None once the process has gone.
std::vector<std::int64_t> process_numbers(const std::string& pid) {
    std::string line;
    std::getline(std::ifstream("/proc/" + pid + "/stat"), line);
    std::vector<std::int64_t> numbers;
    const auto name_end = line.rfind(") ");
    if (name_end == std::string::npos) return numbers;
    for (const std::string_view word : split(std::string_view(line).substr(name_end + 4), ' '))
        numbers.push_back(parse_integer(word).value_or(0));
    return numbers;
}

std::vector<int> children_of(int parent) {
    std::vector<int> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const std::string name = entry.path().filename();
        const auto pid = parse_integer(name);
        if (!pid) continue;
        const auto numbers = process_numbers(name);
        if (!numbers.empty() && numbers.front() == parent) children.push_back(static_cast<int>(*pid));
    }
    return children;
}

std::int64_t ended_children_time_us(int parent) {
    constexpr std::size_t user_ticks = 12;
    constexpr std::size_t system_ticks = 13;
    const auto numbers = process_numbers(std::to_string(parent));
    if (numbers.empty()) throw Error("process " + std::to_string(parent) + " has ended");
    return (numbers.at(user_ticks) + numbers.at(system_ticks)) * 1'000'000 / ::sysconf(_SC_CLK_TCK);
}

std::int64_t status_bytes(int pid, std::string_view name) {
    const std::string value = proc_value("/proc/" + std::to_string(pid) + "/status", name);
    const auto kibibytes = parse_integer(split(value, ' ').front());
    if (!kibibytes) throw Error("process " + std::to_string(pid) + " has ended");
    return *kibibytes * 1024;
}

}  // namespace

void prepare_process(std::size_t open_files_needed) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
        std::signal(number, [](int) { interrupted = true; });
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    if (files.rlim_max < open_files_needed || ::setrlimit(RLIMIT_NOFILE, &files) != 0) {
        throw Error("this run needs " + std::to_string(open_files_needed) +
                    " open files, and `ulimit -Hn` allows " + std::to_string(files.rlim_max) +
                    "; raise it, or lower --streams");
    }
}

void throw_if_interrupted() {
    if (interrupted) throw Error("interrupted");
}

void throw_system_error(const std::string& action) {
    const int number = errno;
    throw_if_interrupted();
    throw Error("cannot " + action + ": " + std::generic_category().message(number));
}

std::int64_t steady_clock_us() {
    return read_clock_us(CLOCK_MONOTONIC);
}

std::int64_t processor_time_us(int pid) {
    clockid_t clock{};
    if (::clock_getcpuclockid(pid, &clock) != 0) throw Error("process " + std::to_string(pid) + " has ended");
    return read_clock_us(clock);
}

std::int64_t family_processor_time_us(int pid) {
    while (true) {
        const std::vector<int> children = children_of(pid);
        std::int64_t total_us = processor_time_us(pid) + ended_children_time_us(pid);
        for (const int child : children) {
            if (clockid_t clock{}; ::clock_getcpuclockid(child, &clock) == 0)
                total_us += read_clock_us(clock);
        }
        // A child that ended meanwhile may be in neither sum.
        if (children == children_of(pid)) return total_us;
    }
}

void pause_for(std::int64_t duration_ms) {
    for (const std::int64_t end_ms = steady_clock_ms() + duration_ms; steady_clock_ms() < end_ms;
         ::usleep(20'000))
        throw_if_interrupted();
}

std::int64_t resident_bytes(int pid) {
    return status_bytes(pid, "VmRSS:");
}

PeakMemory::PeakMemory() {
    // Free memory that stayed resident would be used again unseen.
    ::malloc_trim(0);
    const Descriptor marks = Descriptor::open("/proc/self/clear_refs", O_WRONLY);
    if (::write(marks.number(), "5", 1) < 0) throw_system_error("reset the peak of resident memory");
    start_bytes_ = resident_bytes(::getpid());
}

std::int64_t PeakMemory::growth_bytes() const {
    return status_bytes(::getpid(), "VmHWM:") - start_bytes_;
}

std::vector<double> time_syncs(const std::string& folder, std::int64_t duration_ms) {
    const Descriptor file = Descriptor::open(folder + "/synced", O_WRONLY | O_CREAT);
    const std::string page(4'096, 'x');
    const auto time_one = [&] {
        throw_if_interrupted();
        if (::pwrite(file.number(), page.data(), page.size(), 0) < 0)
            throw_system_error("write in " + folder);
        const std::int64_t start_us = steady_clock_us();
        if (::fdatasync(file.number()) != 0) throw_system_error("sync a file in " + folder);
        return static_cast<double>(steady_clock_us() - start_us);
    };
    time_one();  // This one allocates the page.
    const std::int64_t end_ms = steady_clock_ms() + duration_ms;
    std::vector<double> times_us{time_one()};
    while (steady_clock_ms() < end_ms) times_us.push_back(time_one());
    return times_us;
}

void sync_files(const std::string& folder) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file() && ::fsync(Descriptor::open(entry.path(), O_RDONLY).number()) != 0)
            throw_system_error("sync " + entry.path().string());
    }
}

std::string describe_processors() {
    cpu_set_t allowed{};
    ::sched_getaffinity(0, sizeof allowed, &allowed);
    const std::string model = proc_value("/proc/cpuinfo", "model name");
    return std::to_string(CPU_COUNT(&allowed)) + " cores" + (model.empty() ? "" : " of " + model);
}

std::string program_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

StolenTime::Ticks StolenTime::read_ticks() {
    std::ifstream file("/proc/stat");
    std::string label;
    file >> label;
    // Stolen time is the eighth column. Those after it are counted in the first two already.
    std::array<std::int64_t, 8> columns{};
    for (std::int64_t& column : columns) file >> column;
    return {.stolen = columns.back(), .total = std::reduce(columns.begin(), columns.end())};
}

double StolenTime::percent() const {
    const Ticks now = read_ticks();
    if (now.total == start_.total) return 0;
    return 100.0 * static_cast<double>(now.stolen - start_.stolen) /
           static_cast<double>(now.total - start_.total);
}

ScratchFolder::ScratchFolder(const std::string& parent) : path_(parent + "/reality-bench-XXXXXX") {
    if (!::mkdtemp(path_.data())) throw_system_error("make a folder in " + parent);
    // Others may pass through, but not look: under root, PostgreSQL runs as another user.
    ::chmod(path_.c_str(), 0711);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

bool ScratchFolder::is_in_memory() const {
    struct statfs volume {};
    return ::statfs(path_.c_str(), &volume) == 0 && volume.f_type == TMPFS_MAGIC;
}

Child::Child(std::vector<std::string> command, std::string log_path)
    : name_(command.front()), log_path_(std::move(log_path)) {
    std::vector<char*> words(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
    const std::vector<char*> environment = child_environment();
    const Descriptor log = Descriptor::open(log_path_, O_WRONLY | O_CREAT | O_TRUNC);

    pid_ = ::fork();
    if (pid_ == 0) {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        ::dup2(log.number(), STDOUT_FILENO);
        ::dup2(log.number(), STDERR_FILENO);
        ::execvpe(words[0], words.data(), environment.data());
        std::perror("cannot run it");
        ::_exit(127);
    }
    if (pid_ < 0) throw_system_error("start " + name_);
}

Child::~Child() {
    end_with(SIGKILL);
}

void Child::end_with(int signal) noexcept {
    if (has_ended()) return;
    ::kill(pid_, signal);
    int status = 0;
    ::waitpid(pid_, &status, 0);
    status_ = status;
}

std::string Child::wait_for_line(std::string_view part) {
    std::string found;
    comes_true([&] {
        const bool ended = has_ended();
        const std::string text = log_start();
        for (const std::string_view line :
             split(std::string_view(text).substr(0, text.rfind('\n') + 1), '\n')) {
            if (line.find(part) != std::string_view::npos) found = line;
        }
        return ended || !found.empty();
    });
    if (found.empty()) fail("did not start");
    return found;
}

std::string Child::wait_for_success(std::int64_t expected_ms) {
    if (!comes_true([&] { return has_ended(); }, expected_ms + patience_ms)) fail("did not end");
    if (status_ != 0) fail("failed");
    return log_start();
}

void Child::stop() {
    if (!has_ended()) ::kill(pid_, SIGTERM);
    wait_for_success();
}

bool Child::has_ended() {
    if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
    return status_.has_value();
}

std::string Child::log_start() const {
    std::string text(8'192, '\0');
    std::ifstream log(log_path_);
    log.read(text.data(), std::ssize(text));
    text.resize(log.gcount());
    return text;
}

void Child::fail(const std::string& problem) const {
    throw Error(name_ + " " + problem + ":\n" + std::string(trim(log_start())));
}

}  // namespace reality::bench
