// Preloaded into a program, this moves its wall clock by CLOCK_OFFSET_S seconds, and by CLOCK_JUMP_S more
// at each SIGUSR1. libfaketime would also move the deadlines that Asio gives its timerfd, and no timer would
// fire.

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include <sys/syscall.h>
#include <unistd.h>

namespace {

std::atomic<long> jumps = 0;

long seconds_in(const char* variable) {
    const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it.
    return text ? std::strtol(text, nullptr, 10) : 0;
}

[[gnu::constructor]] void count_jumps() {
    if (seconds_in("CLOCK_JUMP_S") != 0) std::signal(SIGUSR1, [](int) { ++jumps; });
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" [[gnu::visibility("default")]] int clock_gettime(clockid_t clock, timespec* time) noexcept {
    const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
    if (result == 0 && clock == CLOCK_REALTIME)
        time->tv_sec += seconds_in("CLOCK_OFFSET_S") + jumps * seconds_in("CLOCK_JUMP_S");
    return result;
}
